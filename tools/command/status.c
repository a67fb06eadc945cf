#include "tools/report/status.h"

#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/command/ask.h"
#include "tools/command/context.h"
#include "tools/command/doctor.h"

/* Only a controller has StateSaveLocation, and only there must the plugin be installed. */
static bool is_controller(const struct local_config *config)
{
	char *location = must_strdup(config->state_folder);
	const bool exists = access(dirname(location), F_OK) == 0;

	free(location);
	return exists;
}

/* A question of its own, since it waits for slurmctld. */
static void add_queue_metrics(const struct local_config *config, uint16_t port)
{
	const struct query query = {.verb = "queue-metrics"};
	struct frame frame;
	struct reply reply;
	struct error unheard;

	if (!ask_for_reply(config, port, &query, &frame, &reply, &unheard))
		return;
	if (reply.output && !reply.error)
		fputs(reply.output, stdout);
	free(frame.payload);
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
	uint16_t port;

	if (!ask_read_port(call, &port))
		return EXIT_USAGE;
	if (json && prometheus)
		return verb_misused(call, "give --json or --prometheus, not both");

	const struct local_config *config = context_config();

	if (!config)
		return EXIT_FAILED;
	if (ask_agent(config, port, &query, &result, &err)) {
		if (prometheus)
			add_queue_metrics(config, port);
		return result;
	}

	struct status away = {.cluster = config->cluster, .role = ROLE_AWAY};

	if (is_controller(config))
		doctor_submit_plugin_problems(config, &away.problems);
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
