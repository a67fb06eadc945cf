/* The QOS that steward keeps for partitions to name: one for the cluster, and one for each pool.
 *
 *   ClusterName=c1 UserCap=cpu=32             steward-c1      MaxTRESPerUser=cpu=32
 *   PartitionName=gpu UserCap=gres/gpu=4      steward-c1-gpu  MaxTRESPerUser=cpu=32,gres/gpu=4
 *
 * A partition has one QOS, so a pool's also takes those of the cluster's values that it lacks. Such
 * a QOS holds everyone. So a cluster's value gives way where it would cancel a tighter limit, or
 * hold someone below a raise that no exception QOS can carry. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/text.h"
#include "common/caps/exceptions.h"
#include "common/caps/job_qos.h"
#include "common/plan/planned_totals.h"
#include "common/plan/planner.h"
#include "common/site/exception_name.h"
#include "common/site/own_qos.h"

/* origins gets the line behind each QOS that is added. */
static void add_if_missing(struct site *site, const char *name, const char *description,
                           const struct origin *origin, const struct origin ***origins,
                           size_t *count)
{
	struct site_qos qos = site_qos_blank();

	if (site_find_qos(site, name))
		return;
	qos.name = site_intern(site, name);
	qos.description = description ? description : qos.name;
	*ARRAY_ADD(site->qos, site->qos_count) = qos;
	*ARRAY_ADD(*origins, *count) = origin;
}

static struct label free_name(const struct planner *planner, const char *pool)
{
	const struct label name = own_qos_name(planner->site, pool);

	return planner_name_clashes(planner, name.text)
	               ? own_qos_spell(OWN_QOS_APART, planner->site->cluster, pool)
	               : name;
}

/* When a QOS is deleted, slurmctld goes on showing its name on the partitions, but uses none there
 * until it reads slurm.conf again. A record keeps the time at which the QOS was made anew. */
static void check_made_anew(struct planner *planner, const struct site_qos *qos)
{
	const struct plan_input *input = planner->input;
	char *key = must_format("remade\t%s", qos->name);
	char *now = must_format("%lld", (long long)input->now);
	const char *since = qos->id ? store_get(input->owned, key) : now;

	if (since && (!qos->id || strtoll(since, NULL, 10) > input->cluster->config.read_at)) {
		decide_record(planner, key, since);
		names_add_line(
			&planner->plan->problems,
			"QOS %s was deleted. steward makes it anew, but its partitions have no "
			"limit from it until slurmctld reads slurm.conf again. Run: scontrol "
			"reconfigure",
			qos->name);
	}
	free(now);
	free(key);
}

/* Changes point into the site's QOS, so all are added before the first is listed. */
void plan_qos_additions(struct planner *planner)
{
	static const char description[] = "kept by steward";
	const struct view *view = planner->input->view;
	struct pools pools = pools_resolve(view, planner->input->cluster);
	struct site *site = planner->site;
	struct changes *changes = &planner->plan->changes;
	const struct origin **origins = NULL;
	size_t count = 0;

	if (totals_need_cluster_qos(view))
		add_if_missing(site, free_name(planner, NULL).text, description,
		               &view->cluster.origin, &origins, &count);
	for (size_t i = 0; i < pools.count; i++) {
		const struct label name = free_name(planner, pools.items[i].name);

		if (strlen(name.text) < sizeof(struct qos_name))
			add_if_missing(site, name.text, description, pools.items[i].cause, &origins,
			               &count);
		else
			planner_say(&planner->plan->errors, pools.items[i].cause,
			            "slurmdbd cannot keep a name as long as that of QOS %s. Give "
			            "the pool a shorter one, with PoolName.",
			            name.text);
	}
	for (size_t i = 0; !planner->input->options.has_some_users && i < view->qos.count; i++)
		add_if_missing(site, view->qos.items[i].name, NULL, &view->qos.items[i].origin,
		               &origins, &count);
	for (size_t i = 0; i < count; i++)
		*ARRAY_ADD(changes->items, changes->count) = (struct change){
			.kind = CHANGE_ADD,
			.holder = {.qos = &site->qos[site->qos_count - count + i]},
			.before = value_unset(FIELD_PARENT, 0),
			.after = value_unset(FIELD_PARENT, 0),
			.origin = origins[i],
		};
	for (size_t i = 0; i < site->qos_count; i++)
		if (own_qos_is(site, site->qos[i].name) &&
		    site_partition_names_qos(planner->input->cluster, site->qos[i].name))
			check_made_anew(planner, &site->qos[i]);
	free(origins);
	pools_clear(&pools);
}

/* NULL for steward-CLUSTER, and for the QOS of a pool that is gone. */
static const struct pool *pool_of(const struct planner *planner, const struct site_qos *qos)
{
	const struct pools *pools = limits_pools(planner->limits);

	for (size_t i = 0; i < pools->count; i++)
		if (strcmp(own_qos_name(planner->site, pools->items[i].name).text, qos->name) == 0)
			return &pools->items[i];
	return NULL;
}

/* The largest cap of any user, or that any account would give a new user. Under
 * CapScope=association, a cap that was set by hand counts too. Unset if someone has no cap. */
static struct setting largest_cap(struct planner *planner, const struct totals *totals,
                                  const struct measure *measure)
{
	const struct site *site = planner->site;
	const struct site_assoc *uncapped = NULL;
	struct setting largest = value_unset(measure->per_user, measure->tres_id);
	uint64_t on_assocs = 0;

	for (size_t i = 0; i < site->assoc_count; i++) {
		const struct site_assoc *assoc = &site->assocs[i];
		const struct setting cap = measure_in_policy(
			measure, limits_for(planner->limits, assoc->user, assoc->account, NULL));
		const uint64_t own = measure_on_assoc(measure, assoc);

		if (cap.number != AMOUNT_UNSET && (!largest.origin || cap.number > largest.number))
			largest = cap;
		if (!assoc->user || strcmp(assoc->user, "root") == 0)
			continue;
		if (own == AMOUNT_UNSET && cap.number == AMOUNT_UNSET)
			uncapped = assoc;
		else if (own != AMOUNT_UNSET && own > on_assocs && !totals_have_exceptions(totals))
			on_assocs = own;
	}
	if (largest.origin && uncapped)
		planner_say(&planner->plan->warnings, largest.origin,
		            "the cluster's QOS cannot limit %s, since %s has no cap on it. Give "
		            "everyone a cap, however large.",
		            measure->name, holder_label((struct holder){.assoc = uncapped}).text);
	if (!largest.origin || uncapped)
		largest.number = AMOUNT_UNSET;
	else if (on_assocs > largest.number)
		largest.number = on_assocs;
	return largest;
}

/* A QOS replaces the cluster's count of all jobs only if it sets one, so "unlimited" needs a
 * number. */
static struct setting desired_in_pool(const struct planner *planner, const struct pool *pool,
                                      enum field field, uint32_t tres_id)
{
	const bool replaces = field_is_grp_count(field) &&
	                      limits_get(limits_of_cluster(planner->limits), field, 0).origin;

	if (!pool)
		return value_unset(field, tres_id);
	return desired_below(field, tres_id,
	                     limits_on_pool_qos(planner->limits, pool, field, tres_id), replaces);
}

/* Whether a partition may name this QOS though it is no pool's: it is steward-CLUSTER, or its pool
 * is gone from the policy but not from slurm.conf. */
static bool may_be_named(const struct planner *planner, const struct site_qos *qos)
{
	const struct site *cluster = planner->input->cluster;
	const char *pool = own_qos_is(planner->site, qos->name)
	                           ? own_qos_pool(cluster->cluster, qos->name)
	                           : NULL;

	for (size_t i = 0; pool && i < cluster->partition_count; i++)
		if (span_matches(span_of(cluster->partitions[i].qos), qos->name) ||
		    strcasecmp(cluster->partitions[i].name, pool) == 0)
			return true;
	return pool && !*pool;
}

/* One of the cluster's values, as the partitions' QOS are to have it. */
struct shared_total {
	struct setting desired;
	bool is_largest;
};

struct shared_totals {
	struct shared_total *items; /* by measure */
	size_t count;
	bool go_to_pools;
};

/* Whether the QOS gets the cluster's value. A pool's own goes first. */
static bool takes_total(const struct planner *planner, const struct site_qos *qos,
                        const struct setting *total, bool go_to_pools)
{
	const char *pool_name = own_qos_pool(planner->site->cluster, qos->name);
	const struct pool *pool = pool_name ? pool_of(planner, qos) : NULL;

	if (!pool_name ||
	    (*pool_name ? !go_to_pools : !totals_need_cluster_qos(planner->input->view)))
		return false;
	if (!pool)
		return may_be_named(planner, qos);
	return desired_in_pool(planner, pool, total->field, total->tres_id).number == AMOUNT_UNSET;
}

static void leave_out(struct planner *planner, struct shared_total *total, const char *name,
                      const char *why)
{
	planner_say(&planner->plan->warnings, total->desired.origin,
	            "the cluster's QOS cannot limit %s, since %s", name, why);
	total->desired.number = AMOUNT_UNSET;
}

static void leave_out_if_cancelling(struct planner *planner, struct shared_total *total,
                                    const char *name)
{
	struct names clauses = {0};

	if (value_is_set(&total->desired))
		job_qos_cancelled(planner->site, planner->input->cluster, NULL, &total->desired,
		                  &clauses);
	for (size_t i = 0; i < clauses.count; i++)
		leave_out(planner, total, name, clauses.items[i]);
	names_clear(&clauses);
}

/* The cluster's own values where exception QOS can carry the others, and else the largest. */
static struct shared_totals first_totals(struct planner *planner, const struct totals *totals)
{
	const bool is_wanted = totals->has_cluster_qos || totals->pools_take_totals;
	struct shared_totals shared = {
		arena_alloc(&planner->plan->arena, totals->measure_count * sizeof(*shared.items)),
		is_wanted ? totals->measure_count : 0, totals->pools_take_totals};

	for (size_t i = 0; i < shared.count; i++) {
		const struct measure *measure = &totals->measures[i];
		struct shared_total *total = &shared.items[i];

		total->desired = value_unset(measure->per_user, measure->tres_id);
		if (!measure_fits_partition_qos(measure))
			continue;
		if (totals_have_exceptions(totals))
			total->desired =
				measure_in_policy(measure, limits_of_cluster(planner->limits));
		else if (measure->tres_id)
			*total = (struct shared_total){largest_cap(planner, totals, measure),
			                               .is_largest = true};
		leave_out_if_cancelling(planner, total, measure->name);
	}
	return shared;
}

/* The exception that would raise the user above this value, if it cannot be made; or NULL. */
static const struct exception *lacking_raise(struct totals *totals, struct user_totals *user,
                                             size_t measure, uint64_t value)
{
	const struct exceptions *all = exceptions_of_user(totals, user);

	for (size_t i = 0; i < all->count; i++)
		if (all->items[i].obstacle && all->items[i].values[measure].origin &&
		    all->items[i].values[measure].number > value)
			return &all->items[i];
	return NULL;
}

static bool cancels_own_count(const struct totals *totals, const struct user_totals *user,
                              size_t measure, uint64_t value)
{
	for (size_t at = 0; at < user->count; at++)
		for (size_t i = 0; i < user->job_qos_count; i++)
			if (totals_assoc_holds(totals, &user->assocs[at], user->job_qos[i]) &&
			    exception_cancels_count(&totals->measures[measure], &user->assocs[at],
			                            user->job_qos[i], value))
				return true;
	return false;
}

/* Raises the cluster's value, or leaves it out, if it would hold this user below their own or
 * cancel a lower count of theirs. False if the value stays as it was. */
static bool give_way(struct planner *planner, struct totals *totals, struct user_totals *user,
                     size_t index, struct shared_total *total)
{
	const struct measure *measure = &totals->measures[index];
	const uint64_t value = total->desired.number;

	if (value == AMOUNT_UNSET)
		return false;

	const struct exception *raise =
		total->is_largest ? NULL : lacking_raise(totals, user, index, value);

	if (!raise && !cancels_own_count(totals, user, index, value))
		return false;

	char *why =
		raise ? must_format("%s has more, and QOS %s cannot be copied to carry that: %s.",
	                            user->assocs->user, raise->original->name, raise->obstacle)
		      : must_format("it would cancel a lower count that %s has on an "
	                            "association.",
	                            user->assocs->user);

	if (raise && measure->tres_id) {
		planner_say(&planner->plan->warnings, total->desired.origin,
		            "the cluster's QOS gets the largest cap on %s, since %s", measure->name,
		            why);
		*total = (struct shared_total){largest_cap(planner, totals, measure),
		                               .is_largest = true};
		leave_out_if_cancelling(planner, total, measure->name);
	} else {
		leave_out(planner, total, measure->name, why);
	}
	free(why);
	return true;
}

/* Tries the values on every user, as if slurm.conf named the QOS already: it may at any moment.
 * False if a value had to give way, so that all must be tried again. */
static bool try_totals(struct planner *planner, struct shared_totals *shared)
{
	struct planned_totals planned;
	bool changed = false;

	planned_totals_open(&planned, planner->input->view, planner->input->cluster, planner->site,
	                    NAMES_AS_ADVISED);

	const struct site *site = &planned.site;

	for (size_t i = 0; i < site->qos_count; i++)
		for (size_t j = 0; j < shared->count; j++)
			if (takes_total(planner, &site->qos[i], &shared->items[j].desired,
			                planned.totals->pools_take_totals))
				value_put_qos(planner->site, &site->qos[i],
				              &shared->items[j].desired);
	for (size_t first = site->account_count, count; !changed && first < site->assoc_count;
	     first += count) {
		count = site_assocs_of_user(site, first);

		struct user_totals *user =
			totals_of_user(planned.totals, &site->assocs[first], count);
		const bool is_first_alike = user->assocs == &site->assocs[first];

		for (size_t i = 0; is_first_alike && i < shared->count; i++)
			changed |= give_way(planner, planned.totals, user, i, &shared->items[i]);
	}
	planned_totals_close(&planned);
	return !changed;
}

static void plan_pool_values(struct planner *planner, struct site_qos *qos, const struct pool *pool)
{
	const struct user_limits *limits = limits_of_cluster(limits_of_pool(planner->limits, pool));

	for (size_t i = 0; i < limits->cap_count; i++) {
		const struct setting *cap = &limits->caps[i];
		const struct setting desired =
			desired_in_pool(planner, pool, cap->field, cap->tres_id);

		if (!value_is_set(&desired))
			continue;
		if (desired.origin != cap->origin)
			planner_say(
				&planner->plan->warnings, cap->origin,
				"a pool loosens no limit, so in pool %s the cluster's lower %s of "
				"%s holds (%s:%u). Move that to the pools that should have it.",
				pool->name, fields[cap->field].key, value_label(&desired).text,
				desired.origin->file, desired.origin->line);
		if (check_pool_value(planner, pool, &desired))
			decide_qos(planner, qos, desired);
		else
			decide_hold(planner, (struct holder){.qos = qos}, cap->field, cap->tres_id);
	}
}

static bool is_among(const struct shared_totals *shared, const struct setting *value)
{
	for (size_t i = 0; i < shared->count; i++)
		if (shared->items[i].desired.field == value->field &&
		    shared->items[i].desired.tres_id == value->tres_id)
			return true;
	return false;
}

/* Whether a QOS whose pool is not in force must keep its values. The pool's partitions may be
 * missing for now, or the pool was renamed and slurm.conf still has the old name. */
static bool is_still_needed(const struct planner *planner, const struct site_qos *qos)
{
	const struct site *cluster = planner->input->cluster;
	const char *pool = own_qos_pool(cluster->cluster, qos->name);

	if (!*pool || !own_qos_is(planner->site, qos->name))
		return false;
	for (size_t i = 0; i < cluster->partition_count; i++)
		if (span_matches(span_of(cluster->partitions[i].qos), qos->name) &&
		    pools_of_partition(limits_pools(planner->limits), cluster->partitions[i].name))
			return true;
	return pool_cause(planner->input->view, pool);
}

/* The cluster's totals, and then whatever neither they nor the pool ask for any more. */
static void plan_other_values(struct planner *planner, struct site_qos *qos,
                              const struct shared_totals *shared)
{
	const struct pool *pool = pool_of(planner, qos);
	const struct site_qos before = *qos;

	if (!pool && is_still_needed(planner, qos)) {
		for (struct setting value = VALUE_START;
		     value_next((struct holder){.qos = qos}, &value);)
			decide_hold(planner, (struct holder){.qos = qos}, value.field,
			            value.tres_id);
		return;
	}
	for (size_t i = 0; i < shared->count; i++)
		if (takes_total(planner, qos, &shared->items[i].desired, shared->go_to_pools))
			decide_qos(planner, qos, shared->items[i].desired);
	for (struct setting value = VALUE_START;
	     value_next((struct holder){.qos = &before}, &value);) {
		const struct setting desired =
			desired_in_pool(planner, pool, value.field, value.tres_id);

		if (fields[value.field].key && !value_is_set(&desired) &&
		    !(is_among(shared, &value) &&
		      takes_total(planner, qos, &value, shared->go_to_pools)))
			decide_qos(planner, qos, desired);
	}
}

/* The pools' values come first, since they decide whether a user's own job counts can be kept. */
void plan_qos_values(struct planner *planner)
{
	struct site *site = planner->site;

	check_unlimited_pools(planner);
	for (size_t i = 0; i < site->qos_count; i++)
		if (own_qos_pool(site->cluster, site->qos[i].name) &&
		    pool_of(planner, &site->qos[i]))
			plan_pool_values(planner, &site->qos[i], pool_of(planner, &site->qos[i]));

	struct totals *totals = totals_create(planner->input->view, planner->input->cluster, site,
	                                      totals_hook_is_loaded(planner->input->cluster));
	struct shared_totals shared = first_totals(planner, totals);

	totals_destroy(totals);
	while (shared.count && !try_totals(planner, &shared))
		;
	for (size_t i = 0; i < site->qos_count; i++)
		if (own_qos_pool(site->cluster, site->qos[i].name))
			plan_other_values(planner, &site->qos[i], &shared);
}
