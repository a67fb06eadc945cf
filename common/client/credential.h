/* Munge credentials that carry a message. Both calls wait for munged, however long it takes. */
#ifndef STEWARD_CREDENTIAL_H
#define STEWARD_CREDENTIAL_H

#include <sys/types.h>

#include "common/base/text.h"
#include "common/wire/frame.h"

/* munged takes 1 MiB, and a credential is a third larger than its message. */
enum { CREDENTIAL_MAX_SIZE = 512 * 1024 };

/* The socket that Slurm's AuthInfo names; empty if it names none. auth_info may be NULL. */
struct span credential_socket_in(const char *auth_info);

/* Each replaces the frame's payload, or fails and leaves it. A NULL socket is munge's default.
 * Only reader can open the credential, so whoever else receives it can do nothing with it. */
bool credential_encode(const char *socket, struct frame *frame, uid_t reader, struct error *err);
bool credential_decode(const char *socket, struct frame *frame, uid_t *writer, struct error *err);

#endif
