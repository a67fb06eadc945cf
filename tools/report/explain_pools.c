/* A user's limits in each pool: the value that Slurm enforces, what is in use, and the line. */
#include <stdlib.h>

#include "common/caps/reach.h"
#include "common/caps/reach_advice.h"
#include "common/site/access.h"
#include "tools/report/explain_parts.h"

uint64_t explain_reach(const struct subject *subject, struct totals *totals, size_t index)
{
	size_t count;
	const struct site_assoc *assocs = site_user_assocs(subject->site, subject->name, &count);
	struct user_totals *user = totals_of_user(totals, assocs, count);
	const struct measure *measure = &totals->measures[index];
	const struct reach *reach = &reach_of_user(totals, user)[index];
	const uint64_t amount = reach_with_jobs(totals, assocs, count, index, &subject->jobs);

	if (amount <= reach->total.number)
		return amount;

	char *cause =
		reach->amount > reach->total.number
			? reach_cause(totals, user, index)
			: must_strdup("Jobs from before a change keep their size and their QOS. "
	                              "That ends with them.");

	explain_note(subject, "%s can reach %s=%s%s%s, past the cap of %s. %s", subject->name,
	             measure->name, tres_amount_text(measure->tres_id, amount).text,
	             measure->pool ? " in pool " : "", measure->pool ? measure->pool->name : "",
	             tres_amount_text(measure->tres_id, reach->total.number).text, cause);
	free(cause);
	return amount;
}

/* One limit of one association. */
struct pool_limit {
	const struct subject *subject;
	struct totals *totals;
	struct user_totals *user;
	size_t at, index;
};

/* The QOS that holds a job in the association's default QOS, on some partition of the pool. */
static const struct site_qos *holder_of(const struct pool_limit *limit)
{
	struct totals *totals = limit->totals;
	const struct measure *measure = &totals->measures[limit->index];
	const struct site_qos *pool_qos = totals_pool_qos(totals, measure->pool);
	const struct site_qos *original = totals_find_qos(
		totals, access_default_qos(totals->site, &limit->user->assocs[limit->at]));

	for (size_t i = 0; i < totals->cluster->partition_count; i++) {
		const struct site_qos *copy =
			exception_qos_on(totals, limit->user, limit->at, original, i);

		if (totals->partition_pools[i] == measure->pool && copy != original &&
		    measure_per_user(measure, copy) != AMOUNT_UNSET)
			return copy;
	}
	return pool_qos;
}

/* The pool's QOS counts all that runs there, in an exception QOS too. */
static uint64_t use_of(const struct pool_limit *limit, const struct site_qos *holder)
{
	const struct subject *subject = limit->subject;
	const struct measure *measure = &limit->totals->measures[limit->index];
	const struct site_assoc *assoc = &limit->user->assocs[limit->at];
	const bool is_per_user = fields[measure->per_user].on_qos == QOS_PER_USER,
		   is_one_count = fields[measure->per_user].placing == PLACING_OWN_ASSOC;
	struct usage_key key = {
		.holder.qos = is_one_count ? holder : totals_pool_qos(limit->totals, measure->pool),
		.is_per_user = is_per_user,
		.uid = subject->uid};

	if (!key.holder.qos ||
	    (!is_per_user &&
	     !viewer_sees_usage(subject->viewer, site_parent(subject->site, assoc))))
		return AMOUNT_UNSET;
	key.account = is_per_user || is_one_count ? NULL : assoc->account;
	return usage_of_field(usage_find(subject->site, key), measure->per_user, measure->tres_id);
}

static void add_limit(const struct pool_limit *limit, uint64_t reach, struct json_object *list)
{
	const struct setting wanted = totals_in_qos(limit->user, limit->at, limit->index);
	const struct measure *measure = &limit->totals->measures[limit->index];
	const struct site_qos *holder = holder_of(limit);
	const uint64_t stored = measure_per_user(measure, holder);
	const char *account = limit->user->assocs[limit->at].account;
	const bool names_account =
		fields[measure->per_user].limit.is_per_account && limit->user->count > 1;
	const struct job_limit shown = {
		measure->per_user, tres_by_id(&limit->subject->site->tres, measure->tres_id),
		.value = stored == field_largest(measure->per_user) ? AMOUNT_UNSET : stored,
		.in_use = use_of(limit, holder)};
	struct json_object *entry = json_put_object(list, NULL);
	struct label source = {""};

	if (shown.value != wanted.number)
		source = label_of("the policy says %s: ", limit_amount(&shown, wanted.number).text);
	text_append(source.text, sizeof(source.text), "%s",
	            wanted.by_hand ? "set by hand on the association"
	                           : limit_line(wanted.origin).text);
	limit_entry_put(entry, measure->name, names_account ? account : NULL, &shown, source.text);
	json_put_text(entry, "account", account);
	json_put_number(entry, "reach", reach);
}

/* Whether an earlier association has shown the same. A count for each account is another one in
 * each. */
static bool is_repeat(const struct pool_limit *limit)
{
	const struct field_info *field = &fields[limit->totals->measures[limit->index].per_user];
	const struct setting own = totals_in_qos(limit->user, limit->at, limit->index);

	for (size_t at = 0; at < limit->at; at++) {
		const struct setting earlier = totals_in_qos(limit->user, at, limit->index);

		if (earlier.origin == own.origin && earlier.number == own.number &&
		    (!field->limit.is_per_account ||
		     limit->user->assocs[at].account == limit->user->assocs[limit->at].account))
			return true;
	}
	return false;
}

static bool is_enforced(const struct totals *totals, const struct pool *pool)
{
	for (size_t i = 0; i < totals->cluster->partition_count; i++)
		if (pool_has(pool, totals->cluster->partitions[i].name) &&
		    totals->partition_pools[i] != pool)
			return false;
	return true;
}

static void add_pool(struct pool_limit limit, const struct pool *pool, struct json_object *entry)
{
	struct totals *totals = limit.totals;
	const bool holds = is_enforced(totals, pool);

	json_put_text(entry, "name", pool->name);
	json_put_text(entry, "partitions", pool->partitions);
	json_put_bool(entry, "enforced", holds);

	struct json_object *list = json_put_array(entry, "limits");

	for (limit.index = totals->measure_count; limit.index < totals->all_count; limit.index++) {
		if (totals->measures[limit.index].pool != pool)
			continue;

		const bool has_reach =
			holds &&
			reach_of_user(totals, limit.user)[limit.index].total.number != AMOUNT_UNSET;
		const uint64_t reach = has_reach ? explain_reach(limit.subject, totals, limit.index)
		                                 : AMOUNT_UNSET;

		for (limit.at = 0; limit.at < limit.user->count; limit.at++)
			if (totals_in_qos(limit.user, limit.at, limit.index).origin &&
			    !is_repeat(&limit))
				add_limit(&limit, reach, list);
	}
}

void explain_pools(const struct subject *subject, struct totals *totals, struct user_totals *user)
{
	const struct pools *pools = limits_pools(totals->limits);
	struct json_object *list = json_object_object_get(subject->report, "pools");

	for (const struct pool *pool = pools->items; pool && pool < pools->items + pools->count;
	     pool++) {
		size_t at = 0;

		while (at < user->count && !totals_can_run_in_pool(totals, user, at, pool))
			at++;
		if (at < user->count)
			add_pool((struct pool_limit){subject, totals, .user = user}, pool,
			         json_put_object(list, NULL));
	}
}
