/* How steward's own programs reach the agent. */
#ifndef STEWARD_AGENT_SOCKET_H
#define STEWARD_AGENT_SOCKET_H

#include "common/wire/query.h"
#include "tools/slurm/local.h"

/* root or SlurmUser. */
bool local_is_admin(const struct local_config *config, uid_t uid);

/* Asks on this port of each controller in turn or, for port 0, on this host's local socket. False
 * if no agent answered. Else the caller frees reply->payload. */
bool agent_socket_ask(const struct local_config *config, uint16_t port, const struct query *query,
                      struct reply *reply, struct error *err);

/* Waits up to 10 s until the plugin's snapshot has what slurmctld has now. Without an agent it
 * returns at once. */
void agent_socket_await_hook(const struct local_config *config);

#endif
