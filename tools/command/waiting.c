#include "tools/report/waiting.h"

#include <unistd.h>

#include "tools/command/ask.h"
#include "tools/command/context.h"
#include "tools/report/asker.h"

static enum exit_status run_waiting(const struct invocation *call)
{
	const struct query query = {
		.verb = "waiting",
		.format = verb_option(call, "json") ? "json" : NULL,
		.user = verb_option(call, "user"),
		.account = verb_option(call, "account"),
	};
	enum exit_status result;
	struct error err;
	uint16_t port;

	if (!ask_read_port(call, &port))
		return EXIT_USAGE;

	const struct local_config *config = context_config();

	if (!config)
		return EXIT_FAILED;
	/* It needs no policy. But slurmctld may hide an account's limits from an ordinary user. */
	if ((port || !context_is_admin(config)) && ask_agent(config, port, &query, &result, &err))
		return result;

	struct viewer viewer;
	const bool done =
		asker_identify(geteuid(), context_is_admin(config), NULL, &viewer, &err) &&
		waiting_report(&viewer, &query, stdout, &err);

	viewer_clear(&viewer);
	return done ? EXIT_DONE : verb_failed("%s", err.text);
}

const struct verb verb_waiting = {
	.name = "waiting",
	.summary = "List who is held by which limit, and what stands idle meanwhile",
	.options = {{"user", 'u', "USER", "only this user's jobs"},
                    {"account", 'A', "ACCOUNT", "only the jobs in this account and below"},
                    OPTION_JSON,
                    OPTION_PORT},
	.example = "steward waiting -A physics",
	.run = run_waiting,
};
