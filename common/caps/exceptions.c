#include "common/caps/exceptions.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/limits/holders.h"
#include "common/site/access.h"
#include "common/site/exception_name.h"
#include "common/site/qos.h"
#include "common/site/qos_list.h"

/* One association's jobs in one job QOS, under one of steward's partition QOS. */
struct design {
	struct totals *totals;
	const struct user_totals *user;
	size_t at;
	const struct pool *pool;
	struct job_holders job; /* without a copy */
};

static bool is_per_user(const struct measure *measure)
{
	return fields[measure->per_user].on_qos == QOS_PER_USER;
}

/* A Grp limit on a line with Pool= is one count for that account and all below it. */
static bool is_own_count(const struct measure *measure)
{
	return fields[measure->per_user].placing == PLACING_OWN_ASSOC;
}

/* Whether the partition's QOS is where the usual value of this measure stands. Only then can a copy
 * be needed to give a user another value. */
static bool applies(const struct design *design, const struct measure *measure)
{
	const struct totals *totals = design->totals;

	if (measure->pool)
		return measure->pool == design->pool;
	if (!totals_have_exceptions(totals) || !measure_fits_partition_qos(measure))
		return false;
	if (!design->pool)
		return totals->has_cluster_qos;
	return totals->pools_take_totals &&
	       limits_on_pool_qos(totals->limits, design->pool, measure->per_user, measure->tres_id)
	                       .number == AMOUNT_UNSET;
}

/* The partition's QOS also counts what the user runs in an unlimited association, which would use
 * up the cap of their others. Those then need a count of their own, at the same value. */
static bool is_crowded_out(const struct design *design, size_t index)
{
	const struct measure *measure = &design->totals->measures[index];
	const struct user_totals *user = design->user;

	if (!is_per_user(measure) || user->values[design->at][index].number == AMOUNT_UNSET ||
	    measure_per_user(measure, design->job.partition_qos) == AMOUNT_UNSET)
		return false;
	for (size_t at = 0; at < user->count; at++)
		if (user->values[at][index].origin &&
		    user->values[at][index].number == AMOUNT_UNSET)
			return true;
	return false;
}

/* A value of the cluster's or the pool's own line makes nobody an exception, unless it is one that
 * Slurm reads from a job's QOS only. */
static bool is_for_everyone(const struct measure *measure, const struct setting *value)
{
	return value->origin->level == LEVEL_CLUSTER && !value->by_hand &&
	       !field_needs_job_qos(measure->per_user);
}

static bool association_is_enough(const struct design *design, const struct measure *measure)
{
	const struct holder holder = {.assoc = design->job.assoc};

	return !measure->pool && design->user->count == 1 &&
	       (!measure->tres_id ||
	        !limit_tested(&design->job, holder, measure->on_assoc, measure->tres_id).by_qos);
}

bool exception_cancels_count(const struct measure *measure, const struct site_assoc *assoc,
                             const struct site_qos *job_qos, uint64_t count)
{
	const struct job_holders job = {.assoc = assoc, .job_qos = job_qos};
	const struct holder holder = {.assoc = assoc};

	if (fields[measure->per_user].limit.replaces != measure->on_assoc ||
	    !is_per_user(measure) || !measure_fits_partition_qos(measure) || count == AMOUNT_UNSET)
		return false;

	const uint64_t own = limit_tested(&job, holder, measure->on_assoc, 0).value;

	return own < MIN(count, COUNT_LARGEST) &&
	       limit_tested(&job, holder, measure->grp, 0).value > own;
}

static void keep_tighter(const struct measure *measure, uint64_t other, struct setting *value)
{
	if (field_is_tighter(measure->per_user, other, value->number))
		value->number = other;
}

/* The line's value, but no looser than what steward may not cancel: the job QOS's own limit, a
 * value that an admin lowered on the partition's QOS, and the user's total on the cluster. */
static struct setting loosest_allowed(const struct design *design, size_t index)
{
	const struct totals *totals = design->totals;
	const struct measure *measure = &totals->measures[index];
	const uint64_t stored = measure_per_user(measure, design->job.partition_qos);
	const struct setting written =
		measure->pool ? limits_on_pool_qos(totals->limits, measure->pool, measure->per_user,
	                                           measure->tres_id)
			      : measure_in_policy(measure, limits_of_cluster(totals->limits));
	struct setting value = totals_in_qos(design->user, design->at, index);

	for (size_t i = 0; measure->pool && i < totals->measure_count; i++) {
		const struct setting total = totals_in_qos(design->user, design->at, i);

		if (total.field == measure->per_user && total.tres_id == measure->tres_id &&
		    total.number < value.number && applies(design, &totals->measures[i]))
			value = total;
	}
	keep_tighter(measure, measure_per_user(measure, design->job.job_qos), &value);
	if (written.number != AMOUNT_UNSET &&
	    field_is_tighter(measure->per_user, stored, written.number))
		keep_tighter(measure, stored, &value);
	return value;
}

/* The value that the copy must have for one measure. VALUE_NONE if it needs none. */
static struct setting carried(const struct design *design, size_t index, bool *lowers)
{
	const struct measure *measure = &design->totals->measures[index];
	const enum field field = measure->per_user;
	const struct setting wanted = totals_in_qos(design->user, design->at, index);
	const bool needs_own_count = is_crowded_out(design, index);

	if (!wanted.origin || !applies(design, measure) ||
	    (is_for_everyone(measure, &wanted) && !needs_own_count))
		return VALUE_NONE;
	if (!field_is_limit(field)) /* a Priority: the job QOS's own is never replaced */
		return measure_per_user(measure, design->job.job_qos) == AMOUNT_UNSET &&
		                       wanted.number != AMOUNT_UNSET
		               ? wanted
		               : VALUE_NONE;

	struct setting value = loosest_allowed(design, index);
	const uint64_t without = limit_of_qos(&design->job, field, measure->tres_id).value;
	const bool is_tighter = field_is_tighter(field, value.number, without);
	const bool is_new_count =
		value.number != AMOUNT_UNSET && (needs_own_count || is_own_count(measure));

	if ((value.number == without && !is_new_count) ||
	    (is_tighter && association_is_enough(design, measure)))
		return VALUE_NONE;
	if (without == AMOUNT_UNSET &&
	    exception_cancels_count(measure, design->job.assoc, design->job.job_qos, value.number))
		return VALUE_NONE;
	*lowers |= is_tighter;
	/* An unset value would leave the partition's limit in force. */
	if (value.number == AMOUNT_UNSET)
		value.number = fields[field].limit.is_minimum ? 0 : field_largest(field);
	return value;
}

/* Whether the copy has just the values of the nearest line's subject, and so can bear its name. */
static bool has_plain_name(const struct design *design, const struct exception *exception)
{
	const struct totals *totals = design->totals;
	const struct origin *origin = exception->origin;

	for (size_t i = 0; i < totals->all_count; i++) {
		const struct measure *measure = &totals->measures[i];

		if (!applies(design, measure))
			continue;

		struct limits *scope = measure->pool ? limits_of_pool(totals->limits, measure->pool)
		                                     : totals->limits;
		const struct user_limits *limits =
			origin->level == LEVEL_USER
				? limits_for(scope, origin->name, "root", NULL)
				: limits_for(scope, NULL, origin->name ? origin->name : "root",
		                             NULL);
		const struct setting limit = measure_in_policy(measure, limits);
		const bool differs =
			limit.origin && !is_for_everyone(measure, &limit) &&
			(limit.number != measure_per_user(measure, design->job.partition_qos) ||
		         is_own_count(measure));

		if (exception->values[i].by_hand ||
		    exception->values[i].origin != (differs ? limit.origin : NULL))
			return false;
	}
	return true;
}

/* Copies that come from the same lines have the same digest, whatever the lines' values are. */
static uint64_t digest(const struct totals *totals, const struct exception *exception)
{
	uint64_t hash = hash_byte(HASH_SEED, 0);

	for (size_t i = 0; i < totals->all_count; i++) {
		const struct setting *value = &exception->values[i];

		if (!value->origin)
			continue;

		const struct measure *measure = &totals->measures[i];
		char *text = must_format("%s %s %d %s", measure->pool ? measure->pool->name : "",
		                         measure->name, value->origin->pool != NULL,
		                         value->by_hand ? tres_amount_text(0, value->number).text
		                                        : value->origin->subject);

		hash = hash_bytes(hash, text, strlen(text) + 1);
		free(text);
	}
	return hash;
}

static struct qos_name name_of(const struct design *design, const struct exception *exception)
{
	const struct origin *origin = exception->origin;
	struct label subject = {"all"};

	if (origin->level != LEVEL_CLUSTER)
		subject = label_of("%s-%s", origin->level == LEVEL_USER ? "user" : "acct",
		                   origin->name);
	return exception_name(design->totals->site->cluster,
	                      design->pool ? design->pool->name : NULL, subject.text,
	                      has_plain_name(design, exception) ? 0
	                                                        : digest(design->totals, exception),
	                      exception->original->name);
}

static struct site_qos make_copy(const struct design *design, const struct exception *exception)
{
	const struct totals *totals = design->totals;
	const struct site_qos *original = exception->original;
	struct site *scratch = totals->scratch;
	struct site_qos copy =
		qos_copy(original, site_intern(scratch, name_of(design, exception).text));

	copy.flags = qos_list_with(scratch, copy.flags, "", QOS_OVER_PARTITION);
	/* With OverPartQOS, a limit copied from the original would go before the partition's. Where
	 * the partition's holds the job now, it must go on doing so. */
	for (struct setting value = VALUE_START;
	     value_next((struct holder){.qos = original}, &value);) {
		const struct setting unset = value_unset(value.field, value.tres_id);

		if (field_is_limit(value.field) &&
		    limit_of_qos(&design->job, value.field, value.tres_id).holder.qos != original)
			value_put_qos(scratch, &copy, &unset);
	}
	/* A pool's measures come last, and have taken the cluster's value into account. */
	for (size_t i = 0; i < totals->all_count; i++)
		if (exception->values[i].origin)
			value_put_qos(scratch, &copy, &exception->values[i]);
	if (!copy.priority) /* as slurmdbd gives it back */
		copy.priority = COUNT_UNSET;
	return copy;
}

/* Why a copy would not behave as the original does; NULL if it would. */
static const char *obstacle_of(const struct totals *totals, const struct exception *exception)
{
	const struct site *cluster = totals->cluster;
	const struct site_qos *original = exception->original;

	if (qos_has_limit(original, QOS_SHARED))
		return "its limits count several users together";
	if (original->is_preemptee || cluster->config.preempts_within_qos)
		return "its jobs can be preempted";
	if (qos_is_relative(original))
		return "its limits are relative";
	if (qos_limit_factor(original) > 1)
		return "its LimitFactor raises caps";
	for (size_t i = 0; i < cluster->partition_count; i++)
		if (exception->partitions[i] &&
		    !access_partition_qos(&cluster->partitions[i], exception->qos.name))
			return "a partition's AllowQos or DenyQos would shut the copy out";
	for (size_t i = 0; i < cluster->reservation_count; i++)
		if (qos_list_names(cluster->reservations[i].qos, original->name))
			return "a reservation names it";
	return NULL;
}

/* The result has no origin if the association's jobs need no copy there. */
static struct exception design_exception(const struct design *design)
{
	struct totals *totals = design->totals;
	const size_t partition_count = totals->cluster->partition_count;
	struct exception exception = {
		.assoc = design->at, .original = design->job.job_qos, .pool = design->pool};
	struct setting *values = must_alloc(totals->all_count, sizeof(*values));

	for (size_t i = 0; i < totals->all_count; i++) {
		values[i] = carried(design, i, &exception.lowers);
		if (values[i].origin &&
		    (!exception.origin || values[i].origin->level > exception.origin->level))
			exception.origin = values[i].origin;
	}
	if (exception.origin) {
		exception.values = arena_alloc(&totals->arena, totals->all_count * sizeof(*values));
		memcpy(exception.values, values, totals->all_count * sizeof(*values));
		exception.partitions = arena_alloc(&totals->arena, partition_count);
		exception.qos = make_copy(design, &exception);
	}
	free(values);
	return exception;
}

static bool has_pool_values(const struct totals *totals, const struct exception *exception)
{
	for (size_t i = totals->measure_count; i < totals->all_count; i++)
		if (exception->values[i].origin)
			return true;
	return false;
}

/* Whether a job of the design can run on this partition, under the design's partition QOS. */
static bool runs_on(const struct design *design, size_t partition)
{
	const struct totals *totals = design->totals;

	return totals->partition_qos[partition] == design->job.partition_qos &&
	       totals->partition_pools[partition] == design->pool &&
	       totals_can_run(totals, design->user, design->at, design->job.job_qos, partition);
}

/* of_cluster is the index of the same association's and QOS's copy for the cluster, if there is
 * one. It also serves each pool that would need the same values, so that those are one count. */
static void add_exception(const struct design *design, size_t of_cluster, struct exceptions *all)
{
	const struct totals *totals = design->totals;
	bool is_used = false;

	for (size_t i = 0; design->job.partition_qos && i < totals->cluster->partition_count; i++)
		is_used |= runs_on(design, i);

	struct exception designed = is_used ? design_exception(design) : (struct exception){0};

	if (!designed.origin)
		return;

	struct exception *exception = of_cluster < all->count ? &all->items[of_cluster] : NULL;

	if (!exception || exception->pool || has_pool_values(totals, &designed) ||
	    !qos_same_values(&exception->qos, &designed.qos))
		*(exception = ARRAY_ADD(all->items, all->count)) = designed;
	for (size_t i = 0; i < totals->cluster->partition_count; i++)
		exception->partitions[i] |= runs_on(design, i);
	exception->obstacle = obstacle_of(totals, exception);
}

static void add_exceptions(struct design design, struct exceptions *all)
{
	const struct pools *pools = limits_pools(design.totals->limits);
	const size_t of_cluster = all->count;

	for (size_t i = 0; i <= pools->count; i++) {
		design.pool = i ? &pools->items[i - 1] : NULL;
		design.job.partition_qos = totals_pool_qos(design.totals, design.pool);
		add_exception(&design, of_cluster, all);
	}
}

const struct exceptions *exceptions_of_user(struct totals *totals, struct user_totals *user)
{
	if (user->exceptions)
		return user->exceptions;

	struct exceptions *kept = arena_alloc(&totals->arena, sizeof(*kept)), all = {0};

	for (size_t at = 0; totals->has_hook && at < user->count; at++)
		for (size_t i = 0; i < user->job_qos_count; i++)
			add_exceptions((struct design){totals, user, at,
			                               .job = {.assoc = &user->assocs[at],
			                                       .job_qos = user->job_qos[i]}},
			               &all);
	kept->items = arena_alloc(&totals->arena, all.count * sizeof(*kept->items));
	for (; kept->count < all.count; kept->count++)
		kept->items[kept->count] = all.items[kept->count];
	free(all.items);
	return user->exceptions = kept;
}
