#include "common/caps/lowering.h"

#include <stdlib.h>

#include "common/base/text.h"
#include "common/site/qos.h"

/* How much older jobs may use, so that a full copy on top stays within the partitions' value.
 * AMOUNT_UNSET if the copy lowers no such count. */
static uint64_t room_beside(const struct totals *totals, const struct exception *exception,
                            size_t index)
{
	const struct measure *measure = &totals->measures[index];
	const struct setting *value = &exception->values[index];
	const uint64_t usual = measure_per_user(measure, totals_pool_qos(totals, exception->pool));

	if (!value->origin || !field_counting(measure->per_user)->is_total ||
	    usual == AMOUNT_UNSET || value->number >= usual || !value->number)
		return AMOUNT_UNSET;
	return usual - value->number;
}

bool lowering_may_wait(const struct totals *totals, const struct exception *exception)
{
	for (size_t i = 0; i < totals->all_count; i++)
		if (room_beside(totals, exception, i) != AMOUNT_UNSET)
			return !qos_is_over_partition(exception->original);
	return false;
}

/* A waiting job counts too: it can start at any moment until it has been moved. */
static bool is_older(const struct totals *totals, const struct exception *exception,
                     const struct job *job)
{
	if (job->phase == JOB_PHASE_ENDED || text_list_has(job->qos, exception->qos.name))
		return false;
	for (size_t i = 0; i < totals->cluster->partition_count; i++)
		if (exception->partitions[i] &&
		    text_list_has(job->partitions, totals->cluster->partitions[i].name))
			return true;
	return false;
}

/* A job that cannot start, or that waits in another of the user's copies, would otherwise keep the
 * line from holding for as long as the user keeps it there. */
static bool is_harmless(const struct totals *totals, const struct site_assoc *assoc,
                        const struct exceptions *all, const struct job *job)
{
	if (job->phase != JOB_PHASE_PENDING)
		return false;
	for (size_t i = 0; i < all->count; i++)
		if (text_list_has(job->qos, all->items[i].qos.name))
			return true;
	return site_assoc_is_blocked(totals->site, assoc);
}

/* Sums what each user, or each account, has outside a copy. */
static void add_job(struct totals *totals, const struct site_assoc *assoc, const struct job *job,
                    struct map *sums, struct map *waiting)
{
	size_t at;
	struct user_totals *user = totals_of_assoc(totals, assoc, &at);
	const struct exceptions *all = exceptions_of_user(totals, user);

	if (!all->count || is_harmless(totals, assoc, all, job))
		return;
	for (const struct exception *exception = all->items; exception < all->items + all->count;
	     exception++) {
		if (exception->assoc != at || !is_older(totals, exception, job))
			continue;
		for (size_t i = 0; i < totals->all_count; i++) {
			const struct measure *measure = &totals->measures[i];
			const bool is_per_user = fields[measure->per_user].on_qos == QOS_PER_USER;
			struct map_entry *sum =
				map_add_format(sums, "%s %zu %s", exception->qos.name, i,
			                       is_per_user ? assoc->user : assoc->account);

			sum->number += measure_of_job(measure, job);
			if (sum->number > room_beside(totals, exception, i))
				map_add(waiting, exception->qos.name);
		}
	}
}

void lowering_find_waiting(struct totals *totals, const struct jobs *jobs, struct map *waiting)
{
	const struct site_assoc **assocs = jobs_find_assocs(jobs, totals->site);
	struct map sums = {0};

	for (size_t i = 0; i < jobs->count; i++)
		if (assocs[i])
			add_job(totals, assocs[i], &jobs->items[i], &sums, waiting);
	map_clear(&sums, NULL);
	free(assocs);
}
