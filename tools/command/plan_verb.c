/* The steps that plan and apply have in common. */
#include <errno.h>
#include <sys/stat.h>

#include "tools/command/plan_report.h"
#include "tools/engine/saved_policy.h"

/* An accident, as a rule, and one that would remove every limit. */
static bool refuse_vanished_policy(const struct local_config *config)
{
	struct stat info;
	const bool exists = stat(config->policy_path, &info) == 0;
	struct policy *saved = NULL;
	struct error err;

	if (exists ? info.st_size > 0 : errno != ENOENT)
		return false;

	const bool had_one = !saved_policy_read(config->state_folder, &saved, &err) || saved;

	policy_destroy(saved);
	if (had_one)
		verb_failed(
			"%s is %s, so the last good policy stays in force. To remove all of "
			"steward's limits, leave only a comment in the file and run steward apply.",
			config->policy_path, exists ? "empty" : "missing");
	return had_one;
}

bool plan_context_open(struct admin_context *context, const char *path)
{
	const struct local_config *config = context_config();

	if (!config || (!path && context_is_admin(config) && refuse_vanished_policy(config)))
		return false;
	return admin_context_open(context, path);
}

static void print_mode(const struct view *view)
{
	if (view->settings.mode != MODE_ENFORCE)
		output_line(stdout, "The policy has Mode=%s, so nothing is written.",
		            view->settings.mode == MODE_SHADOW ? "shadow" : "off");
}

enum exit_status plan_show(const struct admin_context *context, const struct plan_request *request)
{
	struct plan_report report;

	if (!plan_report_create(&report, context, request))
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
		else if (sound)
			print_mode(context->view);
	}
	plan_report_clear(&report);
	return sound ? EXIT_DONE : EXIT_FAILED;
}
