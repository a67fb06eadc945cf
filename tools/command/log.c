/* steward log: an admin reads the files, and anyone else asks the agent for their own part. */
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/text.h"
#include "tools/command/ask.h"
#include "tools/command/context.h"
#include "tools/report/log_report.h"

/* The state folder itself is made only when there is something to keep. */
static bool is_controller(const struct local_config *config)
{
	char *folder = must_format("%s", config->state_folder);
	const bool found = access(dirname(folder), F_OK) == 0;

	free(folder);
	return found;
}

static enum exit_status run_log(const struct invocation *call)
{
	const struct query query = {
		.verb = "log",
		.format = verb_option(call, "json") ? "json" : NULL,
		.user = verb_option(call, "user"),
		.account = verb_option(call, "account"),
		.rejected = verb_option(call, "rejected"),
		.last = verb_option(call, "last"),
	};
	struct log_query wanted;
	enum exit_status status;
	struct error err;
	uint16_t port;

	if (!ask_read_port(call, &port))
		return EXIT_USAGE;
	if (!log_query_of(&query, &wanted, &err))
		return verb_misused(call, "%s", err.text);

	const struct local_config *config = context_config();

	if (!config)
		return EXIT_FAILED;
	if (!port && context_is_admin(config) && is_controller(config))
		return log_report(stdout, config->state_folder, &wanted, &err)
		               ? EXIT_DONE
		               : verb_failed("%s", err.text);
	return ask_agent(config, port, &query, &status, &err) ? status
	                                                      : verb_failed("%s", err.text);
}

const struct verb verb_log = {
	.name = "log",
	.summary = "List what steward changed or refused",
	.options = {{"user", 'u', "USER", "only what concerns this user"},
                    {"account", 'A', "ACCOUNT", "only the changes in this account"},
                    {"rejected", 0, NULL, "only refusals, and jobs left for Slurm to refuse"},
                    {"last", 'n', "N", "only the newest N"},
                    OPTION_JSON,
                    OPTION_PORT},
	.example = "steward log --user alice --rejected",
	.run = run_log,
};
