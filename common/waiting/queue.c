#include "common/waiting/queue.h"

#include <stdlib.h>

#include "common/base/text.h"

static int by_assoc_id(const void *left, const void *right)
{
	return COMPARE((*(const struct site_assoc *const *)left)->id,
	               (*(const struct site_assoc *const *)right)->id);
}

static int by_priority(const void *left, const void *right)
{
	const struct job *a = ((const struct queued_job *)left)->job;
	const struct job *b = ((const struct queued_job *)right)->job;

	return a->priority != b->priority ? COMPARE(b->priority, a->priority)
	                                  : COMPARE(a->id, b->id);
}

struct queue queue_of(const struct site *site, const struct jobs *jobs)
{
	const size_t count = site->assoc_count - site->account_count;
	const struct site_assoc **rows = must_alloc(count, sizeof(void *));
	struct queue queue = {0};

	for (size_t i = 0; i < count; i++)
		rows[i] = &site->assocs[site->account_count + i];
	array_sort(rows, count, sizeof(void *), by_assoc_id);
	for (size_t i = 0; i < jobs->count; i++) {
		const struct job *job = &jobs->items[i];
		const struct site_assoc key = {.id = job->assoc_id}, *sought = &key;
		const struct site_assoc **row =
			bsearch(&sought, rows, count, sizeof(void *), by_assoc_id);

		if (row && job->phase == JOB_PHASE_PENDING)
			*ARRAY_ADD(queue.items, queue.count) = (struct queued_job){site, job, *row};
	}
	free(rows);
	array_sort(queue.items, queue.count, sizeof(*queue.items), by_priority);
	return queue;
}

static bool is_too_large(const struct job_limit *limit)
{
	return fields[limit->field].type == TYPE_TRES && job_limit_is_never_met(limit);
}

/* Limits on time do not hold for a job whose time an operator set, which only Slurm's own reason
 * shows. */
bool queued_job_is_stranded(const struct queued_job *queued, struct limit_sources *sources,
                            struct job_limit *limit)
{
	struct job_limit any;
	const bool never_fits = job_limit_everywhere(queued, is_too_large, limit) ||
	                        (job_limit_applied(queued, limit) && job_limit_strands(limit) &&
	                         job_limit_everywhere(queued, job_limit_is_never_met, &any));

	return never_fits && !site_assoc_is_blocked(queued->site, queued->assoc) &&
	       !limit_lifts_on(sources, queued, limit);
}
