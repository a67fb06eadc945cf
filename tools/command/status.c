#include "tools/report/status.h"

#include <stdlib.h>

#include "tools/command/ask.h"
#include "tools/command/context.h"
#include "tools/command/doctor.h"

/* A query of its own, since the agent must wait for slurmctld to answer it. */
static void add_queue_metrics(const struct agent_route *route)
{
	const struct query query = {.verb = "queue-metrics"};
	struct reply reply;
	struct error unheard;

	if (!ask_for_reply(route, &query, &reply, &unheard))
		return;
	if (reply.output && !reply.error)
		fputs(reply.output, stdout);
	free(reply.payload);
}

static enum exit_status run_status(const struct invocation *call)
{
	const bool json = verb_option(call, "json"), prometheus = verb_option(call, "prometheus");
	const struct query query = {.verb = "status",
	                            .format = json         ? "json"
	                                      : prometheus ? "prometheus"
	                                                   : NULL};
	enum exit_status result;
	struct error err;
	struct agent_route route;

	if (json && prometheus)
		return verb_misused(call, "give --json or --prometheus, not both");
	if ((result = ask_find_route(call, &route)) != EXIT_DONE)
		return result;
	if (ask_agent(&route, &query, &result, &err)) {
		if (prometheus)
			add_queue_metrics(&route);
		return result;
	}

	struct status away = {.cluster = route.config->cluster, .role = ROLE_AWAY};

	if (context_is_controller(route.config))
		doctor_submit_plugin_problems(route.config, &away.problems);
	names_add_line(&away.problems,
	               "%s, so jobs pass unchecked. See that slurmctld runs with steward in "
	               "JobSubmitPlugins, and look for \"steward:\" in its log",
	               err.text);
	status_print(&away, query.format, stdout);
	names_clear(&away.problems);
	return EXIT_FAILED;
}

const struct verb verb_status = {
	.name = "status",
	.summary = "Show the agent's health and counters; fail if it is unhealthy",
	.options = {OPTION_JSON,
                    {"prometheus", 0, NULL, "print metrics in Prometheus's text format"},
                    OPTION_PORT},
	.example = "steward status --prometheus >steward.prom",
	.run = run_status,
};
