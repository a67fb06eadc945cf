/* Each job is tested against one count on the association's side and one in a QOS. Any set of
 * counts that leaves no route untested bounds the user by the sum of its limits. Two such sets are
 * tried: the associations', and the QOS', each filled up from the other. */
#include "common/caps/reach.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/site/qos.h"

/* One of Slurm's counts, and the user's jobs that are tested against it. */
struct count {
	const void *holder; /* an association, or the interned name of a QOS */
	enum field field;
	uint64_t limit;
	bool takes_new_jobs;
	uint64_t running, waiting;
};

struct counts {
	struct count *items;
	size_t count;
};

static uint64_t sum(uint64_t a, uint64_t b)
{
	return b > AMOUNT_UNSET - a ? AMOUNT_UNSET : a + b;
}

/* The largest number stands for "unlimited", and a percentage may come to any amount. */
static struct tested_limit as_amount(struct tested_limit limit)
{
	if (limit.stored == field_largest(limit.field) ||
	    (limit.holder.qos && qos_is_relative(limit.holder.qos)))
		limit.value = AMOUNT_UNSET;
	return limit;
}

static struct route make_route(const struct totals *totals, const struct user_totals *user,
                               const struct measure *measure, struct route route,
                               const struct site_qos *job_qos)
{
	const struct holder assoc = {.assoc = &user->assocs[route.assoc]};

	route.job = (struct job_holders){.assoc = assoc.assoc,
	                                 .partition_qos = totals->partition_qos[route.partition],
	                                 .job_qos = job_qos};
	route.per_user = as_amount(limit_of_qos(&route.job, measure->per_user, measure->tres_id));
	if (measure->no_qos_counts)
		route.per_user.value = AMOUNT_UNSET;
	route.own = as_amount(limit_tested(&route.job, assoc, measure->on_assoc, measure->tres_id));
	route.override = route.own.by_qos;
	route.override_field = route.own.by_field;

	/* The first Grp limit that Slurm tests: a QOS's, or else the association's own. */
	struct tested_limit grp = {.field = measure->grp, .tres_id = measure->tres_id};

	if (limit_next(&route.job, &grp) && as_amount(grp).value < route.own.value)
		route.own = grp;
	return route;
}

static bool is_in_scope(const struct totals *totals, const struct measure *measure,
                        size_t partition)
{
	return !measure->pool || totals->partition_pools[partition] == measure->pool;
}

/* Whether a job can stay in its own QOS by listing some partition beside those of a raise. */
static bool can_stay_outside(struct totals *totals, struct user_totals *user,
                             const struct exception *exception)
{
	for (size_t i = 0; !exception->lowers && i < totals->cluster->partition_count; i++)
		if (!exception_allows(totals, user, exception, i))
			return true;
	return false;
}

/* A list of partitions lets a job start in another QOS than it would get there alone. */
static void add_list_routes(struct totals *totals, struct user_totals *user,
                            const struct measure *measure, struct route route,
                            const struct site_qos *original, struct routes *routes)
{
	const struct exceptions *all = exceptions_of_user(totals, user);

	for (const struct exception *exception = all->items; exception < all->items + all->count;
	     exception++) {
		const struct site_qos *copy = exception_in_effect(totals, user, exception);

		if (exception->assoc != route.assoc || exception->original != original || !copy)
			continue;

		const bool is_its_own = exception->partitions[route.partition];

		if (is_its_own ? can_stay_outside(totals, user, exception)
		               : exception_allows(totals, user, exception, route.partition))
			*ARRAY_ADD(routes->items, routes->count) = make_route(
				totals, user, measure, route, is_its_own ? original : copy);
	}
}

static void add_routes(struct totals *totals, struct user_totals *user,
                       const struct measure *measure, struct route route, struct routes *routes)
{
	for (size_t i = 0; i < user->job_qos_count; i++) {
		const struct site_qos *original = user->job_qos[i];

		if (!totals_can_run(totals, user, route.assoc, original, route.partition))
			continue;
		*ARRAY_ADD(routes->items, routes->count) = make_route(
			totals, user, measure, route,
			exception_qos_on(totals, user, route.assoc, original, route.partition));
		add_list_routes(totals, user, measure, route, original, routes);
	}
}

struct routes reach_routes(struct totals *totals, struct user_totals *user, size_t measure)
{
	struct routes routes = {0};

	for (size_t at = 0; at < user->count; at++) {
		if (user->values[at][measure].number == AMOUNT_UNSET ||
		    !site_assoc_is_open(&user->assocs[at]))
			continue;
		for (size_t i = 0; i < totals->cluster->partition_count; i++)
			if (is_in_scope(totals, &totals->measures[measure], i))
				add_routes(totals, user, &totals->measures[measure],
				           (struct route){.assoc = at, .partition = i}, &routes);
	}
	return routes;
}

static struct count *count_for(struct counts *counts, const struct route *route, bool prefers_qos)
{
	const bool is_by_qos = route->per_user.value != AMOUNT_UNSET &&
	                       (prefers_qos || route->own.value == AMOUNT_UNSET);
	const struct tested_limit *limit = is_by_qos ? &route->per_user : &route->own;
	/* An association's MaxJobs and GrpJobs count the same jobs. */
	const enum field field = limit->holder.qos ? limit->field : FIELD_NONE;
	const void *holder =
		limit->holder.qos ? (const void *)limit->holder.qos->name : limit->holder.assoc;
	size_t at = 0;

	while (at < counts->count &&
	       (counts->items[at].holder != holder || counts->items[at].field != field))
		at++;
	if (at == counts->count)
		*ARRAY_ADD(counts->items, counts->count) =
			(struct count){.holder = holder, .field = field};
	counts->items[at].limit = MAX(counts->items[at].limit, limit->value);
	return &counts->items[at];
}

static struct counts counts_for_new_jobs(const struct routes *routes, bool prefers_qos)
{
	struct counts counts = {0};

	for (size_t i = 0; i < routes->count; i++)
		count_for(&counts, &routes->items[i], prefers_qos)->takes_new_jobs = true;
	return counts;
}

/* Frees the counts. Jobs that run already go on, whatever the limit has become. */
static uint64_t bound(struct counts counts)
{
	uint64_t total = 0;

	for (size_t i = 0; i < counts.count; i++) {
		const struct count *count = &counts.items[i];
		const uint64_t most = count->takes_new_jobs
		                              ? count->limit
		                              : MIN(count->limit, count->running + count->waiting);

		total = sum(total, MAX(most, count->running));
	}
	free(counts.items);
	return total;
}

const struct reach *reach_of_user(struct totals *totals, struct user_totals *user)
{
	if (user->reach)
		return user->reach;

	struct reach *reach = arena_alloc(&totals->arena, totals->all_count * sizeof(*reach));

	for (size_t i = 0; i < totals->all_count; i++) {
		reach[i].total.number = AMOUNT_UNSET;
		if (fields[totals->measures[i].per_user].on_qos != QOS_PER_USER)
			continue;

		const struct routes routes = reach_routes(totals, user, i);
		const uint64_t by_assoc = bound(counts_for_new_jobs(&routes, false));
		const uint64_t by_qos = bound(counts_for_new_jobs(&routes, true));

		reach[i] = (struct reach){totals_largest(user, i), MIN(by_assoc, by_qos)};
		free(routes.items);
	}
	return user->reach = reach;
}

/* A waiting job is counted on each partition and in each QOS that it lists. */
static void count_job(struct totals *totals, const struct user_totals *user, size_t at,
                      const struct measure *measure, const struct job *job, struct counts both[2])
{
	const bool is_in_use = job->phase == JOB_PHASE_RUNNING ||
	                       field_counts(measure->per_user) == COUNTS_SUBMITTED_JOBS;

	for (size_t i = 0; i < totals->cluster->partition_count; i++) {
		if (!text_list_has(job->partitions, totals->cluster->partitions[i].name) ||
		    !is_in_scope(totals, measure, i))
			continue;

		const char *list = job->qos;

		for (struct label qos; text_next_name(&list, &qos);) {
			const struct route route = make_route(
				totals, user, measure, (struct route){.assoc = at, .partition = i},
				totals_find_qos(totals, qos.text));

			for (int prefers_qos = 0; prefers_qos < 2; prefers_qos++) {
				struct count *count =
					count_for(&both[prefers_qos], &route, prefers_qos);

				*(is_in_use ? &count->running : &count->waiting) +=
					measure_of_job(measure, job);
			}
		}
		if (is_in_use)
			return;
	}
}

uint64_t reach_with_jobs(struct totals *totals, const struct site_assoc *assocs, size_t count,
                         size_t measure, const struct jobs *jobs)
{
	struct user_totals *user = totals_of_user(totals, assocs, count);
	const struct routes routes = reach_routes(totals, user, measure);
	struct counts both[] = {counts_for_new_jobs(&routes, false),
	                        counts_for_new_jobs(&routes, true)};

	for (size_t i = 0; i < jobs->count; i++)
		for (size_t at = 0; at < count; at++)
			if (jobs->items[i].assoc_id == assocs[at].id &&
			    jobs->items[i].phase != JOB_PHASE_ENDED &&
			    user->values[at][measure].number != AMOUNT_UNSET)
				count_job(totals, user, at, &totals->measures[measure],
				          &jobs->items[i], both);
	free(routes.items);

	const uint64_t by_assoc = bound(both[0]), by_qos = bound(both[1]);

	return MIN(by_assoc, by_qos);
}
