/* How the agent and a client learn who is at the other end: from munge on the port, and from the
 * kernel on the local socket. */
#ifndef STEWARD_CREDENTIAL_H
#define STEWARD_CREDENTIAL_H

#include <sys/socket.h>
#include <sys/types.h>
#include <sys/un.h>

#include "common/base/text.h"
#include "common/wire/frame.h"

/* munged takes 1 MiB, and a credential is a third larger than its message. */
enum { CREDENTIAL_MAX_SIZE = 512 * 1024 };

/* The socket that Slurm's AuthInfo names; empty if it names none. auth_info may be NULL. */
struct span credential_socket_in(const char *auth_info);

/* Each replaces the frame's payload, or fails and leaves it. A NULL socket is munge's default.
 * Only reader can open the credential, so whoever else receives it can do nothing with it. Both
 * wait for munged, however long it takes. */
bool credential_encode(const char *socket, struct frame *frame, uid_t reader, struct error *err);
bool credential_decode(const char *socket, struct frame *frame, uid_t *writer, struct error *err);

/* The agent's local socket has an abstract name, so it needs no folder that users can enter, and
 * works when the state folder does not. Returns the size of the address. */
socklen_t local_socket_address(const char *cluster, struct sockaddr_un *address);

/* The uid at the other end, or (uid_t)-1 if the kernel does not say. */
uid_t local_socket_peer(int fd);

#endif
