/* Slurm does not record why a limit has its value. So the lines that could have written to the
 * holder are tried, the nearest first, and the first one with that very value is taken as the
 * source. */
#include "common/waiting/limit_source.h"

#include <stdlib.h>
#include <strings.h>

#include "common/site/own_qos.h"

enum { MOST_DAYS = 50 };

struct policy_day {
	struct view *view; /* NULL for today's, which is the caller's */
	struct limits *limits;
	const struct rules_list *qos;
	day_t day;
};

struct limit_sources {
	const struct view *view;
	const struct site *site;
	struct policy_day days[MOST_DAYS]; /* today first; made as they are needed */
	size_t day_count;
};

/* The lines that can stand behind a value, the nearest first. */
enum lines {
	LINES_OF_ASSOC,
	LINES_OF_USER_IN_POOL,
	LINES_OF_POOL,
	LINES_OF_USER,
	LINES_OF_CLUSTER,
	LINES_OF_QOS,
	LINES_COUNT
};

struct limit_sources *limit_sources_create(const struct view *view, const struct site *site)
{
	struct limit_sources *sources = must_alloc(1, sizeof(*sources));

	sources->view = view;
	sources->site = site;
	sources->days[sources->day_count++] =
		(struct policy_day){NULL, limits_create(view, site, site), &view->qos, view->day};
	return sources;
}

void limit_sources_destroy(struct limit_sources *sources)
{
	for (size_t i = 0; sources && i < sources->day_count; i++) {
		limits_destroy(sources->days[i].limits);
		view_destroy(sources->days[i].view);
	}
	free(sources);
}

/* NULL once the policy changes no more. index is at most the number of those made. */
static const struct policy_day *day_at_index(struct limit_sources *sources, size_t index)
{
	if (index < sources->day_count)
		return &sources->days[index];

	const day_t day = policy_next_change(sources->view->policy, sources->days[index - 1].day);

	if (!day || index == MOST_DAYS)
		return NULL;

	struct view *view = view_create(sources->view->policy, sources->site->cluster, day);

	sources->days[sources->day_count++] = (struct policy_day){
		view, limits_create(view, sources->site, sources->site), &view->qos, day};
	return &sources->days[index];
}

/* A QOS carries the largest value among a user's associations. */
static struct setting of_user(struct limits *limits, const struct queued_job *queued,
                              enum field field, uint32_t tres_id)
{
	const struct site_assoc *own = queued->assoc;
	struct setting largest =
		limits_get(limits_for(limits, own->user, own->account, NULL), field, tres_id);
	size_t count;
	const struct site_assoc *assocs = site_user_assocs(queued->site, own->user, &count);

	for (size_t i = 0; fields[field].on_qos == QOS_PER_USER && i < count; i++) {
		const struct setting other = limits_get(
			limits_for(limits, own->user, assocs[i].account, NULL), field, tres_id);

		if (other.number != AMOUNT_UNSET && other.number > largest.number)
			largest = other;
	}
	return largest;
}

static struct setting in_lines(const struct policy_day *day, enum lines lines,
                               const struct queued_job *queued, const struct job_limit *limit)
{
	const struct site *site = queued->site;
	const struct site_assoc *assoc = limit->counter.holder.assoc;
	const struct site_qos *qos = limit->counter.holder.qos;
	const enum field field = limit->field;
	const uint32_t tres_id = limit->tres ? limit->tres->id : 0;

	if (assoc && lines != LINES_OF_ASSOC)
		return VALUE_NONE;
	if (assoc && !assoc->user)
		return limits_on_account(day->limits, assoc, field, tres_id);
	if (assoc)
		return limits_get(limits_for(day->limits, assoc->user, assoc->account, NULL),
		                  field_limit_in(field_repeated(field), true), tres_id);

	const struct pool *pool =
		pools_of_partition(limits_pools(day->limits), limit->partition->name);
	const bool is_pools =
		pool && strcasecmp(own_qos_name(site, pool->name).text, qos->name) == 0;
	/* A pool's QOS carries the cluster's values too. */
	const bool is_stewards = own_qos_is(site, qos->name);

	if (lines == LINES_OF_USER_IN_POOL && pool && (is_pools || qos->is_exception))
		return of_user(limits_of_pool(day->limits, pool), queued, field, tres_id);
	if (lines == LINES_OF_POOL && is_pools)
		return limits_on_pool_qos(day->limits, pool, field, tres_id);
	if (lines == LINES_OF_USER && (is_stewards || qos->is_exception))
		return of_user(day->limits, queued, field, tres_id);
	if (lines == LINES_OF_CLUSTER && is_stewards)
		return limits_get(limits_of_cluster(day->limits), field, tres_id);
	if (lines != LINES_OF_QOS)
		return VALUE_NONE;
	return limits_count(
		rules_limit(rules_find(day->qos, qos->original ? qos->original : qos->name), field,
	                    limit->tres ? limit->tres->name : NULL),
		&site->nodes);
}

/* LINES_COUNT if none has the value that is in force. */
static enum lines lines_behind(const struct limit_sources *sources, const struct queued_job *queued,
                               const struct job_limit *limit)
{
	enum lines lines = 0;

	while (lines < LINES_COUNT &&
	       in_lines(&sources->days[0], lines, queued, limit).number != limit->stored)
		lines++;
	return lines;
}

struct setting limit_in_policy(struct limit_sources *sources, const struct queued_job *queued,
                               const struct job_limit *limit)
{
	const enum lines behind = lines_behind(sources, queued, limit);
	struct setting wanted = VALUE_NONE;

	for (enum lines lines = behind % LINES_COUNT; !wanted.origin && lines < LINES_COUNT;
	     lines++)
		wanted = in_lines(&sources->days[0], lines, queued, limit);
	return wanted;
}

day_t limit_lifts_on(struct limit_sources *sources, const struct queued_job *queued,
                     const struct job_limit *limit)
{
	const enum lines behind = lines_behind(sources, queued, limit);
	const struct policy_day *day;

	/* A value that was set by hand stays as it is. */
	for (size_t i = 1; behind != LINES_COUNT && (day = day_at_index(sources, i)); i++) {
		struct job_limit then = *limit;

		then.value = in_lines(day, behind, queued, limit).number;
		if (then.value == AMOUNT_UNSET || !job_limit_is_never_met(&then))
			return day->day;
	}
	return 0;
}

struct holder limit_set_on(const struct site *site, const struct job_limit *limit)
{
	struct holder holder = limit->counter.holder;

	if (!holder.assoc || !field_is_inherited(limit->field) || limit->stored == AMOUNT_UNSET)
		return holder;
	for (size_t depth = 0; depth < site->account_count; depth++) {
		const struct holder above = {.assoc = site_parent(site, holder.assoc)};

		if (value_read(above, limit->field, limit->tres ? limit->tres->id : 0).number !=
		    limit->stored)
			break;
		holder = above;
	}
	return holder;
}
