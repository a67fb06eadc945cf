#include "tools/command/ask.h"

#include <stdio.h>
#include <stdlib.h>

#include "tools/engine/agent_socket.h"

bool ask_agent(const struct local_config *config, const struct query *query,
               enum exit_status *status, struct error *err)
{
	struct frame frame;
	struct reply reply;

	if (!agent_socket_ask(config, query, &frame, &reply, err))
		return false;
	if (reply.output)
		fputs(reply.output, stdout);
	if (reply.error && *reply.error)
		verb_failed("%s", reply.error);
	*status = reply.error ? EXIT_FAILED : EXIT_DONE;
	free(frame.payload);
	return true;
}
