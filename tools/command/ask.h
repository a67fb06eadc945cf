/* For the verbs that the agent answers. */
#ifndef STEWARD_ASK_H
#define STEWARD_ASK_H

#include "common/wire/query.h"
#include "tools/command/verb.h"
#include "tools/slurm/local.h"

#define OPTION_PORT                                                                                \
	{                                                                                          \
		"port", 0, "N", "ask the controller on this port, as a login node does"            \
	}

/* Where to find the agent. */
struct agent_route {
	const struct local_config *config;
	uint16_t port; /* from --port; 0 tries this host, and then the port that this host's files
	                  name */
};

/* Reads OPTION_PORT and slurm.conf. Unless it returns EXIT_DONE, it has printed why. */
enum exit_status ask_find_route(const struct invocation *call, struct agent_route *route);

/* False if no agent answers. Else the caller frees reply->payload. */
bool ask_for_reply(const struct agent_route *route, const struct query *query, struct reply *reply,
                   struct error *err);

/* The same, but prints the reply and sets the exit status. */
bool ask_agent(const struct agent_route *route, const struct query *query, enum exit_status *status,
               struct error *err);

#endif
