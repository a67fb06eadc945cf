#include "common/replay/peaks.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"

const struct peak_kind_info peak_kinds[PEAK_KINDS] = {
	[PEAK_CPUS] = {"cpu", "CPUs", FIELD_MAX_TRES_PER_USER},
	[PEAK_GPUS] = {"gres/gpu", "GPUs", FIELD_MAX_TRES_PER_USER},
	[PEAK_MEMORY] = {"mem", "memory", FIELD_MAX_TRES_PER_USER},
	[PEAK_RUNNING] = {"running", "running jobs", FIELD_MAX_JOBS_PER_USER},
	[PEAK_QUEUED] = {"queued", "queued jobs", FIELD_MAX_SUBMIT_JOBS_PER_USER},
};

struct user_in_area {
	size_t area;
	struct counter counters[PEAK_KINDS];
	uint64_t peaks[PEAK_KINDS];
};

/* Where the jobs of one class count. One that waits may list several partitions. */
struct class_places {
	struct user_in_area **items;
	size_t count;
};

struct survey {
	const struct history *history;
	struct areas areas;
	struct map users;            /* by area and user, to a struct user_in_area */
	struct class_places *places; /* by class */
};

unsigned power_to_hold(uint64_t value)
{
	return value > 1 ? MIN(64 - (unsigned)__builtin_clzll(value - 1), POWERS_OF_TWO - 1) : 0;
}

static size_t area_index(struct areas *areas, enum area_kind kind, const char *name)
{
	for (size_t i = 0; i < areas->count; i++)
		if (areas->items[i].kind == kind && strcmp(areas->items[i].name, name) == 0)
			return i;
	*ARRAY_ADD(areas->items, areas->count) = (struct area){kind, .name = must_strdup(name)};
	return areas->count - 1;
}

static void add_place(struct survey *survey, size_t class, enum area_kind kind, const char *name)
{
	struct class_places *places = &survey->places[class];
	const size_t area = area_index(&survey->areas, kind, name);
	struct map_entry *entry = map_add_format(&survey->users, "%zu %s", area,
	                                         survey->history->classes[class].user);
	struct user_in_area *user = map_struct(entry, sizeof(*user));

	user->area = area;
	for (size_t i = 0; i < places->count; i++)
		if (places->items[i] == user)
			return;
	*ARRAY_ADD(places->items, places->count) = user;
}

static void find_places(struct survey *survey, size_t class, const struct pools *pools)
{
	const char *rest = survey->history->classes[class].partitions;

	add_place(survey, class, AREA_CLUSTER, survey->history->interned->cluster);
	for (struct label partition; text_next_name(&rest, &partition);) {
		const struct pool *pool = pools_of_partition(pools, partition.text);

		/* A PartitionName line with limits makes a pool, and no PoolName line may name it.
		 */
		if (pool && pool->rules->partitions.text)
			add_place(survey, class, AREA_POOL, pool->name);
		else
			add_place(survey, class, AREA_PARTITION, partition.text);
	}
}

static void count_kind(struct survey *survey, struct user_in_area *user, enum peak_kind kind,
                       const struct run_event *event)
{
	struct area *area = &survey->areas.items[user->area];
	struct peaks *peaks = &area->peaks[kind];
	const struct job_size *size = &survey->history->sizes[event->run->size];
	const bool counts_waiting = kind == PEAK_QUEUED;
	const uint64_t amount = field_is_tres(peak_kinds[kind].field)
	                                ? tres_set_used(size->tres, peaks->tres_id)
	                                : size->task_count;
	const struct stretch stretch =
		counter_step(&user->counters[kind], survey->history, event, amount, counts_waiting);

	/* A job that lasted under a second is in no stretch. */
	if (event->run->start_time || counts_waiting)
		user->peaks[kind] = MAX(user->peaks[kind], amount);
	if (!stretch.in_use)
		return;

	const unsigned power = power_to_hold(stretch.in_use);
	const uint64_t cpu_seconds = stretch.cpus * stretch.seconds;

	user->peaks[kind] = MAX(user->peaks[kind], stretch.in_use);
	peaks->cpu_seconds[power] += (double)cpu_seconds;
	peaks->cpu_seconds_per_unit[power] += (double)cpu_seconds / (double)stretch.in_use;
	if (kind == PEAK_CPUS)
		area->cpu_seconds += cpu_seconds;
}

static void count_event(void *context, const struct run_event *event)
{
	struct survey *survey = context;
	const struct class_places *places = &survey->places[event->run->class];

	for (size_t i = 0; i < places->count; i++)
		for (enum peak_kind kind = 0; kind < PEAK_KINDS; kind++)
			count_kind(survey, places->items[i], kind, event);
}

static int by_kind_and_name(const void *left, const void *right)
{
	const struct area *a = left, *b = right;

	if ((a->kind == AREA_CLUSTER) != (b->kind == AREA_CLUSTER))
		return a->kind == AREA_CLUSTER ? -1 : 1;
	return strcmp(a->name, b->name);
}

static void gather_peaks(struct survey *survey, enum peak_kind kind)
{
	for (const struct map_entry *entry = NULL; (entry = map_next(&survey->users, entry));) {
		const struct user_in_area *user = entry->pointer;
		struct peaks *peaks = &survey->areas.items[user->area].peaks[kind];

		if (user->peaks[kind])
			*ARRAY_ADD(peaks->of_users, peaks->user_count) = user->peaks[kind];
	}
	for (size_t i = 0; i < survey->areas.count; i++) {
		struct peaks *peaks = &survey->areas.items[i].peaks[kind];

		array_sort(peaks->of_users, peaks->user_count, sizeof(uint64_t), compare_uint64);
	}
}

struct areas areas_measure(const struct history *history, const struct pools *pools,
                           const struct tres_table *tres)
{
	struct survey survey = {history,
	                        .places = must_alloc(history->class_count, sizeof(*survey.places))};

	for (size_t i = 0; i < history->class_count; i++)
		find_places(&survey, i, pools);
	for (enum peak_kind kind = 0; kind < PEAK_KINDS; kind++) {
		const struct tres_kind *tracked = tres_by_name(tres, peak_kinds[kind].name);

		for (size_t i = 0; tracked && i < survey.areas.count; i++)
			survey.areas.items[i].peaks[kind].tres_id = tracked->id;
	}
	history_walk(history, count_event, &survey);
	for (enum peak_kind kind = 0; kind < PEAK_KINDS; kind++)
		gather_peaks(&survey, kind);
	array_sort(survey.areas.items, survey.areas.count, sizeof(struct area), by_kind_and_name);

	for (size_t i = 0; i < history->class_count; i++)
		free(survey.places[i].items);
	free(survey.places);
	map_clear(&survey.users, free);
	return survey.areas;
}

void areas_clear(struct areas *areas)
{
	for (size_t i = 0; i < areas->count; i++) {
		free(areas->items[i].name);
		for (enum peak_kind kind = 0; kind < PEAK_KINDS; kind++)
			free(areas->items[i].peaks[kind].of_users);
	}
	free(areas->items);
	*areas = (struct areas){0};
}

uint64_t peaks_percentile(const struct peaks *peaks, double percent)
{
	const double users = (double)peaks->user_count;
	size_t rank = 1;

	while (rank < peaks->user_count && 100 * (double)rank / users < percent)
		rank++;
	return peaks->of_users[rank - 1];
}

size_t peaks_users_above(const struct peaks *peaks, uint64_t value)
{
	size_t count = 0;

	while (count < peaks->user_count && peaks->of_users[peaks->user_count - 1 - count] > value)
		count++;
	return count;
}

double peaks_cpu_seconds_above(const struct peaks *peaks, unsigned power)
{
	const double limit = (double)(UINT64_C(1) << power);
	double above = 0;

	for (unsigned i = power + 1; i < POWERS_OF_TWO; i++)
		above += peaks->cpu_seconds[i] - limit * peaks->cpu_seconds_per_unit[i];
	return above;
}
