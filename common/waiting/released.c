#include "common/waiting/released.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/caps/cap_qos.h"
#include "common/site/in_force.h"
#include "common/site/qos.h"
#include "common/waiting/limit_wording.h"
#include "common/waiting/queue.h"

/* A job that exceeds a limit now. */
struct candidate {
	struct queued_job queued;
	const struct site_partition *partition;
	struct label limit;
};

static void take_rows(struct site *site, struct site *after)
{
	struct site_assoc *in_force = site_rows_in_force(after);

	for (struct site_assoc *row = site->assocs; row < site->assocs + site->assoc_count; row++) {
		const struct site_assoc *planned =
			holder_find(after, (struct holder){.assoc = row}).assoc;
		const struct site_assoc before = *row;

		if (!planned)
			continue;
		*row = in_force[planned - after->assocs];
		row->id = before.id;
		row->uid = before.uid;
	}
	free(in_force);
}

/* Use is kept by a QOS's id, and a new one has none yet. */
static void take_qos(struct site *site, const struct site_qos *planned)
{
	const struct site_qos *old = site_find_qos(site, planned->name);
	const uint32_t id = old ? old->id : UINT32_MAX - (uint32_t)site->qos_count;

	/* slurmctld has such a QOS's amounts, and slurmdbd only their percentages. */
	if (qos_is_relative(planned))
		return;

	struct site_qos *qos =
		old ? &site->qos[old - site->qos] : ARRAY_ADD(site->qos, site->qos_count);

	*qos = *planned;
	qos->id = id;
}

void site_take_plan(struct site *site, const struct plan *plan)
{
	take_rows(site, plan->after);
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
	size_t count;
	const struct site_assoc *rows = site_user_assocs(site, queued->assoc->user, &count);

	for (size_t i = 0; !qos && i < site->qos_count; i++)
		if (text_list_has(queued->job->qos, site->qos[i].name))
			qos = &site->qos[i];
	if (qos && qos->original)
		qos = totals_find_qos(totals, qos->original);
	if (!qos)
		return NULL;

	const struct site_qos *copy = cap_qos_in_effect(
		totals, totals_of_user(totals, rows, count), (size_t)(queued->assoc - rows), qos,
		totals_pool_at(totals, (size_t)(partition - site->partitions)));

	return copy ? copy : qos;
}

/* What the jobs that were released before this one take of a limit. */
static size_t *taken_of(struct map *taken, const struct site *site, const struct job_limit *limit)
{
	char *key = must_format("%s %s %u", limit_name(limit).text, limit_holder(site, limit).text,
	                        limit->counter.is_per_user ? limit->counter.uid : 0);
	struct map_entry *entry = map_add(taken, key);

	free(key);
	return &entry->number;
}

/* How many of the job's tasks fit. They then count against the limits. */
static uint32_t admit(const struct candidate *candidate, const struct site_qos *qos,
                      struct map *taken)
{
	const struct site *site = candidate->queued.site;
	const struct job_limits limits =
		job_limits_list(&candidate->queued, candidate->partition, qos);
	uint64_t tasks = candidate->queued.job->task_count;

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

static struct candidate *list_candidates(const struct site *site, const struct jobs *jobs,
                                         size_t *count)
{
	const struct queue queue = queue_of(site, jobs);
	struct candidate *candidates = NULL;
	struct job_limit limit;

	for (size_t i = 0; i < queue.count; i++) {
		if (!job_limit_holding(&queue.items[i], &limit) || !job_limit_is_exceeded(&limit))
			continue;

		struct candidate *candidate = ARRAY_ADD(candidates, *count);

		*candidate =
			(struct candidate){queue.items[i], limit.partition, limit_name(&limit)};
		text_append(candidate->limit.text, sizeof(candidate->limit.text), " of %s",
		            limit_holder(site, &limit).text);
	}
	free(queue.items);
	return candidates;
}

struct released released_by_plan(const struct plan *plan, const struct view *view,
                                 struct site *site, const struct jobs *jobs)
{
	struct released released = {0};
	struct map taken = {0};
	size_t count = 0;
	struct candidate *candidates = list_candidates(site, jobs, &count);

	site_take_plan(site, plan);

	struct totals *totals = totals_create(view, site, site, totals_hook_is_loaded(site));

	for (size_t i = 0; i < count; i++) {
		const struct candidate *candidate = &candidates[i];
		const struct job *job = candidate->queued.job;
		const struct holder owner =
			holder_find(plan->after, (struct holder){.assoc = candidate->queued.assoc});
		const uint32_t tasks = admit(
			candidate, qos_after_plan(totals, &candidate->queued, candidate->partition),
			&taken);

		if (tasks && owner.assoc)
			*ARRAY_ADD(released.items, released.count) = (struct released_job){
				job->id, tasks, job->task_count > 1, owner, candidate->limit};
	}
	totals_destroy(totals);
	map_clear(&taken, NULL);
	free(candidates);
	return released;
}
