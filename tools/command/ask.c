#include "tools/command/ask.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/client/spank_settings.h"
#include "tools/client/agent_socket.h"
#include "tools/client/plugstack.h"
#include "tools/command/context.h"

enum exit_status ask_find_route(const struct invocation *call, struct agent_route *route)
{
	const char *text = verb_option(call, "port");

	*route = (struct agent_route){0};
	if (text && !port_parse(text, &route->port))
		return verb_misused(call, "--port takes a number from 1 to 65535, not \"%s\"",
		                    text);
	route->config = context_config();
	return route->config ? EXIT_DONE : EXIT_FAILED;
}

/* Port in steward.conf, if that can be read and has no fault; else port= in plugstack.conf; else 0.
 */
static uint16_t configured_port(const struct local_config *config)
{
	struct names errors = {0};
	struct policy *policy = policy_load(config->policy_path, &errors, NULL);
	struct view *view = view_create(policy, config->cluster, minute_of(time(NULL)));
	const uint16_t port = view->settings.port;

	view_destroy(view);
	policy_destroy(policy);
	names_clear(&errors);
	return port ? port : plugstack_port(config->plugstack_path);
}

bool ask_for_reply(const struct agent_route *route, const struct query *query, struct reply *reply,
                   struct error *err)
{
	const bool answered = agent_socket_ask(route->config, route->port, query, reply, err);

	if (route->port || (answered && !reply->elsewhere))
		return answered;

	const uint16_t port = configured_port(route->config);
	struct reply remote;
	struct error why;

	if (!port)
		return answered || error_set(err, "%s (and no port is set)", err->text);
	if (!agent_socket_ask(route->config, port, query, &remote, &why))
		return answered || error_set(err, "%s; %s", err->text, why.text);
	free(reply->payload);
	*reply = remote;
	return true;
}

bool ask_agent(const struct agent_route *route, const struct query *query, enum exit_status *status,
               struct error *err)
{
	struct reply reply;

	if (!ask_for_reply(route, query, &reply, err))
		return false;
	if (reply.output)
		fputs(reply.output, stdout);
	if (reply.error && *reply.error)
		verb_failed("%s", reply.error);
	*status = reply.error ? EXIT_FAILED : EXIT_DONE;
	free(reply.payload);
	return true;
}
