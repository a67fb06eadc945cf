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
	struct agent_route route;

	if ((result = ask_find_route(call, &route)) != EXIT_DONE)
		return result;
	/* The report needs no policy, so an admin reads slurmctld directly. Others ask the agent
	 * first, since slurmctld may hide an account's limits from them. */
	if ((route.port || !context_is_admin(route.config)) &&
	    ask_agent(&route, &query, &result, &err))
		return result;

	struct viewer viewer;
	const bool done =
		asker_identify(geteuid(), context_is_admin(route.config), NULL, &viewer, &err) &&
		waiting_report(&viewer, route.config->state_folder, &query, stdout, &err);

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
