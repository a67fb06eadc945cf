/* A plan for people: one paragraph for each policy line, and one line for changes that are alike.
 */
#include <string.h>

#include "common/base/text.h"
#include "common/budget/wording.h"
#include "common/waiting/limit_wording.h"
#include "tools/command/plan_report.h"
#include "tools/command/verb.h"

enum { MOST_LISTED = 3, MOST_KEPT_LISTED = 10, MOST_JOBS_LISTED = 20 };

enum effect { EFFECT_ADD, EFFECT_CHANGE, EFFECT_REMOVE, EFFECT_COUNT };

static const struct {
	char sign;
	enum color color;
} effects[] = {
	[EFFECT_ADD] = {'+', COLOR_GREEN},
	[EFFECT_CHANGE] = {'~', COLOR_YELLOW},
	[EFFECT_REMOVE] = {'-', COLOR_RED},
};

static enum effect effect_of(const struct change *change)
{
	if (!value_is_set(&change->before))
		return EFFECT_ADD;
	return value_is_set(&change->after) ? EFFECT_CHANGE : EFFECT_REMOVE;
}

static struct label count_label(const struct change_group *group)
{
	const struct holder holder = group->items[0]->holder;

	if (holder.qos)
		return label_of("%zu QOS", group->count);
	return label_of("%zu %s%s", group->count, holder.assoc->user ? "association" : "account",
	                text_plural(group->count));
}

static struct label wanted_label(const struct change *change)
{
	if (change->origin && !value_is_set(&change->after) &&
	    field_is_inherited(change->after.field))
		return (struct label){"inherited"};
	return value_label(&change->after);
}

static void print_cause(const struct change *change)
{
	const struct origin *origin = change->origin;
	struct label about = {""};

	if (origin && origin->subject)
		text_append(about.text, sizeof(about.text), " (%s", origin->subject);
	if (about.text[0] && origin->pool && origin->level != LEVEL_CLUSTER)
		text_append(about.text, sizeof(about.text), " in pool %s", origin->pool);
	if (about.text[0] && origin->until)
		text_append(about.text, sizeof(about.text), ", until %s",
		            day_text(origin->until).text);
	output_colored(stdout, COLOR_BOLD, "  # %s%s%s", change_cause(change).text, about.text,
	               about.text[0] ? ")" : "");
}

static void print_headline(const struct change_group *group, const struct tres_table *tres)
{
	const struct change *change = group->items[0];
	const struct label name = value_name(&change->after, tres), count = count_label(group);
	const struct label before = value_label(&change->before), after = wanted_label(change);
	const enum effect effect = effect_of(change);

	if (change->kind == CHANGE_ADD)
		output_colored(stdout, COLOR_GREEN, "  + %s%s%s", count.text,
		               change->holder.qos ? "" : " below ",
		               change->holder.qos ? "" : after.text);
	else if (change->after.field == FIELD_IS_DEFAULT)
		output_colored(stdout, COLOR_YELLOW, "  + DefaultAccount moves to %s", count.text);
	else if (change->kind == CHANGE_SET)
		output_colored(stdout, effects[effect].color, "  %c %s: %s -> %s on %s",
		               effects[effect].sign, name.text, before.text, after.text,
		               count.text);
	else if (!change->origin)
		output_line(stdout, "  ? %s: %s on %s", name.text, before.text, count.text);
	else if (value_same(&change->before, &change->after))
		output_line(stdout, "  = %s: %s, as in the policy, on %s", name.text, before.text,
		            count.text);
	else
		output_line(stdout, "  ! %s: %s (policy: %s) on %s", name.text, before.text,
		            after.text, count.text);
}

static void print_target(const struct change *change, const struct site *site)
{
	const struct label holder = holder_label(change->holder);

	if (change->kind == CHANGE_ADD && !change_has_record(change))
		output_line(stdout, "      %s, %s", holder.text,
		            exception_label(change->holder.qos, site).text);
	else
		output_line(stdout, "      %s", holder.text);
}

static void print_groups(const struct plan_report *report, const char *heading,
                         const struct change_groups *groups, size_t most_listed)
{
	struct label last_cause = {""};

	if (!groups->count)
		return;
	output_line(stdout, "%s", heading);
	for (size_t i = 0; i < groups->count; i++) {
		const struct change_group *group = &groups->items[i];
		const struct label cause = change_cause(group->items[0]);

		if (strcmp(cause.text, last_cause.text) != 0) {
			putchar('\n');
			print_cause(group->items[0]);
		}
		last_cause = cause;
		print_headline(group, &report->plan->after->tres);
		for (size_t j = 0; group->count <= most_listed && j < group->count; j++)
			print_target(group->items[j], report->plan->after);
	}
	putchar('\n');
}

static void print_jobs(const struct affected_jobs *jobs, size_t most_listed,
                       void (*print)(const struct affected_job *))
{
	for (size_t i = 0; i < jobs->count && i < most_listed; i++)
		print(&jobs->items[i]);
	if (jobs->count > most_listed)
		output_line(stdout, "      and %zu more, which --all lists",
		            jobs->count - most_listed);
	if (jobs->count)
		putchar('\n');
}

static void print_stranded(const struct affected_job *job)
{
	const struct job_limit *limit = &job->limit;

	output_line(stdout, "      job %u of %s needs %s; %s will be %s%s", job->id,
	            holder_label(job->owner).text, limit_amount(limit, limit->need).text,
	            job->limit_name.text, limit_amount(limit, limit->value).text,
	            limit->tres ? "" : " (Slurm shortens a job that was sent without -t)");
}

static void print_section(const char *heading, const struct names *lines)
{
	if (!lines->count)
		return;
	output_line(stdout, "%s", heading);
	for (size_t i = 0; i < lines->count; i++)
		output_line(stdout, "  %s", lines->items[i]);
	putchar('\n');
}

static void print_access(const struct plan_report *report, size_t most_named)
{
	struct names lines = {0};

	standings_describe(&report->standings, NULL, most_named, &lines);
	names_add_all(&lines, &report->access_notes, NULL);
	print_section("Access:", &lines);
	names_clear(&lines);
}

static void print_released(const struct affected_job *job)
{
	char tasks[32] = "";

	if (job->is_array)
		snprintf(tasks, sizeof(tasks), "%u task%s of ", job->tasks,
		         text_plural(job->tasks));
	output_line(stdout, "      %sjob %u of %s, held by %s", tasks, job->id,
	            holder_label(job->owner).text, job->limit_name.text);
}

void plan_print_notes(const char *heading, const struct names *notes)
{
	for (size_t i = 0; i < notes->count; i++)
		output_colored(stdout, COLOR_YELLOW, "%s: %s", heading, notes->items[i]);
}

static void print_summary(const struct plan_report *report, bool all)
{
	const struct plan *plan = report->plan;
	size_t counts[EFFECT_COUNT] = {0};
	bool abridged = false;

	for (size_t i = 0; i < report->changes.count; i++) {
		const struct change_group *group = &report->changes.items[i];

		counts[effect_of(group->items[0])] += group->count;
		abridged |= !all && group->count > MOST_LISTED;
	}
	if (!plan->changes.count && (plan->errors.count || report->is_out_of_step))
		output_colored(stdout, COLOR_BOLD, "No changes.");
	else if (!plan->changes.count)
		output_colored(stdout, COLOR_BOLD,
		               "No changes. Cluster %s is as the policy says%s.",
		               plan->after->cluster,
		               plan->kept.count ? ", but for values set by hand" : "");
	else
		output_colored(stdout, COLOR_BOLD,
		               "Plan: %zu to add, %zu to change, %zu to remove.%s",
		               counts[EFFECT_ADD], counts[EFFECT_CHANGE], counts[EFFECT_REMOVE],
		               abridged ? " --all lists every association." : "");
}

static void print_budgets(const struct balances *budgets, size_t most)
{
	struct names lines = {0};

	for (size_t i = 0; budgets->read_at && i < budgets->count && i < most; i++)
		names_add(&lines, balance_text(&budgets->items[i], true).text);
	if (budgets->read_at && budgets->count > most)
		names_add_line(&lines, "and %zu more, which --all lists", budgets->count - most);
	print_section("Budgets:", &lines);
	names_clear(&lines);
}

void plan_print(const struct plan_report *report, bool all)
{
	const struct names *errors = &report->plan->errors;

	print_groups(report, "Changes:", &report->changes, all ? SIZE_MAX : MOST_LISTED);
	print_groups(report, "Set by hand, and taken over as they are:", &report->adopted,
	             all ? SIZE_MAX : MOST_LISTED);
	print_groups(report, "Set by hand, and left alone (steward apply --adopt takes them over):",
	             &report->kept, all ? SIZE_MAX : MOST_KEPT_LISTED);
	print_groups(report, "Set by hand, and left alone in any case:", &report->unmentioned,
	             SIZE_MAX);
	print_section("Exceptions:", &report->exceptions);
	print_budgets(report->plan->budgets, all ? SIZE_MAX : MOST_LISTED);
	print_access(report, all ? SIZE_MAX : MOST_KEPT_LISTED);
	if (report->stranded.count)
		output_colored(stdout, COLOR_YELLOW,
		               "Warning: %zu pending job%s would be stranded, unable to start "
		               "under the new limits:",
		               report->stranded.count, text_plural(report->stranded.count));
	print_jobs(&report->stranded, all ? SIZE_MAX : MOST_JOBS_LISTED, print_stranded);
	if (report->released.count)
		output_colored(stdout, COLOR_GREEN,
		               "Waiting jobs that no limit would hold any more:");
	print_jobs(&report->released, all ? SIZE_MAX : MOST_JOBS_LISTED, print_released);
	plan_print_notes("Warning", &report->warnings);
	if (report->warnings.count)
		putchar('\n');
	print_summary(report, all);
	fflush(stdout);
	for (size_t i = 0; i < errors->count; i++)
		output_line(stderr, "%s", errors->items[i]);
	if (errors->count)
		verb_failed("%s cannot hold on cluster %s, so what depends on %s stays as it is",
		            errors->count > 1 ? "these lines" : "this line",
		            report->plan->after->cluster, errors->count > 1 ? "them" : "it");
}
