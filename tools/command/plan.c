/* steward plan: what the policy would change. */
#include "tools/command/plan_report.h"
#include "tools/command/verb.h"

static enum exit_status run(const struct invocation *call)
{
	const struct plan_request request = plan_request_of(call);
	struct admin_context context;

	if (plan_request_check(call) != EXIT_DONE)
		return EXIT_USAGE;
	if (!admin_context_open(&context, verb_option(call, "file")))
		return EXIT_FAILED;

	const enum exit_status status = plan_show(&context, &request);

	admin_context_close(&context);
	return status;
}

const struct verb verb_plan = {
	.name = "plan",
	.summary = "Show how the database differs from the policy",
	.options =
		{
			{"file", 'f', "FILE", "preview this policy, not the installed one"},
			{"all", 'a', NULL, "list every association, and all that is set by hand"},
			{"adopt", 0, NULL, "plan as apply --adopt would"},
			OPTIONS_TO_NARROW,
			OPTION_JSON,
		},
	.example = "steward plan -f steward.conf.new",
	.run = run,
};
