/* The steps that plan and apply have in common. */

#include "tools/command/plan_report.h"

struct plan_request plan_request_of(const struct invocation *call)
{
	return (struct plan_request){
		.adopt = verb_option(call, "adopt"),
		.all = verb_option(call, "all"),
		.json = verb_option(call, "json"),
	};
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
	return sound ? EXIT_DONE : EXIT_FAILED;
}
