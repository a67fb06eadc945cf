#include "tools/report/balance.h"

#include <unistd.h>

#include "common/budget/saved_balances.h"
#include "tools/command/ask.h"
#include "tools/command/context.h"
#include "tools/write/budget_look.h"

/* An admin on the controller needs no agent: where its figures are old, the jobs are read here. */
static enum exit_status balance_here(const struct local_config *config, const struct query *query)
{
	const struct viewer admin = {.uid = getuid(), .sees_all = true};
	struct balances *balances = balances_load(config->state_folder);
	struct admin_context context = {0};
	struct error err;
	bool done = true;

	if (!balances || time(NULL) - balances->read_at > 3 * LONGEST_LOOK_INTERVAL_S) {
		struct balances *fresh = NULL;

		if (!admin_context_open(&context, NULL)) {
			balances_destroy(balances);
			return EXIT_FAILED;
		}
		if (budget_look_once(config, context.view, &fresh, &err)) {
			balances_destroy(balances);
			balances = fresh;
		} else {
			done = balances != NULL;
		}
	}
	done = done && balance_report(balances, &admin, NULL, query, stdout, &err);
	balances_destroy(balances);
	admin_context_close(&context);
	return done ? EXIT_DONE : verb_failed("%s", err.text);
}

static enum exit_status run_balance(const struct invocation *call)
{
	const char *text_format = isatty(STDOUT_FILENO) ? "terminal" : NULL;
	const struct query query = {
		.verb = "balance",
		.format = verb_option(call, "json") ? "json" : text_format,
		.user = call->operand_count ? call->operands[0] : NULL,
		.account = verb_option(call, "account"),
	};
	enum exit_status result;
	struct error err;
	struct agent_route route;

	if (query.user && query.account)
		return verb_misused(call, "give a user or --account, not both");
	if ((result = ask_find_route(call, &route)) != EXIT_DONE)
		return result;
	if (!route.port && context_is_admin(route.config) && context_is_controller(route.config))
		return balance_here(route.config, &query);
	return ask_agent(&route, &query, &result, &err) ? result : verb_failed("%s", err.text);
}

const struct verb verb_balance = {
	.name = "balance",
	.summary = "Show the hours that budgets have granted, spent and left",
	.operands = "[USER]",
	.max_operands = 1,
	.options = {{"account", 'A', "ACCOUNT", "this account's, with those above and below"},
                    OPTION_JSON,
                    OPTION_PORT},
	.example = "steward balance -A physics",
	.run = run_balance,
};
