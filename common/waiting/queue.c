#include "common/waiting/queue.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/waiting/limit_wording.h"

static int by_priority(const void *left, const void *right)
{
	const struct job *a = ((const struct queued_job *)left)->job;
	const struct job *b = ((const struct queued_job *)right)->job;

	return a->priority != b->priority ? COMPARE(b->priority, a->priority)
	                                  : COMPARE(a->id, b->id);
}

struct queue queue_of(const struct site *site, const struct jobs *jobs)
{
	const struct site_assoc **assocs = jobs_find_assocs(jobs, site);
	struct queue queue = {0};

	for (size_t i = 0; i < jobs->count; i++)
		if (assocs[i] && jobs->items[i].phase == JOB_PHASE_PENDING)
			*ARRAY_ADD(queue.items, queue.count) =
				(struct queued_job){site, &jobs->items[i], assocs[i]};
	free(assocs);
	array_sort(queue.items, queue.count, sizeof(*queue.items), by_priority);
	return queue;
}

/* Finding a job's limits takes long, and a long queue is mostly runs of like jobs under one
 * association, so it is done once for each run. Gives each job's run, numbered from 0 in the order
 * in which they begin. The caller frees the array. */
static size_t *find_runs(const struct queue *queue)
{
	if (!queue->count)
		return NULL;

	const struct site *site = queue->items[0].site;
	const struct queued_job **last_of_assoc = must_alloc(site->assoc_count, sizeof(void *));
	size_t *run_of = must_alloc(queue->count, sizeof(*run_of)), run_count = 0;

	for (size_t i = 0; i < queue->count; i++) {
		const struct queued_job *queued = &queue->items[i];
		const struct queued_job **last = &last_of_assoc[queued->assoc - site->assocs];

		if (*last && job_waits_alike((*last)->job, queued->job))
			run_of[i] = run_of[*last - queue->items];
		else
			run_of[i] = run_count++;
		*last = queued;
	}
	free(last_of_assoc);
	return run_of;
}

static bool is_too_large(const struct job_limit *limit)
{
	return !field_counting(limit->field)->is_timed && job_limit_strands(limit);
}

/* Limits on time do not hold for a job whose time an operator set, which only Slurm's own reason
 * shows. */
static bool is_stranded(const struct queued_job *queued, struct limit_sources *sources,
                        struct job_limit *limit)
{
	struct job_limit any;
	const bool never_fits = job_limit_everywhere(queued, is_too_large, limit) ||
	                        (job_limit_applied(queued, limit) && job_limit_strands(limit) &&
	                         job_limit_everywhere(queued, job_limit_is_never_met, &any));

	return never_fits && !site_assoc_is_blocked(queued->site, queued->assoc) &&
	       !limit_lifts_on(sources, queued, limit);
}

struct strandings queue_find_stranded(const struct queue *queue, struct limit_sources *sources)
{
	struct strandings found = {0};
	size_t *run_of = find_runs(queue), run_count = 0;
	/* For each run, the index plus 1 of its first job in found; 0 if it can start. */
	size_t *first = must_alloc(queue->count, sizeof(*first));

	for (size_t i = 0; i < queue->count; i++) {
		struct stranding job = {.queued = &queue->items[i]};
		const size_t run = run_of[i];

		if (run == run_count) {
			run_count++;
			if (is_stranded(job.queued, sources, &job.limit))
				first[run] = found.count + 1;
		} else if (first[run]) {
			job.limit = found.items[first[run] - 1].limit;
		}
		if (first[run])
			*ARRAY_ADD(found.items, found.count) = job;
	}
	free(first);
	free(run_of);
	return found;
}

/* Gives the row's index. rows maps each key to that index plus 1. */
static size_t row_for(struct held *held, struct map *rows, const struct queued_job *queued,
                      const struct job_limit *limit)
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
	return entry->number - 1;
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
	struct {
		size_t row; /* SIZE_MAX if no limit holds the run */
		struct job_limit limit;
	} *runs = must_alloc(queue->count, sizeof(*runs));
	size_t *run_of = find_runs(queue), run_count = 0;

	for (size_t i = 0; i < queue->count; i++) {
		const struct queued_job *queued = &queue->items[i];
		const size_t run = run_of[i];

		if (run == run_count) {
			run_count++;
			runs[run].row = SIZE_MAX;
			if ((!viewer || viewer_sees_job(viewer, queued->job)) &&
			    job_limit_holding(queued, &runs[run].limit))
				runs[run].row = row_for(&held, &rows, queued, &runs[run].limit);
		}
		if (runs[run].row < held.count)
			add_job(&held.items[runs[run].row], queued->job, &runs[run].limit);
	}
	free(run_of);
	free(runs);
	map_clear(&rows, NULL);
	array_sort(held.items, held.count, sizeof(*held.items), by_pool_and_wait);
	return held;
}
