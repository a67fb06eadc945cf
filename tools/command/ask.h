/* For the verbs that the agent answers. */
#ifndef STEWARD_ASK_H
#define STEWARD_ASK_H

#include "common/wire/frame.h"
#include "common/wire/query.h"
#include "tools/command/verb.h"
#include "tools/slurm/local.h"

#define OPTION_PORT                                                                                \
	{                                                                                          \
		"port", 0, "N", "ask the controller on this port, as a login node does"            \
	}

/* The value of OPTION_PORT, or 0. False, with a message printed, if it is not a port. */
bool ask_read_port(const struct invocation *call, uint16_t *port);

/* Prints the agent's reply, and sets the exit status. False, with nothing printed, if none answers.
 * With no port it asks the agent on this host, and then the port that this host's files name. */
bool ask_agent(const struct local_config *config, uint16_t port, const struct query *query,
               enum exit_status *status, struct error *err);
/* The same, but prints nothing. reply points into frame's payload, which the caller frees. */
bool ask_for_reply(const struct local_config *config, uint16_t port, const struct query *query,
                   struct frame *frame, struct reply *reply, struct error *err);

#endif
