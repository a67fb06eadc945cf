/* "steward doctor": finds what would defeat the policy. A new check is a row here and a function.
 */
#include "tools/command/doctor.h"

#include "common/base/text.h"
#include "tools/command/context.h"
#include "tools/command/verb.h"
#include "tools/report/output.h"

enum need { NEEDS_POLICY = 1 << 0, NEEDS_CONTROLLER = 1 << 1, NEEDS_DATABASE = 1 << 2 };
enum { NEEDS_BOTH = NEEDS_POLICY | NEEDS_CONTROLLER };

/* Those that need no daemon come first, so that they show even if a daemon hangs. */
static const struct check {
	const char *name, *subject;
	unsigned needs;
	check_function *run;
} checks[] = {
	{"plugin-release", "plugins are built for the installed Slurm", 0, check_plugin_releases},
	{"plugin-order", "JobSubmitPlugins are in an order that fits", 0, check_plugin_order},
	{"lua-filter", "job_submit.lua works beside steward", 0, check_lua_filter},
	{"policy", "the policy can be read", 0, check_policy},
	{"controller", "slurmctld answers", 0, check_controller},
	{"running-release", "steward is built for the running slurmctld", NEEDS_CONTROLLER,
         check_running_release},
	{"database", "slurmdbd answers", 0, check_database},
	{"enforcement", "Slurm enforces limits", NEEDS_BOTH, check_enforcement},
	{"tres", "every capped TRES is tracked", NEEDS_BOTH, check_tres},
	{"plan", "the policy can be applied", NEEDS_BOTH | NEEDS_DATABASE, check_plan},
	{"lines", "every line has an effect", NEEDS_BOTH | NEEDS_DATABASE, check_lines},
	{"in-force", "slurmctld has what slurmdbd has", NEEDS_CONTROLLER | NEEDS_DATABASE,
         check_in_force},
	{"qos-overrides", "no QOS overrides the policy", NEEDS_BOTH, check_overriding_qos},
	{"partition-qos", "partitions name steward's QOS", NEEDS_BOTH, check_partition_qos},
	{"pauses", "a QOS with a limit of 0 stops its jobs", NEEDS_CONTROLLER, check_pauses},
	{"exception-entries", "other tools leave exception QOS alone", 0, check_exception_entries},
	{"several-accounts", "no user can exceed their cap", NEEDS_BOTH, check_reach},
	{"partition-access", "users can use the partitions that are meant for them", NEEDS_BOTH,
         check_partition_access},
	{"stranded-jobs", "every pending job can start some day", NEEDS_BOTH, check_stranded_jobs},
	{"uids", "every association has the right uid", NEEDS_CONTROLLER, check_uids},
	{"name-service", "the controller can look up new users", NEEDS_BOTH, check_name_service},
	{"fallback", "no user is left in the fallback account", NEEDS_BOTH, check_fallback},
	{"access", "nothing is blocked, has lapsed or ends soon", NEEDS_BOTH, check_access},
	{"grants", "associations follow their users' groups", NEEDS_BOTH, check_unrecorded},
	{"investments", "no investment is about to end", NEEDS_POLICY, check_investments},
	{"priority", "shares count towards priority", NEEDS_BOTH, check_priority},
	{"queue-sizes", "MaxJobCount and MaxArraySize fit", NEEDS_BOTH, check_queue_sizes},
};

enum outcome { OUTCOME_OK, OUTCOME_SKIPPED, OUTCOME_WARNING, OUTCOME_PROBLEM, OUTCOME_COUNT };

static const struct {
	const char *word;
	enum color color;
} outcomes[OUTCOME_COUNT] = {
	{"ok", COLOR_GREEN},
	{"skipped", COLOR_BOLD},
	{"warning", COLOR_YELLOW},
	{"problem", COLOR_RED},
};

static enum outcome examine(const struct check *check, struct checked_site *checked,
                            struct findings *found)
{
	const unsigned at_hand = (checked->view ? NEEDS_POLICY : 0) |
	                         (checked->cluster ? NEEDS_CONTROLLER : 0) |
	                         (checked->database ? NEEDS_DATABASE : 0);

	if (check->needs & ~at_hand)
		return OUTCOME_SKIPPED;
	check->run(checked, found);
	if (found->problems.count)
		return OUTCOME_PROBLEM;
	return found->warnings.count ? OUTCOME_WARNING : OUTCOME_OK;
}

/* Adds the findings to the JSON array or, if that is NULL, prints them. */
static void report_findings(struct json_object *array, const struct names *lines)
{
	for (size_t i = 0; i < lines->count; i++)
		if (array)
			json_put_text(array, NULL, lines->items[i]);
		else
			output_line(stdout, "         %s", lines->items[i]);
}

static void report(struct json_object *list, const struct check *check, enum outcome outcome,
                   const struct findings *found)
{
	struct json_object *findings = NULL;

	if (list) {
		struct json_object *item = json_put_object(list, NULL);

		json_put_text(item, "check", check->name);
		json_put_text(item, "status", outcomes[outcome].word);
		findings = json_put_array(item, "findings");
	} else {
		const bool is_ok = outcome == OUTCOME_OK;

		output_colored(stdout, outcomes[outcome].color, "%-8s %-*s%s",
		               outcomes[outcome].word, is_ok ? 18 : 0, check->name,
		               is_ok ? check->subject : "");
	}
	report_findings(findings, &found->problems);
	report_findings(findings, &found->warnings);
	fflush(stdout);
}

static void discharge(struct checked_site *checked)
{
	plan_destroy(checked->plan);
	site_destroy(checked->database);
	site_destroy(checked->cluster);
	view_destroy(checked->view);
	policy_destroy(checked->policy);
}

static enum exit_status run(const struct invocation *call)
{
	struct checked_site checked = {.config = context_admin_config()};
	size_t counts[OUTCOME_COUNT] = {0};

	if (!checked.config)
		return EXIT_FAILED;

	struct json_object *document = verb_option(call, "json") ? json_object_new_object() : NULL;
	struct json_object *list = document ? json_put_array(document, "checks") : NULL;

	for (const struct check *check = checks; check < checks + COUNT_OF(checks); check++) {
		struct findings found = {0};
		const enum outcome outcome = examine(check, &checked, &found);

		counts[outcome]++;
		report(list, check, outcome, &found);
		names_clear(&found.problems);
		names_clear(&found.warnings);
	}
	if (document) {
		json_put_number(document, "problems", counts[OUTCOME_PROBLEM]);
		json_put_number(document, "warnings", counts[OUTCOME_WARNING]);
		output_json(stdout, document);
	} else if (counts[OUTCOME_SKIPPED]) {
		output_line(stdout, "\nThe skipped checks need the policy, slurmctld or slurmdbd.");
	}
	discharge(&checked);
	return counts[OUTCOME_PROBLEM] ? EXIT_FAILED : EXIT_DONE;
}

const struct verb verb_doctor = {
	.name = "doctor",
	.summary = "Find what would defeat the policy, and advise on queue sizes",
	.options = {OPTION_JSON},
	.example = "steward doctor",
	.run = run,
};
