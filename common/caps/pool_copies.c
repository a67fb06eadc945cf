#include "common/caps/pool_copies.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/caps/cap_qos_design.h"
#include "common/site/access.h"
#include "common/site/qos.h"

static const struct total nothing = {.amount = AMOUNT_UNSET};

static bool has_unlimited_row(const struct user_totals *user, size_t index)
{
	for (size_t i = 0; i < user->count; i++)
		if (user->values[i][index].origin && user->values[i][index].amount == AMOUNT_UNSET)
			return true;
	return false;
}

static struct limit usual_of(const struct totals *totals, const struct measure *measure)
{
	return limits_on_pool_qos(totals->limits, measure->pool, measure->per_user,
	                          measure->tres_id);
}

/* An account's Grp limit is a count of its own, even at the pool's value. */
static bool differs(const struct totals *totals, const struct measure *measure, uint64_t amount,
                    const struct origin *origin)
{
	if (!origin || (origin->level == LEVEL_CLUSTER &&
	                fields[measure->per_user].placing == PLACING_OWN_ROW))
		return false;
	return amount != usual_of(totals, measure).amount ||
	       (amount != AMOUNT_UNSET && fields[measure->per_user].placing == PLACING_OWN_ROW);
}

/* What a copy must carry for one row. A user has one count in a pool, so a value for each user is
 * the largest of their rows'. Only 0 and "unlimited" stand apart, as they add nothing to it. */
static struct total carried(const struct totals *totals, const struct user_totals *user, size_t row,
                            size_t index)
{
	const struct measure *measure = &totals->measures[index];
	const bool is_per_user = fields[measure->per_user].on_qos == QOS_PER_USER;
	struct total value = user->values[row][index];

	if (is_per_user && value.amount && value.amount != AMOUNT_UNSET)
		value = totals_largest(user, NULL, index);

	/* The pool's QOS counts what runs in an unlimited row too. */
	const bool needs_own_count = is_per_user && value.amount != AMOUNT_UNSET &&
	                             usual_of(totals, measure).amount != AMOUNT_UNSET &&
	                             has_unlimited_row(user, index);

	if (!needs_own_count && !differs(totals, measure, value.amount, value.origin))
		return nothing;
	if (value.amount == AMOUNT_UNSET)
		value.amount = measure->per_user == FIELD_MIN_TRES_PER_JOB
		                       ? 0
		                       : field_largest(measure->per_user);

	/* An admin has lowered the pool's value by hand, and that is to hold. */
	const uint64_t in_force = measure_per_user(measure, totals_pool_qos(totals, measure->pool));

	if (in_force < usual_of(totals, measure).amount &&
	    usual_of(totals, measure).amount != AMOUNT_UNSET &&
	    measure->per_user != FIELD_MIN_TRES_PER_JOB)
		value.amount = MIN(value.amount, in_force);
	return value;
}

bool pool_copies_are_needed(const struct totals *totals, const struct user_totals *user)
{
	for (size_t row = 0; totals->has_hook && row < user->count; row++)
		for (size_t i = totals->measure_count; i < totals->all_count; i++)
			if (carried(totals, user, row, i).origin)
				return true;
	return false;
}

/* One row's jobs in one QOS and pool. */
struct pool_route {
	struct totals *totals;
	const struct user_totals *user;
	size_t row;
	const struct site_qos *original;
	const struct pool *pool;
	const struct cap_qos *general; /* the row's copy for the whole cluster, or NULL */
};

/* That of the QOS which the job would have without the copy, where that is the one that counts. */
static uint64_t amount_without(const struct pool_route *route, const struct measure *measure,
                               bool is_first)
{
	const struct totals *totals = route->totals;

	if (!is_first && fields[measure->per_user].on_qos != QOS_PER_JOB &&
	    measure_per_user(measure, totals_pool_qos(totals, route->pool)) != AMOUNT_UNSET)
		return AMOUNT_UNSET;
	for (size_t i = 0; route->general && i < totals->measure_count; i++)
		if (totals->measures[i].per_user == measure->per_user &&
		    totals->measures[i].tres_id == measure->tres_id &&
		    route->general->values[i].amount != AMOUNT_UNSET)
			return route->general->values[i].amount;
	return measure_per_user(measure, route->original);
}

static void keep_stricter(const struct measure *measure, uint64_t other, struct total *value)
{
	if (other == AMOUNT_UNSET)
		return;
	if (measure->per_user == FIELD_PRIORITY)
		*value = nothing;
	else if (measure->per_user == FIELD_MIN_TRES_PER_JOB)
		value->amount = MAX(value->amount, other);
	else
		value->amount = MIN(value->amount, other);
}

/* Without an origin if none is needed. */
static struct cap_qos design(const struct pool_route *route)
{
	struct totals *totals = route->totals;
	struct cap_qos copy = {
		.original = route->original,
		.values = arena_alloc(&totals->arena, totals->all_count * sizeof(*copy.values)),
		.over_partition_qos = true,
		.purpose = PURPOSE_POOL,
		.pool = route->pool,
		.is_first_elsewhere = route->general ? route->general->over_partition_qos
	                                             : qos_is_over_partition(route->original),
	};

	for (size_t i = 0; i < totals->all_count; i++) {
		const struct measure *measure = &totals->measures[i];
		struct total *value = &copy.values[i];

		*value = !measure->pool && route->general ? route->general->values[i] : nothing;
		if (measure->pool != route->pool)
			continue;
		*value = carried(totals, route->user, route->row, i);
		if (value->origin)
			keep_stricter(measure,
			              amount_without(route, measure, copy.is_first_elsewhere),
			              value);
		if (value->origin && (!copy.origin || value->origin->level > copy.origin->level))
			copy.origin = value->origin;
	}
	return copy;
}

/* Whether it carries just what the lines down to its origin give, and so can bear that name. */
static bool is_usual_copy(const struct pool_route *route, const struct cap_qos *copy)
{
	struct totals *totals = route->totals;
	struct limits *in_pool = limits_of_pool(totals->limits, route->pool);
	const struct origin *origin = copy->origin;
	const struct user_limits *limits =
		origin->level == LEVEL_CLUSTER ? limits_of_cluster(in_pool)
		: origin->level == LEVEL_USER  ? limits_for(in_pool, origin->name, "root", NULL)
					       : limits_for(in_pool, NULL, origin->name, NULL);

	for (size_t i = totals->measure_count; i < totals->all_count; i++) {
		const struct measure *measure = &totals->measures[i];
		const struct limit limit = measure_in_policy(measure, limits);

		if (measure->pool == route->pool &&
		    (copy->values[i].by_hand ||
		     copy->values[i].origin != (differs(totals, measure, limit.amount, limit.origin)
		                                        ? limit.origin
		                                        : NULL)))
			return false;
	}
	return !route->general;
}

/* Copies that come from the same lines have the same digest, whatever the lines' values are. */
static uint64_t digest(const struct pool_route *route, const struct cap_qos *copy)
{
	const char *general = route->general ? route->general->name.text : "";
	uint64_t hash = hash_bytes(HASH_SEED, general, strlen(general) + 1);

	for (size_t i = route->totals->measure_count; i < route->totals->all_count; i++) {
		const struct total *value = &copy->values[i];
		char text[sizeof(struct label) * 3] = "";

		if (!value->origin)
			continue;
		text_append(text, sizeof(text), "%s %s %d %s", route->pool->name,
		            route->totals->measures[i].name, value->origin->pool != NULL,
		            value->by_hand ? tres_amount_text(0, value->amount).text
		                           : value->origin->subject);
		hash = hash_bytes(hash, text, strlen(text) + 1);
	}
	return hash;
}

static struct qos_name name_copy(const struct pool_route *route, const struct cap_qos *copy)
{
	const struct origin *origin = copy->origin;
	struct label subject = {""};

	if (origin->level != LEVEL_CLUSTER)
		text_append(subject.text, sizeof(subject.text), "%s-%s",
		            origin->level == LEVEL_USER ? "user" : "acct", origin->name);
	return cap_qos_name_in_pool(route->totals->site->cluster, route->pool->name, subject.text,
	                            is_usual_copy(route, copy) ? 0 : digest(route, copy),
	                            route->original->name);
}

/* Whether the row may run a job of that QOS in the pool, or outside it. */
static bool can_run(const struct pool_route *route, bool is_inside)
{
	const struct site *cluster = route->totals->cluster;

	for (size_t i = 0; i < cluster->partition_count; i++)
		if (pool_has(route->pool, cluster->partitions[i].name) == is_inside &&
		    totals_row_can_use(route->totals, route->user, route->row, i) &&
		    access_partition_qos(&cluster->partitions[i], route->original->name))
			return true;
	return false;
}

static const char *obstacle_of(const struct pool_route *route)
{
	const struct holder pool = {.qos = totals_pool_qos(route->totals, route->pool)};

	if (!text_list_has(route->user->rows[route->row].qos, route->original->name))
		return "the association does not list it";
	for (struct setting value = VALUE_START;
	     value_next((struct holder){.qos = route->original}, &value);) {
		const struct setting of_pool = value_read(pool, value.field, value.tres_id);

		if (fields[value.field].on_qos == QOS_PER_USER &&
		    (!value_is_set(&of_pool) || qos_is_over_partition(route->original)) &&
		    (route->user->count > 1 || can_run(route, false)))
			return "it has a limit for each user, which a copy would give them once "
			       "more";
	}
	return cap_qos_obstacle(route->totals, route->original, route->pool);
}

/* The copies of one user. */
struct copies {
	struct cap_qos *items;
	size_t count;
	bool **members; /* of each, for writing */
	size_t first_for_pool;
};

static void add_copy(const struct pool_route *route, struct copies *copies, struct cap_qos_set *set)
{
	struct cap_qos copy = design(route);
	const char *obstacle = copy.origin ? obstacle_of(route) : NULL;
	size_t at = copies->first_for_pool;

	if (obstacle && !set->lacking.pool) {
		set->lacking.pool = route->pool;
		set->lacking.original = route->original;
		set->lacking.obstacle = obstacle;
	}
	if (!copy.origin || obstacle)
		return;
	copy.name = name_copy(route, &copy);
	while (at < copies->count && strcmp(copies->items[at].name.text, copy.name.text) != 0)
		at++;
	if (at == copies->count) {
		size_t known = at - copies->first_for_pool;

		copy.members = *ARRAY_ADD(copies->members, known) =
			arena_alloc(&route->totals->arena, route->user->count);
		*ARRAY_ADD(copies->items, copies->count) = copy;
	}
	copies->members[at - copies->first_for_pool][route->row] = true;
}

static void add_copies_of(struct pool_route route, struct copies *copies, struct cap_qos_set *set)
{
	const struct pools *pools = limits_pools(route.totals->limits);
	struct cap_qos general;

	for (size_t i = 0; i < copies->first_for_pool; i++) {
		if (copies->items[i].original == route.original &&
		    copies->items[i].members[route.row]) {
			general = copies->items[i];
			route.general = &general;
		}
	}
	for (size_t i = 0; i < pools->count; i++) {
		route.pool = &pools->items[i];
		if (totals_pool_qos(route.totals, route.pool) && can_run(&route, true))
			add_copy(&route, copies, set);
	}
}

void pool_copies_add(struct totals *totals, const struct user_totals *user, struct cap_qos **copies,
                     size_t *count, struct cap_qos_set *set)
{
	struct copies all = {*copies, *count, NULL, *count};

	for (size_t row = 0; row < user->count; row++)
		for (size_t i = 0; i < user->job_qos_count; i++)
			if (totals_row_holds(totals, &user->rows[row], user->job_qos[i]))
				add_copies_of((struct pool_route){totals, user, row,
				                                  .original = user->job_qos[i]},
				              &all, set);
	free(all.members);
	*copies = all.items;
	*count = all.count;
}

bool pool_copy_fits(struct totals *totals, struct user_totals *user, size_t row,
                    const struct site_qos *copy, size_t partition)
{
	const struct site_partition *place = &totals->cluster->partitions[partition];
	const struct site_qos *original = totals_find_qos(totals, copy->original);
	const struct site_qos *own =
		cap_qos_in_effect(totals, user, row, original, totals_pool_at(totals, partition));
	const struct holder usual = {.qos = own ? own : original},
			    there = {.qos = totals->partition_qos[partition]};

	if (own == copy)
		return true;
	if ((own && !cap_qos_is_for_pool(totals->site->cluster, own, NULL)) ||
	    access_partition_qos(place, copy->name) != access_partition_qos(place, original->name))
		return false;
	for (struct setting value = VALUE_START;
	     value_next_of_either((struct holder){.qos = copy}, usual, &value);) {
		const struct setting without = value_read(usual, value.field, value.tres_id);
		const struct setting of_partition = value_read(there, value.field, value.tres_id);
		const bool partition_decides =
			value_is_set(&of_partition) &&
			!(value_is_set(&without) && qos_is_over_partition(usual.qos));

		if (fields[value.field].on_qos == QOS_SETTING)
			continue;
		if (partition_decides        ? value_is_set(&value)
		    : value_is_set(&without) ? !value_same(&value, &without)
		                             : fields[value.field].placing == PLACING_OWN_ROW)
			return false;
	}
	return true;
}
