/* steward plan: what the policy would change. steward apply shares all but the verb itself. */
#include "common/base/text.h"
#include "tools/command/plan_report.h"
#include "tools/command/verb.h"

struct plan_request plan_request_of(const struct invocation *call)
{
	return (struct plan_request){
		.options.plan.adopt = verb_option(call, "adopt"),
		.options.plan.adopt_accounts = verb_option(call, "account"),
		.options.plan.adopt_users = verb_option(call, "user"),
		.options.plan.adopt_keys = verb_option(call, "key"),
		.options.reclaim = verb_option(call, "reclaim"),
		.options.disclaim = verb_option(call, "disclaim"),
		.options.reads_all = verb_option(call, "all"),
		.all = verb_option(call, "all"),
		.json = verb_option(call, "json"),
	};
}

static bool is_key(struct span name)
{
	for (enum field field = 0; field < FIELD_COUNT; field++)
		if (span_matches(name, field_name(field)) ||
		    (fields[field].key && span_matches(name, fields[field].key)))
			return true;
	return false;
}

enum exit_status plan_request_check(const struct invocation *call)
{
	const struct reconcile_options options = plan_request_of(call).options;
	const char *rest = options.plan.adopt_keys;

	if (!options.plan.adopt &&
	    (options.plan.adopt_accounts || options.plan.adopt_users || options.plan.adopt_keys))
		return verb_misused(call,
		                    "--account, --user and --key narrow --adopt, and need it");
	if (options.reclaim && options.disclaim)
		return verb_misused(call, "--reclaim and --disclaim exclude each other");
	for (struct span name; text_next_item(&rest, &name);)
		if (!is_key(name))
			return verb_misused(call, "%.*s is no key whose value can be adopted",
			                    SPAN_ARGS(name));
	return EXIT_DONE;
}

static void print_mode(const struct view *view)
{
	if (view->settings.mode != MODE_ENFORCE)
		output_line(stdout, "The policy has Mode=%s, so nothing is written.",
		            mode_name(view->settings.mode));
}

enum exit_status plan_show(const struct admin_context *context, const struct plan_request *request)
{
	struct plan_report report;
	struct plan_request asked = *request;

	asked.compares = true;
	if (!plan_report_create(&report, context, &asked))
		return EXIT_FAILED;

	const bool sound = !report.plan->errors.count;
	const bool has_changes = report.plan->changes.count ||
	                         (request->options.plan.adopt && report.plan->adopted.count);

	/* Nobody may be told to name a QOS that does not exist: that would stop slurmctld. */
	if (report.adds_qos)
		names_clear(&report.conf_lines);
	if (request->json) {
		output_json(stdout, plan_json(&report));
	} else {
		plan_print(&report, request->all);
		plan_print_notes("To do", &report.conf_lines);
		if (report.adds_qos)
			output_line(stdout, "Once the QOS exist, steward apply prints what "
			                    "slurm.conf needs for them.");
		if (!context->policy)
			output_line(stdout, "There is no %s, so nothing is written.",
			            context->config->policy_path);
		else
			print_mode(context->view);
	}
	plan_report_clear(&report);
	if (!sound)
		return EXIT_FAILED;
	return request->detailed_exitcode && has_changes ? EXIT_CHANGES : EXIT_DONE;
}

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
