/* How steward's own programs reach the agent. */
#ifndef STEWARD_AGENT_SOCKET_H
#define STEWARD_AGENT_SOCKET_H

#include "common/wire/frame.h"
#include "common/wire/query.h"
#include "tools/slurm/local.h"

/* root or SlurmUser. */
bool local_is_admin(const struct local_config *config, uid_t uid);

/* Asks the agent on this host. False if it did not answer. Else reply points into frame's payload,
 * which the caller frees. */
bool agent_socket_ask(const struct local_config *config, const struct query *query,
                      struct frame *frame, struct reply *reply, struct error *err);

/* The same, on the port of each controller in turn. */
bool agent_port_ask(const struct local_config *config, uint16_t port, const struct query *query,
                    struct frame *frame, struct reply *reply, struct error *err);

/* Returns when the hook has what slurmctld has now; at once without an agent, and else within 10 s.
 */
void agent_socket_await_hook(const struct local_config *config);

#endif
