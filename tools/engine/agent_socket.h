/* The agent's local socket, from both sides. Its name is abstract, so it needs no folder that users
 * can enter, and works when the state folder does not. The kernel says who is at each end. */
#ifndef STEWARD_AGENT_SOCKET_H
#define STEWARD_AGENT_SOCKET_H

#include "common/wire/frame.h"
#include "common/wire/query.h"
#include "tools/slurm/local.h"

/* A descriptor that does not block, or -1. */
int agent_socket_listen(const struct local_config *config, struct error *err);

/* (uid_t)-1 if the kernel does not say. */
uid_t agent_socket_peer(int fd);

/* root or SlurmUser. */
bool local_is_admin(const struct local_config *config, uid_t uid);

/* False if no agent answered. Else reply points into frame's payload, which the caller frees. */
bool agent_socket_ask(const struct local_config *config, const struct query *query,
                      struct frame *frame, struct reply *reply, struct error *err);

#endif
