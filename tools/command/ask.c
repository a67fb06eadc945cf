#include "tools/command/ask.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/client/spank_settings.h"
#include "tools/client/agent_socket.h"
#include "tools/client/find_port.h"

bool ask_read_port(const struct invocation *call, uint16_t *port)
{
	const char *text = verb_option(call, "port");

	*port = 0;
	if (!text || port_parse(text, port))
		return true;
	verb_misused(call, "--port takes a number from 1 to 65535, not \"%s\"", text);
	return false;
}

static uint16_t configured_port(const struct local_config *config)
{
	const uint16_t port = find_port_in_policy(config->policy_path, config->cluster);

	return port ? port : find_port_in_plugstack(config->plugstack_path);
}

static bool ask_nearest(const struct local_config *config, const struct query *query,
                        struct frame *frame, struct reply *reply, struct error *err)
{
	const bool answered = agent_socket_ask(config, query, frame, reply, err);

	if (answered && !reply->elsewhere)
		return true;

	const uint16_t port = configured_port(config);
	struct frame far_frame;
	struct reply far_reply;
	struct error why;

	if (!port)
		return answered || error_set(err, "%s (and no port is set)", err->text);
	if (!agent_port_ask(config, port, query, &far_frame, &far_reply, &why))
		return answered || error_set(err, "%s; %s", err->text, why.text);
	free(frame->payload);
	*frame = far_frame;
	*reply = far_reply;
	return true;
}

bool ask_for_reply(const struct local_config *config, uint16_t port, const struct query *query,
                   struct frame *frame, struct reply *reply, struct error *err)
{
	return port ? agent_port_ask(config, port, query, frame, reply, err)
	            : ask_nearest(config, query, frame, reply, err);
}

bool ask_agent(const struct local_config *config, uint16_t port, const struct query *query,
               enum exit_status *status, struct error *err)
{
	struct frame frame;
	struct reply reply;

	if (!ask_for_reply(config, port, query, &frame, &reply, err))
		return false;
	if (reply.output)
		fputs(reply.output, stdout);
	if (reply.error && *reply.error)
		verb_failed("%s", reply.error);
	*status = reply.error ? EXIT_FAILED : EXIT_DONE;
	free(frame.payload);
	return true;
}
