/* Take a cap of 32 CPUs in a pool, and a line that gives ada 64 there. For each class of jobs,
 * common/limits names the counters that Slurm would test:
 *
 *   bob, any account   the pool's QOS, for bob       against 32
 *   ada, any account   her exception QOS, for ada    against 64
 *
 * One walk through the history then moves all counters. While bob's stands at 40, he is above, and
 * so are 8 of his 40 CPUs. */
#include "common/replay/above.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/replay/counting.h"
#include "common/replay/planned_site.h"
#include "common/waiting/limit_source.h"
#include "common/waiting/plan_effects.h"

struct replay {
	const struct history *history;
	const struct site *site;
	struct totals *totals;
	struct limit_sources *sources;
	struct replayed_limits limits;
	struct map by_origin; /* to each struct replayed_limit */
	struct held_class *classes;
};

static struct replayed_limit *limit_of_origin(const struct replay *replay,
                                              const struct origin *origin)
{
	const struct map_entry *entry =
		map_find(&replay->by_origin, label_of("%p", (const void *)origin).text);

	return entry ? entry->pointer : NULL;
}

static const char *caveat_of(const struct limit_rule *rule)
{
	if (field_counting(rule->field)->is_budget)
		return "not replayed: Slurm's count decays, and slurmdbd does not have it";
	if (field_counts(rule->field) == COUNTS_ACCRUING_JOBS)
		return "not replayed: it stops no job";
	if (counts_shared_nodes(rule->field, rule->tres))
		return "held against each job alone, since jobs may have shared nodes";
	return NULL;
}

static void list_rules(struct replayed_limits *limits, const struct limit_rule *rules, size_t count,
                       bool of_qos)
{
	for (const struct limit_rule *rule = rules; count--; rule++)
		if (field_is_limit(rule->field) && rule->kind != QUANTITY_UNLIMITED)
			*ARRAY_ADD(limits->items, limits->count) = (struct replayed_limit){
				rule, of_qos ? field_name(rule->field) : fields[rule->field].key,
				.caveat = caveat_of(rule)};
}

static int by_line(const void *left, const void *right)
{
	const struct limit_rule *a = ((const struct replayed_limit *)left)->rule;
	const struct limit_rule *b = ((const struct replayed_limit *)right)->rule;
	int order = strcmp(a->origin.file, b->origin.file);

	order = order ? order : COMPARE(a->origin.line, b->origin.line);
	order = order ? order : COMPARE(a->field, b->field);
	return order || !a->tres ? order : strcmp(a->tres, b->tres);
}

static void list_limits(struct replay *replay, const struct view *view)
{
	const struct rules_list lists[] = {{&view->cluster, 1}, view->accounts, view->users,
	                                   view->partitions,    view->pools,    view->qos};
	struct replayed_limits *limits = &replay->limits;

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		for (size_t k = 0; k < lists[i].count; k++) {
			const struct rules *rules = &lists[i].items[k];

			list_rules(limits, rules->limits, rules->limit_count,
			           lists[i].items == view->qos.items);
			list_rules(limits, rules->pool_limits, rules->pool_limit_count, false);
		}
	}
	array_sort(limits->items, limits->count, sizeof(*limits->items), by_line);
	for (size_t i = 0; i < limits->count; i++)
		map_add(&replay->by_origin,
		        label_of("%p", (const void *)&limits->items[i].rule->origin).text)
			->pointer = &limits->items[i];
}

static struct replayed_counter *counter_of(struct replay *replay, const struct limit_rule *rule,
                                           const struct job_limit *limit,
                                           const struct site_assoc *assoc)
{
	const struct holder holder = limit->counter.holder;
	const char *user = holder.assoc ? holder.assoc->user : NULL;
	const char *account = holder.assoc ? holder.assoc->account : limit->counter.account;

	if (holder.qos && (limit->counter.is_per_user || !field_counting(limit->field)->is_total))
		user = assoc->user;

	struct map_entry *entry = map_add_format(
		&replay->limits.counters, "%p %p %p %d %" PRIu64 " %s %s", (const void *)rule,
		(const void *)holder.assoc, (const void *)holder.qos, limit->field, limit->value,
		account ? account : "", user ? user : "");

	if (!entry->pointer) {
		struct replayed_counter *counter = must_alloc(1, sizeof(*counter));

		*counter =
			(struct replayed_counter){rule, *limit, .user = user, .account = account};
		entry->pointer = counter;
	}
	return entry->pointer;
}

static bool class_has(const struct held_class *class, const struct replayed_counter *counter)
{
	for (size_t i = 0; i < class->count; i++)
		if (class->counters[i] == counter)
			return true;
	return false;
}

static void add_counters(struct replay *replay, struct held_class *class,
                         const struct queued_job *queued)
{
	const struct job_limits limits = job_limits_list(queued, class->partition, class->qos);

	for (const struct job_limit *limit = limits.items; limit != limits.items + limits.count;
	     limit++) {
		const struct setting wanted = limit_in_policy(replay->sources, queued, limit);
		struct replayed_limit *replayed = limit_of_origin(replay, wanted.origin);

		if (!replayed || wanted.number != limit->stored ||
		    field_counting(limit->field)->is_budget)
			continue;

		struct replayed_counter *counter =
			counter_of(replay, replayed->rule, limit, queued->assoc);

		replayed->holds_a_job = true;
		if (!class_has(class, counter))
			*ARRAY_ADD(class->counters, class->count) = counter;
	}
	free(limits.items);
}

/* A cap can stand both on a user's association and in a QOS. If one of the two counters holds all
 * the jobs that the other holds, the other has nothing to add, and is not reported. */
static void note_covers(const struct held_class *class)
{
	for (size_t i = 0; i < class->count; i++) {
		struct replayed_counter *counter = class->counters[i];

		for (size_t k = 0; !counter->is_used && k < class->count; k++) {
			const struct replayed_counter *other = class->counters[k];

			if (k != i && other->rule == counter->rule &&
			    other->user == counter->user &&
			    other->limit.value == counter->limit.value &&
			    (counter->user || other->account == counter->account))
				counter->covered_by = other;
		}
		if (!class_has(class, counter->covered_by))
			counter->covered_by = NULL;
		counter->is_used = true;
	}
}

static bool is_covered(const struct replayed_counter *counter)
{
	const struct replayed_counter *other = counter->covered_by;

	if (!other || other->covered_by != counter)
		return other;
	/* They hold the same jobs. Keep the QOS's, which is the user's total over all accounts. */
	if (!counter->account != !other->account)
		return counter->account;
	return counter->limit.field > other->limit.field;
}

/* A job that ran in an exception QOS may have none under this policy. A deleted QOS has no name. */
static const char *qos_asked_for(const struct site *site, const struct job_class *jobs)
{
	const struct site_qos *qos = site_find_qos(site, jobs->qos);

	if (!qos)
		return "normal";
	return qos->original ? qos->original : qos->name;
}

static void hold_class(struct replay *replay, size_t index)
{
	const struct site *site = replay->site;
	const struct job_class *jobs = &replay->history->classes[index];
	const struct job job = {.qos = qos_asked_for(site, jobs)};
	const struct queued_job queued = {site, &job, planned_site_assoc(site, jobs)};
	struct held_class *class = &replay->classes[index];

	*class = (struct held_class){replay->history, .site = site};
	for (size_t i = 0; i < site->partition_count; i++) {
		if (!text_list_has(jobs->partitions, site->partitions[i].name))
			continue;
		class->lists_several = class->partition;
		class->partition = &site->partitions[i];
		class->qos = qos_after_plan(replay->totals, &queued, class->partition);
		add_counters(replay, class, &queued);
	}
	note_covers(class);
}

static void count_event(void *context, const struct run_event *event)
{
	const struct replay *replay = context;
	const struct held_class *class = &replay->classes[event->run->class];

	for (size_t i = 0; i < class->count; i++)
		if (!is_covered(class->counters[i]))
			counter_take_event(class->counters[i], class, event);
}

static int most_above_first(const void *left, const void *right)
{
	const struct replayed_counter *a = *(struct replayed_counter *const *)left;
	const struct replayed_counter *b = *(struct replayed_counter *const *)right;
	int order = COMPARE(b->cpu_seconds_above, a->cpu_seconds_above);

	order = order ? order : strcmp(a->user ? a->user : "", b->user ? b->user : "");
	return order ? order : strcmp(a->account ? a->account : "", b->account ? b->account : "");
}

/* A job can be above the limit both on its association and in a QOS, and must not count twice. So
 * each user counts with the larger of their two sums. */
static double sum_above(const struct replayed_limit *limit)
{
	struct sums {
		double on_assocs, in_qos;
	};
	struct map users = {0};
	double sum = 0;

	for (size_t i = 0; i < limit->above_count; i++) {
		const struct replayed_counter *counter = limit->above[i];
		struct sums *sums = map_struct(map_add(&users, counter->user ? counter->user : ""),
		                               sizeof(*sums));

		sum -= MAX(sums->on_assocs, sums->in_qos);
		if (counter->limit.counter.holder.qos)
			sums->in_qos += counter->cpu_seconds_above;
		else
			sums->on_assocs += counter->cpu_seconds_above;
		sum += MAX(sums->on_assocs, sums->in_qos);
	}
	map_clear(&users, free);
	return sum;
}

static void gather_above(struct replay *replay)
{
	struct replayed_limits *limits = &replay->limits;

	for (const struct map_entry *entry = NULL; (entry = map_next(&limits->counters, entry));) {
		struct replayed_counter *counter = entry->pointer;
		struct replayed_limit *limit = limit_of_origin(replay, &counter->rule->origin);

		/* The tasks of an array have one id. */
		counter->refused_count = array_sort_unique(counter->refused, counter->refused_count,
		                                           sizeof(uint32_t), compare_uint32);
		if (!counter->seconds_above && !counter->refused_count)
			continue;
		*ARRAY_ADD(limit->above, limit->above_count) = counter;
	}
	for (size_t i = 0; i < limits->count; i++) {
		struct replayed_limit *limit = &limits->items[i];

		array_sort(limit->above, limit->above_count, sizeof(struct replayed_counter *),
		           most_above_first);
		limit->cpu_seconds_above = sum_above(limit);
	}
}

struct replayed_limits limits_replay(const struct history *history, const struct view *view,
                                     const struct site *site)
{
	struct replay replay = {
		.history = history,
		.site = site,
		.totals = totals_create(view, site, site, true),
		.sources = limit_sources_create(view, site),
		.classes = must_alloc(history->class_count, sizeof(*replay.classes)),
	};

	list_limits(&replay, view);
	for (size_t i = 0; i < history->class_count; i++)
		hold_class(&replay, i);
	history_walk(history, count_event, &replay);
	gather_above(&replay);

	for (size_t i = 0; i < history->class_count; i++)
		free(replay.classes[i].counters);
	free(replay.classes);
	map_clear(&replay.by_origin, NULL);
	limit_sources_destroy(replay.sources);
	totals_destroy(replay.totals);
	return replay.limits;
}

static void counter_destroy(void *counter)
{
	free(((struct replayed_counter *)counter)->refused);
	free(counter);
}

void replayed_limits_clear(struct replayed_limits *limits)
{
	for (size_t i = 0; i < limits->count; i++)
		free(limits->items[i].above);
	free(limits->items);
	map_clear(&limits->counters, counter_destroy);
	*limits = (struct replayed_limits){0};
}
