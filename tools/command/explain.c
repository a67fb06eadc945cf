#include "tools/report/explain.h"

#include <unistd.h>

#include "common/state/saved_policy.h"
#include "tools/command/ask.h"
#include "tools/command/context.h"

/* With no agent, go by the policy that it last had in force, or else by the file. */
static enum exit_status explain_here(const struct local_config *config, const struct query *query)
{
	struct policy *policy = NULL;
	struct error err;

	saved_policy_read(config->state_folder, &policy, &err);
	if (!policy && access(config->policy_path, R_OK) == 0 &&
	    !(policy = context_load_policy(NULL)))
		return EXIT_FAILED;

	struct view *view = view_create(policy, config->cluster, minute_of(time(NULL)));
	const struct explain_request request = {
		.query = query,
		.asker = getuid(),
		.asker_is_admin = context_is_admin(config),
		.view = view,
		.progress = POLICY_IN_TRANSIT,
		.config = config,
		.may_ask_database = context_is_admin(config),
	};
	const bool explained = explain(&request, stdout, &err);

	view_destroy(view);
	policy_destroy(policy);
	return explained ? EXIT_DONE : verb_failed("%s", err.text);
}

static enum exit_status run_explain(const struct invocation *call)
{
	const struct query query = {
		.verb = "explain",
		.format = verb_option(call, "json") ? "json" : NULL,
		.user = call->operand_count ? call->operands[0] : NULL,
		.partition = verb_option(call, "partition"),
		.account = verb_option(call, "account"),
		.qos = verb_option(call, "qos"),
		.job = verb_option(call, "job"),
	};
	enum exit_status result;
	struct error err;
	struct agent_route route;

	if (query.job && (query.user || query.partition || query.account || query.qos))
		return verb_misused(call, "--job takes no user and no partition, account or QOS");
	if ((result = ask_find_route(call, &route)) != EXIT_DONE)
		return result;
	if (ask_agent(&route, &query, &result, &err))
		return result;
	verb_failed("%s, so this answer is worked out without it", err.text);
	return explain_here(route.config, &query);
}

const struct verb verb_explain = {
	.name = "explain",
	.summary = "Show a user's accounts, caps and use, or why a job waits",
	.operands = "[USER]",
	.max_operands = 1,
	.options = {{"partition", 'p', "NAME", "only this partition, or list of them"},
                    {"account", 'A', "ACCOUNT", "for a job that names this account"},
                    {"qos", 'q', "QOS", "for a job that names this QOS"},
                    {"job", 'j', "ID", "say why this job waits"},
                    OPTION_JSON,
                    OPTION_PORT},
	.example = "steward explain alice -p amd",
	.run = run_explain,
};
