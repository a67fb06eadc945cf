/* Each job is tested against one count on the association's side and one in a QOS. Any set of
 * counts that leaves no route untested bounds the user by the sum of its limits. Two such sets are
 * tried: the associations', and the QOS', each filled up from the other. */
#include "common/caps/reach.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/caps/cap_qos.h"
#include "common/site/access.h"
#include "common/site/qos.h"

/* A count is known by its row and its QOS, either of which may be absent. */
struct count {
	size_t row;
	const struct site_qos *qos;
	bool is_pooled;
	uint64_t limit;
};

static uint64_t sum(uint64_t a, uint64_t b)
{
	return b > AMOUNT_UNSET - a ? AMOUNT_UNSET : a + b;
}

static uint64_t as_limit(uint64_t amount)
{
	return amount < COUNT_LARGEST ? amount : AMOUNT_UNSET;
}

/* A relative limit is a percentage of something that is not known here. */
static uint64_t qos_limit(const struct site_qos *qos, uint64_t amount)
{
	return qos_is_relative(qos) ? AMOUNT_UNSET : as_limit(amount);
}

static void test_tres(const struct measure *measure, const struct site_qos *const order[2],
                      struct route *route)
{
	for (size_t i = 0; i < 2; i++) {
		const uint64_t pooled = measure_grp(measure, (struct holder){.qos = order[i]});

		if (!order[i] || pooled == AMOUNT_UNSET)
			continue;
		route->by_assoc = qos_limit(order[i], pooled);
		route->override = order[i];
		route->override_key = field_name(measure->grp);
		route->is_pooled = true;
		return;
	}
	/* Slurm takes the first factor that is set, and a factor of 1 looks unset here. */
	for (size_t i = 0; i < 2 && !route->override; i++) {
		if (!order[i] || qos_limit_factor(order[i]) <= 1 || route->by_assoc == AMOUNT_UNSET)
			continue;
		route->by_assoc = (uint64_t)((double)route->by_assoc * qos_limit_factor(order[i]));
		route->override = order[i];
		route->override_key = "LimitFactor";
	}
}

static void test_job_count(const struct measure *measure, const struct site_qos *const order[2],
                           const struct site_assoc *row, struct route *route)
{
	const bool running = measure->on_assoc == FIELD_MAX_JOBS;
	uint64_t grp = as_limit(measure_grp(measure, (struct holder){.assoc = row}));

	for (size_t i = 0; i < 2; i++) {
		const struct site_qos *qos = order[i];

		if (!qos || !measure_is_job_count(measure))
			continue;
		if (measure_grp(measure, (struct holder){.qos = qos}) != AMOUNT_UNSET)
			grp = AMOUNT_UNSET;

		const bool per_account =
			(running ? qos->max_jobs_per_account : qos->max_submit_jobs_per_account) !=
			COUNT_UNSET;

		if (route->override ||
		    (!per_account && measure_per_user(measure, qos) == AMOUNT_UNSET))
			continue;
		route->by_assoc = AMOUNT_UNSET;
		route->override = qos;
		route->override_key = !per_account ? field_name(measure->per_user)
		                      : running    ? "MaxJobsPerAccount"
		                                   : "MaxSubmitJobsPerAccount";
	}
	route->by_assoc = MIN(route->by_assoc, grp);
}

static void test_route(const struct measure *measure, const struct site_assoc *row,
                       struct route *route)
{
	const bool job_first = qos_is_over_partition(route->job_qos);
	const struct site_qos *const order[2] = {job_first ? route->job_qos : route->partition_qos,
	                                         job_first ? route->partition_qos : route->job_qos};

	route->by_counter = AMOUNT_UNSET;
	for (size_t i = 0; i < 2 && !route->counter; i++) {
		const uint64_t per_user = measure_per_user(measure, order[i]);

		if (!order[i] || per_user == AMOUNT_UNSET)
			continue;
		route->counter = order[i];
		route->by_counter = qos_limit(order[i], per_user);
	}
	route->by_assoc = as_limit(measure_on_assoc(measure, row));
	if (measure->tres_id)
		test_tres(measure, order, route);
	else
		test_job_count(measure, order, row, route);
}

struct route *reach_routes(struct totals *totals, struct user_totals *user, size_t measure,
                           size_t *count)
{
	const struct site *cluster = totals->cluster;
	struct route *routes = NULL;

	*count = 0;
	for (size_t row = 0; row < user->count; row++) {
		for (size_t i = 0; i < user->job_qos_count; i++) {
			const struct site_qos *asked = user->job_qos[i];

			/* A closed row takes no job, and would else be a fault until it is removed.
			 */
			if (user->values[row][measure].amount == AMOUNT_UNSET ||
			    !site_assoc_is_open(&user->rows[row]) ||
			    !totals_row_holds(totals, &user->rows[row], asked))
				continue;

			for (size_t at = 0; at < cluster->partition_count; at++) {
				const struct pool *pool = totals_pool_at(totals, at),
						  *wanted = totals->measures[measure].pool;

				if ((wanted && pool != wanted) ||
				    !totals_row_can_use(totals, user, row, at) ||
				    !access_partition_qos(&cluster->partitions[at], asked->name))
					continue;

				const struct site_qos *copy =
					cap_qos_in_effect(totals, user, row, asked, pool);
				struct route *route = ARRAY_ADD(routes, *count);

				*route = (struct route){.row = row,
				                        .partition = at,
				                        .asked = asked,
				                        .job_qos = copy ? copy : asked,
				                        .partition_qos = totals->partition_qos[at]};
				test_route(&totals->measures[measure], &user->rows[row], route);
			}
		}
	}
	return routes;
}

static struct count count_of(const struct route *route, bool prefers_qos)
{
	if (route->by_counter != AMOUNT_UNSET && (prefers_qos || route->by_assoc == AMOUNT_UNSET))
		return (struct count){SIZE_MAX, route->counter, false, route->by_counter};
	if (route->is_pooled)
		return (struct count){SIZE_MAX, route->override, true, route->by_assoc};
	return (struct count){route->row, NULL, false, route->by_assoc};
}

static uint64_t bound(const struct route *routes, size_t route_count, bool prefers_qos)
{
	struct count *counts = must_alloc(route_count, sizeof(*counts));
	size_t known = 0;
	uint64_t total = 0;

	for (size_t i = 0; i < route_count; i++) {
		const struct count next = count_of(&routes[i], prefers_qos);
		struct count *same = counts;

		while (same < counts + known && (same->row != next.row || same->qos != next.qos ||
		                                 same->is_pooled != next.is_pooled))
			same++;
		if (same == counts + known)
			counts[known++] = next;
		same->limit = MAX(same->limit, next.limit);
	}
	for (size_t i = 0; i < known; i++)
		total = sum(total, counts[i].limit);
	free(counts);
	return total;
}

/* Without the QOS' counts, which a job that runs in a former QOS is not part of. */
static uint64_t bound_by_rows(struct route *routes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		routes[i].by_counter = AMOUNT_UNSET;
	return bound(routes, count, false);
}

const struct reach *reach_of_user(struct totals *totals, struct user_totals *user)
{
	if (user->reach)
		return user->reach;

	struct reach *reach = arena_alloc(&totals->arena, totals->all_count * sizeof(*reach));

	for (size_t i = 0; i < totals->all_count; i++) {
		size_t count;

		reach[i].total.amount = AMOUNT_UNSET;
		if (fields[totals->measures[i].per_user].on_qos != QOS_PER_USER)
			continue;

		struct route *routes = reach_routes(totals, user, i, &count);
		const uint64_t by_assoc = bound(routes, count, false),
			       by_qos = bound(routes, count, true);

		reach[i].total = totals_largest(user, NULL, i);
		reach[i].amount = MIN(by_assoc, by_qos);
		reach[i].by_rows = bound_by_rows(routes, count);
		free(routes);
	}
	return user->reach = reach;
}

uint64_t reach_with_strays(const struct reach *reach, uint64_t stray_amount)
{
	return MAX(reach->amount, MIN(sum(reach->amount, stray_amount), reach->by_rows));
}
