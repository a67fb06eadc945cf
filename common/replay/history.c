#include "common/replay/history.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/text.h"

struct history *history_create(const char *cluster, time_t since, time_t until)
{
	struct history *history = must_alloc(1, sizeof(*history));

	history->since = since;
	history->until = until;
	history->interned = site_create(cluster);
	return history;
}

void history_destroy(struct history *history)
{
	if (!history)
		return;
	free(history->runs);
	free(history->classes);
	free(history->sizes);
	site_destroy(history->interned);
	map_clear(&history->class_indexes, NULL);
	map_clear(&history->size_indexes, NULL);
	map_clear(&history->first_submit_times, NULL);
	free(history);
}

/* The maps of indexes hold each index plus 1, so that a new entry's 0 stands for none. */
static uint32_t class_of(struct history *history, const struct job_run *run)
{
	struct site *interned = history->interned;
	const struct job_class class = {
		site_intern(interned, run->user), site_intern(interned, run->account),
		site_intern(interned, run->partitions), site_intern(interned, run->qos)};
	const struct label key =
		label_of("%p%p%p%p", (const void *)class.user, (const void *)class.account,
	                 (const void *)class.partitions, (const void *)class.qos);

	struct map_entry *entry = map_add(&history->class_indexes, key.text);

	if (!entry->number) {
		*ARRAY_ADD(history->classes, history->class_count) = class;
		entry->number = history->class_count;
	}
	return (uint32_t)entry->number - 1;
}

static uint32_t size_of(struct history *history, const struct job_run *run)
{
	const struct tres_set *tres = site_intern_set(
		history->interned, run->start_time ? run->allocated : run->requested);
	const struct label key = label_of("%p %" PRIx32 " %" PRIx32, (const void *)tres,
	                                  run->time_limit, run->task_count);

	struct map_entry *entry = map_add(&history->size_indexes, key.text);

	if (!entry->number) {
		*ARRAY_ADD(history->sizes, history->size_count) = (struct job_size){
			tres, tres_set_used(tres, TRES_ID_CPU), run->time_limit, run->task_count};
		entry->number = history->size_count;
	}
	return (uint32_t)entry->number - 1;
}

static void add_run(struct history *history, const struct job_run *run)
{
	const time_t end = run->end_time ? MIN(run->end_time, history->until) : history->until;
	const time_t start = run->start_time < history->until ? MIN(run->start_time, end) : 0;
	const time_t submit = MIN(run->submit_time, start ? start : end);
	const uint32_t size = size_of(history, run);

	*ARRAY_ADD(history->runs, history->run_count) = (struct past_run){
		(uint32_t)submit, (uint32_t)start,        (uint32_t)end, run->job_id,
		run->array_id,    class_of(history, run), size};
	if (start)
		history->cpu_seconds +=
			history->sizes[size].cpus * (uint64_t)(end - MAX(start, history->since));
	/* A purge leaves the jobs that have not ended, so those count only until one that has. */
	if (run->end_time && !history->has_ended_run)
		history->first_submit_time = 0;
	history->has_ended_run |= run->end_time != 0;
	if (!history->first_submit_time || submit < history->first_submit_time)
		history->first_submit_time = submit;
	if (run->is_continued) {
		size_t *first = &map_add(&history->first_submit_times,
		                         label_of("%" PRIu32, run->job_id).text)
		                         ->number;

		*first = *first ? MIN(*first, (size_t)submit) : (size_t)submit;
	} else {
		history->job_count += run->task_count;
	}
}

uint32_t past_run_submitted_id(const struct past_run *run)
{
	return run->array_id ? run->array_id : run->job_id;
}

static int latest_end_first(const void *left, const void *right)
{
	const struct past_run *a = left, *b = right;

	if (a->end_time != b->end_time)
		return COMPARE(b->end_time, a->end_time);
	return COMPARE(b->submit_time, a->submit_time);
}

void history_add(struct history *history, struct job_runs runs)
{
	const size_t first = history->run_count;

	for (size_t i = 0; i < runs.count; i++)
		if (runs.items[i].submit_time < history->until)
			add_run(history, &runs.items[i]);
	if (history->run_count > first)
		array_sort(history->runs + first, history->run_count - first,
		           sizeof(*history->runs), latest_end_first);
}

bool history_is_first_run(const struct history *history, const struct past_run *run)
{
	const struct map_entry *first =
		map_find(&history->first_submit_times, label_of("%" PRIu32, run->job_id).text);

	return !first || first->number == run->submit_time;
}

/* The next event of each run that a walk is in the middle of: a binary heap, the latest on top. */
struct event_heap {
	struct run_event *items;
	size_t count;
};

static bool is_later(const struct run_event *a, const struct run_event *b)
{
	if (a->time != b->time)
		return a->time > b->time;
	return past_run_submitted_id(a->run) > past_run_submitted_id(b->run);
}

static void heap_push(struct event_heap *heap, struct run_event event)
{
	size_t at = heap->count;

	(void)ARRAY_ADD(heap->items, heap->count);
	for (; at && is_later(&event, &heap->items[(at - 1) / 2]); at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = event;
}

static struct run_event heap_pop(struct event_heap *heap)
{
	const struct run_event top = heap->items[0], last = heap->items[--heap->count];
	size_t at = 0;

	for (size_t child = 1; child < heap->count; child = 2 * at + 1) {
		if (child + 1 < heap->count &&
		    is_later(&heap->items[child + 1], &heap->items[child]))
			child++;
		if (!is_later(&heap->items[child], &last))
			break;
		heap->items[at] = heap->items[child];
		at = child;
	}
	heap->items[at] = last;
	return top;
}

void history_walk(const struct history *history, event_visitor *visit, void *context)
{
	struct event_heap heap = {0};
	size_t next = 0;

	while (next < history->run_count || heap.count) {
		const bool takes_end =
			next < history->run_count &&
			(!heap.count || history->runs[next].end_time > heap.items[0].time);
		struct run_event event =
			takes_end ? (struct run_event){&history->runs[next], RUN_ENDS,
		                                       history->runs[next].end_time}
				  : heap_pop(&heap);
		const struct past_run *run = event.run;

		next += takes_end;
		if (event.moment == RUN_ENDS && run->start_time)
			heap_push(&heap, (struct run_event){run, RUN_STARTS, run->start_time});
		else if (event.moment != RUN_IS_SUBMITTED)
			heap_push(&heap,
			          (struct run_event){run, RUN_IS_SUBMITTED, run->submit_time});
		event.time = MAX(event.time, history->since);
		visit(context, &event);
	}
	free(heap.items);
}

struct stretch counter_step(struct counter *counter, const struct history *history,
                            const struct run_event *event, uint64_t amount, bool counts_waiting)
{
	const bool has_run = event->run->start_time;
	const uint64_t cpus = amount && has_run ? history->sizes[event->run->size].cpus : 0;
	struct stretch stretch = {0};

	if (counter->time > event->time)
		stretch = (struct stretch){counter->in_use, counter->cpus,
		                           (uint64_t)(counter->time - event->time)};
	counter->time = event->time;
	/* Backwards, a run comes into the count at its end. */
	if (event->moment == RUN_ENDS) {
		counter->in_use += has_run || counts_waiting ? amount : 0;
		counter->cpus += cpus;
	} else if (event->moment == RUN_STARTS) {
		counter->in_use -= counts_waiting ? 0 : amount;
		counter->cpus -= cpus;
	} else if (counts_waiting) {
		counter->in_use -= amount;
	}
	return stretch;
}
