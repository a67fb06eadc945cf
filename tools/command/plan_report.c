#include "tools/command/plan_report.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/plan/advice.h"
#include "common/plan/exception_advice.h"
#include "common/plan/stale.h"
#include "tools/command/idle_lines.h"
#include "tools/command/new_groups.h"
#include "tools/command/verb.h"
#include "tools/report/queue_load.h"
#include "tools/write/access.h"
#include "tools/write/ending_jobs.h"
#include "tools/write/reconcile.h"

enum { MOST_USERS_NAMED = 5, MOST_IDLE_LINES = 20, MOST_EXCEPTIONS_LISTED = 20 };

/* In the order of the file, and what has no line last. */
static int compare_causes(const struct origin *a, const struct origin *b)
{
	if (!a || !b)
		return COMPARE(!a, !b);

	const int order = strcmp(a->file ? a->file : "", b->file ? b->file : "");

	return order ? order : COMPARE(a->line, b->line);
}

static size_t holder_rank(struct holder holder)
{
	return holder.qos ? 0 : holder.assoc->user ? 2 : 1;
}

static int compare_alike(const struct change *a, const struct change *b)
{
	int order = compare_causes(a->origin, b->origin);

	order = order ? order : strcmp(a->cause ? a->cause : "", b->cause ? b->cause : "");
	order = order ? order : COMPARE(a->kind, b->kind);
	order = order ? order : COMPARE(holder_rank(a->holder), holder_rank(b->holder));
	order = order ? order : COMPARE(a->after.field, b->after.field);
	order = order ? order : COMPARE(a->after.tres_id, b->after.tres_id);
	order = order ? order : value_compare(&a->after, &b->after);
	return order ? order : value_compare(&a->before, &b->before);
}

static int by_group(const void *left, const void *right)
{
	const struct change *a = *(const struct change *const *)left;
	const struct change *b = *(const struct change *const *)right;
	const int order = compare_alike(a, b);

	return order ? order : COMPARE(a, b);
}

static struct change_groups group_changes(const struct changes *changes)
{
	struct change_groups groups = {0};

	groups.sorted = must_alloc(changes->count, sizeof(const struct change *));
	for (size_t i = 0; i < changes->count; i++)
		groups.sorted[i] = &changes->items[i];
	array_sort(groups.sorted, changes->count, sizeof(const struct change *), by_group);
	for (size_t i = 0; i < changes->count; i++) {
		if (i == 0 || compare_alike(groups.sorted[i - 1], groups.sorted[i]) != 0)
			ARRAY_ADD(groups.items, groups.count)->items = &groups.sorted[i];
		groups.items[groups.count - 1].count++;
	}
	return groups;
}

static void find_affected_jobs(struct plan_report *report)
{
	struct loaded_queue loaded;
	struct error err;

	if (!queue_load(&loaded, (struct queue_filter){.uid = UID_UNKNOWN}, false, &err))
		names_add_line(&report->warnings, "waiting jobs were not checked: %s", err.text);
	else if (loaded.site)
		plan_find_affected(report->plan, report->view, loaded.site, &loaded.jobs,
		                   &report->released, &report->stranded);
	loaded_queue_clear(&loaded);
}

static void gather_warnings(struct plan_report *report, const struct admin_context *context,
                            bool all)
{
	const struct site *cluster = context->cluster;
	const struct plan *plan = report->plan;
	struct names *warnings = &report->warnings;

	names_add_all(warnings, &plan->problems, &plan->errors);
	names_add_all(warnings, &plan->warnings, NULL);
	(context->saved ? idle_lines_find_offline : idle_lines_find)(
		report->view, cluster, plan->after, all ? SIZE_MAX : MOST_IDLE_LINES, warnings);
	advise_idle_limits(report->view, cluster, plan->after, warnings);
	if (!cluster->config.enforces_limits)
		names_add(warnings, "slurmctld enforces no limits. Set "
		                    "AccountingStorageEnforce=associations,limits in slurm.conf.");
	advise_spent_limits(report->view, cluster, warnings);
	advise_queue_sizes(report->view, cluster, warnings);
	advise_overriding_qos(report->view, cluster, plan->after, warnings);
	if (cluster->config.enforces_limits) {
		plan_advise_reach(plan, report->view, cluster, all ? SIZE_MAX : MOST_USERS_NAMED,
		                  warnings, warnings);
		plan_advise_exceptions(plan, report->view, cluster,
		                       all ? SIZE_MAX : MOST_EXCEPTIONS_LISTED,
		                       &report->exceptions);
	}
	if (!context->saved)
		ending_jobs_find(report->plan, false,
		                 "Only steward apply writes it, and not the agent.", warnings);
	advise_swaps(report->view, cluster, plan->after, warnings);
	advise_partition_qos(report->view, cluster, plan->after, &report->conf_lines);
}

static void gather_access(struct plan_report *report, const struct admin_context *context, bool all)
{
	const struct plan *plan = report->plan;
	const size_t most = all ? SIZE_MAX : MOST_USERS_NAMED;
	struct names *notes = &report->access_notes;

	if (context->saved) {
		plan_update_records(plan, context->saved->owned);
		report->standings = standings_find(report->view, plan->after, context->saved->owned,
		                                   time(NULL));
	} else {
		report->standings = access_report_find(report->view, plan->after,
		                                       context->config->state_folder, plan);
	}
	standings_ending_soon(report->view, NULL, time(NULL), notes);
	if (!context->saved)
		new_groups_find(report->view, plan->after, context->config->state_folder, most,
		                notes);
	for (size_t i = 0; i < plan->grant_count && i < most; i++)
		names_add_line(notes, "%s in %s will follow group %s", plan->grants[i].user,
		               plan->grants[i].account, plan->grants[i].group);
	if (plan->grant_count > most)
		names_add_line(notes, "%zu more will follow their groups: --all lists them",
		               plan->grant_count - most);
}

/* With no change planned, the plan's database is the one that slurmdbd has. */
static void compare_daemons(struct plan_report *report, const struct site *cluster)
{
	struct error err;
	struct site *in_force = controller_load_assocs(&(struct scope){.all_users = true}, &err);
	const struct stale stale = in_force ? stale_find(report->plan->after, in_force, NULL, NULL)
	                                    : (struct stale){0};

	report->is_out_of_step = stale.count > 0;
	if (stale.count)
		names_add_line(&report->warnings, "%s, unless steward apply repairs it.",
		               stale_describe(&stale, &cluster->config).text);
	site_destroy(in_force);
}

static struct plan *preview(const struct admin_context *context,
                            const struct reconcile_options *options, struct error *err)
{
	const struct saved_site *saved = context->saved;

	if (saved)
		return reconcile_plan((struct plan_input){context->view, saved->database,
		                                          saved->cluster, .owned = saved->owned},
		                      options);
	return access_ask_name_service(context->writer, options->plan.adopt, err)
	               ? reconcile_preview(context->writer, options, err)
	               : NULL;
}

bool plan_report_create(struct plan_report *report, const struct admin_context *context,
                        const struct plan_request *request)
{
	struct error err;
	const struct saved_site *saved = context->saved;
	struct plan *plan = preview(context, &request->options, &err);

	*report = (struct plan_report){.view = context->view, .plan = plan};
	if (!plan) {
		verb_failed("%s", err.text);
		return false;
	}
	report->changes = group_changes(&plan->changes);
	report->kept = group_changes(&plan->kept);
	report->adopted = group_changes(&plan->adopted);
	if (request->all)
		report->by_hand =
			plan_list_unmentioned(plan, saved ? saved->owned : context->writer->owned);
	report->unmentioned = group_changes(&report->by_hand);
	for (size_t i = 0; i < plan->changes.count; i++)
		report->adds_qos |= plan->changes.items[i].kind == CHANGE_ADD &&
		                    plan->changes.items[i].holder.qos &&
		                    change_has_record(&plan->changes.items[i]);
	gather_access(report, context, request->all);
	gather_warnings(report, context, request->all);
	if (saved)
		return true;
	if (request->compares ? plan->changes.count > 0 : plan_tightens_limits(plan))
		find_affected_jobs(report);
	if (!request->compares)
		report->released.count = 0; /* only plan, not apply, reads the queue for those */
	if (request->compares && !plan->changes.count)
		compare_daemons(report, context->cluster);
	return true;
}

static void clear_groups(struct change_groups *groups)
{
	free(groups->sorted);
	free(groups->items);
}

void plan_report_clear(struct plan_report *report)
{
	clear_groups(&report->changes);
	clear_groups(&report->kept);
	clear_groups(&report->adopted);
	clear_groups(&report->unmentioned);
	free(report->by_hand.items);
	standings_clear(&report->standings);
	names_clear(&report->access_notes);
	names_clear(&report->warnings);
	names_clear(&report->conf_lines);
	names_clear(&report->exceptions);
	free(report->stranded.items);
	free(report->released.items);
	plan_destroy(report->plan);
	*report = (struct plan_report){0};
}
