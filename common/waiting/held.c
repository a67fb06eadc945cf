#include "common/waiting/held.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/waiting/limit_wording.h"

/* rows maps each key to its row's index plus 1. */
static struct held_row *row_for(struct held *held, struct map *rows,
                                const struct queued_job *queued, const struct job_limit *limit)
{
	const struct label pool = limit_pool(queued->site, limit->partition);
	char *key = must_format("%s %u %s", pool.text, queued->job->uid,
	                        limit_full_name(queued->site, limit).text);
	struct map_entry *entry = map_add(rows, key);

	free(key);
	if (!entry->number) {
		*ARRAY_ADD(held->items, held->count) = (struct held_row){
			.pool = pool, .user = queued->assoc->user, .limit = *limit};
		entry->number = held->count;
	}
	return &held->items[entry->number - 1];
}

static void add_job(struct held_row *row, const struct job *job, const struct job_limit *limit)
{
	const time_t since = job->eligible_time ? job->eligible_time : job->submit_time;
	uint64_t needed;

	row->jobs += job->task_count;
	row->cpus += job->task_count * tres_set_used(job->requested, TRES_ID_CPU);
	row->too_large += job_limit_is_never_met(limit) ? job->task_count : 0;
	if (__builtin_mul_overflow(limit->need, job->task_count, &needed) ||
	    __builtin_add_overflow(row->queued, needed, &row->queued))
		row->queued = AMOUNT_UNSET;
	if (!row->oldest || since < row->since) {
		row->oldest = job;
		row->since = since;
	}
}

static int by_pool_and_wait(const void *left, const void *right)
{
	const struct held_row *a = left, *b = right;
	int order = strcmp(a->pool.text, b->pool.text);

	order = order ? order : COMPARE(a->since, b->since);
	return order ? order : COMPARE(a->oldest->id, b->oldest->id);
}

struct held held_of(const struct queue *queue, const struct viewer *viewer)
{
	struct held held = {0};
	struct map rows = {0};
	struct job_limit limit;

	for (size_t i = 0; i < queue->count; i++) {
		const struct queued_job *queued = &queue->items[i];

		if ((!viewer || viewer_sees_job(viewer, queued->job)) &&
		    job_limit_holding(queued, &limit))
			add_job(row_for(&held, &rows, queued, &limit), queued->job, &limit);
	}
	map_clear(&rows, NULL);
	array_sort(held.items, held.count, sizeof(*held.items), by_pool_and_wait);
	return held;
}
