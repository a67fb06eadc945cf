/* Each waiting job is held against its limits twice: on the site as slurmctld has it, and once more
 * after that site has been given the plan's values. */
#include "common/waiting/plan_effects.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/site/account_tree.h"
#include "common/site/qos.h"
#include "common/waiting/limit_wording.h"
#include "common/waiting/queue.h"

/* How a waiting job stands before the plan. */
struct standing_before {
	const struct site_partition *held_on; /* NULL unless it exceeds a limit */
	struct label held_by;
	bool is_stranded;
};

static void take_assocs(struct site *site, struct site *after)
{
	struct site_assoc *in_force = site_assocs_in_force(after);

	for (struct site_assoc *assoc = site->assocs; assoc < site->assocs + site->assoc_count;
	     assoc++) {
		const struct site_assoc *planned =
			holder_find(after, (struct holder){.assoc = assoc}).assoc;
		const struct site_assoc before = *assoc;

		if (!planned)
			continue;
		*assoc = in_force[planned - after->assocs];
		assoc->id = before.id;
		assoc->uid = before.uid;
	}
	free(in_force);
}

/* Usage is looked up by a QOS's id, so a QOS that is yet to be made gets an unused id. */
static void take_qos(struct site *site, const struct site_qos *planned)
{
	const struct site_qos *old = site_find_qos(site, planned->name);
	const uint32_t id = old ? old->id : UINT32_MAX - (uint32_t)site->qos_count;

	/* For a Relative QOS, slurmctld has amounts, and the plan only percentages. */
	if (qos_is_relative(planned))
		return;

	struct site_qos *qos =
		old ? &site->qos[old - site->qos] : ARRAY_ADD(site->qos, site->qos_count);

	*qos = *planned;
	qos->id = id;
}

void site_take_plan(struct site *site, const struct plan *plan)
{
	take_assocs(site, plan->after);
	for (size_t i = 0; i < plan->after->qos_count; i++)
		take_qos(site, &plan->after->qos[i]);
	for (size_t i = 0; i < plan->changes.count; i++)
		if (plan->changes.items[i].kind == CHANGE_ADD && plan->changes.items[i].holder.qos)
			take_qos(site, plan->changes.items[i].holder.qos);
	qos_relate(site);
}

const struct site_qos *qos_after_plan(struct totals *totals, const struct queued_job *queued,
                                      const struct site_partition *partition)
{
	const struct site *site = queued->site;
	const struct site_qos *qos = NULL;
	size_t at;
	struct user_totals *user = totals_of_assoc(totals, queued->assoc, &at);

	for (size_t i = 0; !qos && i < site->qos_count; i++)
		if (text_list_has(queued->job->qos, site->qos[i].name))
			qos = &site->qos[i];
	/* No job is moved out of a copy that its association lists. */
	if (!qos || text_list_has(queued->assoc->exception_qos, qos->name))
		return qos;
	if (qos->original)
		qos = totals_find_qos(totals, qos->original);
	return exception_qos_on(totals, user, at, qos, (size_t)(partition - site->partitions));
}

bool job_limit_once_placed(struct totals *totals, const struct queued_job *queued,
                           bool (*test)(const struct job_limit *), struct job_limit *found)
{
	const struct site *site = queued->site;
	const bool has_one_qos = queued->job->qos && !strchr(queued->job->qos, ',');
	const struct site_qos *qos = NULL;
	struct job placed = *queued->job;

	/* A job has one QOS on all its partitions: a copy, if one of them asks for that. */
	for (size_t i = 0; has_one_qos && i < site->partition_count && !(qos && qos->original); i++)
		if (text_list_has(placed.partitions, site->partitions[i].name))
			qos = qos_after_plan(totals, queued, &site->partitions[i]);
	if (qos)
		placed.qos = qos->name;
	return job_limit_everywhere(&(struct queued_job){site, &placed, queued->assoc}, test,
	                            found);
}

/* What the jobs that were released before this one take of a limit. */
static size_t *taken_of(struct map *taken, const struct site *site, const struct job_limit *limit)
{
	struct map_entry *entry =
		map_add_format(taken, "%s %u", limit_full_name(site, limit).text,
	                       limit->counter.is_per_user ? limit->counter.uid : 0);

	return &entry->number;
}

/* How many of the job's tasks fit. They then count against the limits. */
static uint32_t admit(const struct queued_job *queued, const struct site_partition *partition,
                      const struct site_qos *qos, struct map *taken)
{
	const struct site *site = queued->site;
	const struct job_limits limits = job_limits_list(queued, partition, qos);
	uint64_t tasks = queued->job->task_count;

	for (struct job_limit *limit = limits.items; limit < limits.items + limits.count; limit++) {
		limit->in_use += *taken_of(taken, site, limit);
		if (job_limit_is_exceeded(limit))
			tasks = 0;
		else if (field_counting(limit->field)->is_total && limit->need)
			tasks = MIN(tasks, job_limit_room(limit) / limit->need);
	}
	for (size_t i = 0; i < limits.count; i++)
		if (field_counting(limits.items[i].field)->is_total)
			*taken_of(taken, site, &limits.items[i]) += tasks * limits.items[i].need;
	free(limits.items);
	return (uint32_t)tasks;
}

/* A job without -t shows as having no end, and Slurm fits its time to a new limit on wall time. */
static bool strands(const struct job_limit *limit)
{
	return job_limit_strands(limit) && (limit->tres || limit->need != AMOUNT_UNSET);
}

static struct standing_before standing_now(const struct queued_job *queued)
{
	struct job_limit limit;
	struct standing_before now = {.is_stranded = job_limit_everywhere(queued, strands, &limit)};

	if (job_limit_holding(queued, &limit) && job_limit_is_exceeded(&limit)) {
		now.held_on = limit.partition;
		now.held_by = limit_full_name(queued->site, &limit);
	}
	return now;
}

bool plan_tightens_limits(const struct plan *plan)
{
	for (size_t i = 0; i < plan->changes.count; i++) {
		const struct change *change = &plan->changes.items[i];
		const struct setting *after = &change->after;

		/* Any change to a QOS may alter which limit Slurm tests, and a value that is
		 * cleared may give way to an inherited one. */
		if (change->holder.qos ||
		    (field_is_limit(after->field) &&
		     (field_is_inherited(after->field) ||
		      field_is_tighter(after->field, after->number, change->before.number))))
			return true;
	}
	return false;
}

void plan_find_affected(const struct plan *plan, const struct view *view, struct site *site,
                        const struct jobs *jobs, struct affected_jobs *released,
                        struct affected_jobs *stranded)
{
	const struct queue queue = queue_of(site, jobs);
	struct standing_before *before = must_alloc(queue.count, sizeof(*before));
	struct map taken = {0};

	balances_mark(plan->budgets, site);
	for (size_t i = 0; i < queue.count; i++)
		before[i] = standing_now(&queue.items[i]);
	site_take_plan(site, plan);
	balances_mark(plan->budgets, site);

	struct totals *totals = totals_create(view, site, site, totals_hook_is_loaded(site));

	for (size_t i = 0; i < queue.count; i++) {
		const struct queued_job *queued = &queue.items[i];
		const struct site_partition *held_on = before[i].held_on;
		struct affected_job job = {
			.id = queued->job->id,
			.is_array = queued->job->task_count > 1,
			.owner = holder_find(plan->after, (struct holder){.assoc = queued->assoc}),
			.limit_name = before[i].held_by};

		if (held_on)
			job.tasks = admit(queued, held_on, qos_after_plan(totals, queued, held_on),
			                  &taken);
		if (!job.owner.assoc)
			continue;
		if (job.tasks) {
			*ARRAY_ADD(released->items, released->count) = job;
		} else if (!before[i].is_stranded && !site_assoc_is_blocked(site, queued->assoc) &&
		           job_limit_once_placed(totals, queued, strands, &job.limit)) {
			job.limit_name = limit_full_name(site, &job.limit);
			job.limit.tres =
				job.limit.tres ? tres_by_id(&plan->after->tres, job.limit.tres->id)
					       : NULL;
			*ARRAY_ADD(stranded->items, stranded->count) = job;
		}
	}
	totals_destroy(totals);
	map_clear(&taken, NULL);
	free(before);
	free(queue.items);
}

bool change_may_end_jobs(const struct change *change)
{
	const enum field field = change->after.field;

	return change->kind == CHANGE_SET && field_counting(field)->ends_jobs &&
	       field_is_tighter(field, change->after.number, change->before.number);
}

/* Whether Slurm would test the running job against this holder's value. */
static bool is_under(const struct site *live, struct holder holder, const struct setting *value,
                     const struct job *job, const struct site_assoc *assoc)
{
	const struct job_holders holders = job_holders_of(
		&(struct queued_job){live, job, assoc}, site_find_partition(live, job->partitions),
		site_find_qos(live, job->qos));
	const struct tested_limit tested =
		limit_tested(&holders, holder.qos ? holder : (struct holder){.assoc = assoc},
	                     value->field, value->tres_id);

	if (tested.by_qos)
		return false;
	if (holder.qos)
		return holder.qos == holders.job_qos || holder.qos == holders.partition_qos;
	if (!assoc || holder.assoc->user)
		return assoc == holder.assoc;
	/* An association that has another value than the account does not inherit the new one. */
	return site_account_within(live, assoc->account, holder.assoc->account) &&
	       (!field_is_inherited(value->field) ||
	        tested.stored == value_read(holder, value->field, value->tres_id).number);
}

struct names change_ends_jobs(const struct change *change, const struct site *live,
                              const struct jobs *jobs)
{
	const struct setting *limit = &change->after;
	const struct holder holder = holder_find(live, change->holder);
	const bool is_budget = field_counting(limit->field)->is_budget;
	struct names ids = {0};
	uint64_t wall = 0;

	if (!holder_exists(holder) || live->config.enforces_safe || !live->config.enforces_limits)
		return ids;

	const struct site_assoc **assocs = jobs_find_assocs(jobs, live);

	for (const struct job *job = jobs->items; job && job < jobs->items + jobs->count; job++) {
		const uint64_t amount =
			limit->tres_id ? tres_set_used(job->allocated, limit->tres_id) : 1;

		if (job->phase != JOB_PHASE_RUNNING || !amount ||
		    !is_under(live, holder, limit, job, assocs[job - jobs->items]))
			continue;
		wall += job->time_limit;
		if (is_budget || job->time_limit > limit->number / amount)
			names_add_line(&ids, "%" PRIu32, job->id);
	}

	const struct usage usage = usage_find(live, (struct usage_key){.holder = holder});
	const uint64_t by_the_end =
		usage_of_field(usage, limit->field, limit->tres_id) +
		(limit->tres_id ? tres_set_used(usage.booked_minutes, limit->tres_id) : wall);

	if (is_budget && by_the_end < limit->number)
		names_clear(&ids);
	free(assocs);
	return ids;
}
