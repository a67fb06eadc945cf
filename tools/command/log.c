/* steward log: an admin reads the files, and anyone else asks the agent for their own part. */

#include "common/base/moment.h"
#include "tools/command/ask.h"
#include "tools/command/context.h"
#include "tools/report/log_report.h"

static enum exit_status run_log(const struct invocation *call)
{
	const char *since = verb_option(call, "since");
	char since_seconds[24];
	time_t moment = 0;
	const struct query query = {
		.verb = "log",
		.format = verb_option(call, "json") ? "json" : NULL,
		.user = verb_option(call, "user"),
		.account = verb_option(call, "account"),
		.rejected = verb_option(call, "rejected"),
		.last = verb_option(call, "last"),
		.since = since ? since_seconds : NULL,
	};
	struct log_query wanted;
	enum exit_status status;
	struct error err;
	struct agent_route route;

	/* Parsed here, since the agent may be in another time zone. */
	if (since && !moment_parse(since, time(NULL), &moment))
		return verb_misused(call,
		                    "--since takes 2027-01-31, 2027-01-31T14:00, today, yesterday "
		                    "or an age such as 2h or 7d, not \"%s\"",
		                    since);
	snprintf(since_seconds, sizeof(since_seconds), "%lld", (long long)moment);
	if (!log_query_of(&query, &wanted, &err))
		return verb_misused(call, "%s", err.text);
	if ((status = ask_find_route(call, &route)) != EXIT_DONE)
		return status;
	if (!route.port && context_is_admin(route.config) && context_is_controller(route.config))
		return log_report(stdout, route.config->state_folder, &wanted, &err)
		               ? EXIT_DONE
		               : verb_failed("%s", err.text);
	return ask_agent(&route, &query, &status, &err) ? status : verb_failed("%s", err.text);
}

const struct verb verb_log = {
	.name = "log",
	.summary = "List what steward changed or refused",
	.options = {{"user", 'u', "USER", "only what concerns this user"},
                    {"account", 'A', "ACCOUNT", "only the changes in this account"},
                    {"rejected", 0, NULL, "only refusals, and jobs left for Slurm to refuse"},
                    {"since", 'S', "TIME", "only from this date or time on, or this recent: 2h"},
                    {"last", 'n', "N", "only the newest N"},
                    OPTION_JSON,
                    OPTION_PORT},
	.example = "steward log --user alice --rejected",
	.run = run_log,
};
