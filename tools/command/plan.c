/* steward plan: what the policy would change. */
#include "tools/command/plan_report.h"
#include "tools/command/verb.h"

static enum exit_status run(const struct invocation *call)
{
	const char *file = verb_option(call, "file"), *saved = verb_option(call, "against");
	struct plan_request request = plan_request_of(call);
	struct admin_context context;

	if (plan_request_check(call) != EXIT_DONE)
		return EXIT_USAGE;
	if (saved && !file)
		return verb_misused(call, "--against needs the policy to preview: give -f FILE");
	if (!(saved ? admin_context_open_saved(&context, file, saved)
	            : admin_context_open(&context, file)))
		return EXIT_FAILED;
	request.detailed_exitcode = verb_option(call, "detailed-exitcode");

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
			{"against", 0, "SAVED",
                         "a file from \"steward dump\", in place of the cluster"},
			{"detailed-exitcode", 0, NULL, "exit with 3 if there are changes"},
			{"all", 'a', NULL, "list every association, and all that is set by hand"},
			{"adopt", 0, NULL, "plan as apply --adopt would"},
			OPTIONS_TO_NARROW,
			OPTION_JSON,
		},
	.example = "steward plan -f steward.conf.new",
	.run = run,
};
