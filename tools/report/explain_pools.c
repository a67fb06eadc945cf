/* A user's limits in each pool: the value that Slurm enforces, what is in use, and the line. */
#include <stdlib.h>
#include <string.h>

#include "common/caps/reach_advice.h"
#include "common/site/access.h"
#include "tools/report/explain_parts.h"

/* One limit of one association. */
struct pool_limit {
	const struct subject *subject;
	struct totals *totals;
	struct user_totals *user;
	size_t row, index;
};

/* The QOS whose value a job in the row's default QOS is held to. */
static const struct site_qos *holder_of(const struct pool_limit *limit)
{
	struct totals *totals = limit->totals;
	const struct measure *measure = &totals->measures[limit->index];
	const struct site_qos *original = totals_find_qos(
		totals, access_default_qos(totals->site, &limit->user->rows[limit->row]));
	const struct site_qos *copy =
		cap_qos_in_effect(totals, limit->user, limit->row, original, measure->pool);
	const bool is_for_pool = copy && !cap_qos_is_for_pool(totals->site->cluster, copy, NULL);

	return is_for_pool && measure_per_user(measure, copy) != AMOUNT_UNSET
	               ? copy
	               : totals_pool_qos(totals, measure->pool);
}

/* The pool's QOS counts all that runs there, in a cap QOS too. */
static uint64_t use_of(const struct pool_limit *limit, const struct site_qos *holder)
{
	const struct subject *subject = limit->subject;
	const struct measure *measure = &limit->totals->measures[limit->index];
	const struct site_assoc *row = &limit->user->rows[limit->row];
	const bool is_per_user = fields[measure->per_user].on_qos == QOS_PER_USER,
		   is_one_count = fields[measure->per_user].placing == PLACING_OWN_ROW;
	struct usage_key key = {
		.holder.qos = is_one_count ? holder : totals_pool_qos(limit->totals, measure->pool),
		.is_per_user = is_per_user,
		.uid = subject->uid};

	if (!key.holder.qos ||
	    (!is_per_user && !viewer_sees_usage(subject->viewer, site_parent(subject->site, row))))
		return AMOUNT_UNSET;
	key.account = is_per_user || is_one_count ? NULL : row->account;
	return explain_use(subject->site, key, measure->per_user, measure->tres_id);
}

static void put_amount(struct json_object *entry, const char *key, const char *text_key,
                       const struct measure *measure, uint64_t amount, const char *if_unset)
{
	json_put_number(entry, key, amount);
	json_put_text(entry, text_key,
	              amount == AMOUNT_UNSET
	                      ? if_unset
	                      : value_label(&(struct setting){measure->per_user, measure->tres_id,
	                                                      amount, NULL})
	                                .text);
}

static char *source_of(const struct measure *measure, struct total wanted, uint64_t in_force)
{
	char *line = wanted.by_hand ? must_strdup("set by hand on the association")
	                            : explain_line(wanted.origin);

	if (in_force == wanted.amount)
		return line;

	char *both = must_format(
		"the policy says %s: %s",
		wanted.amount == AMOUNT_UNSET
			? "unlimited"
			: value_label(&(struct setting){measure->per_user, measure->tres_id,
	                                                wanted.amount, NULL})
				  .text,
		line);

	free(line);
	return both;
}

static void note_reach(const struct pool_limit *limit, const struct reach *reach)
{
	const struct measure *measure = &limit->totals->measures[limit->index];
	char *cause = reach_cause(limit->totals, limit->user, limit->index);

	explain_note(limit->subject, "%s can reach %s=%s in pool %s, past the cap of %s. %s",
	             limit->subject->name, measure->name,
	             tres_amount_text(measure->tres_id, reach->amount).text, measure->pool->name,
	             tres_amount_text(measure->tres_id, reach->total.amount).text, cause);
	free(cause);
}

/* Running jobs keep their QOS, so those that began before the user got this one are not counted in
 * it. */
static uint64_t uncounted(const struct pool_limit *limit, const struct site_qos *holder,
                          uint64_t in_use)
{
	const struct measure *measure = &limit->totals->measures[limit->index];
	const uint64_t counted =
		holder ? explain_use(limit->subject->site,
	                             (struct usage_key){{.qos = holder},
	                                                .is_per_user = true,
	                                                .uid = limit->subject->uid},
	                             measure->per_user, measure->tres_id)
		       : 0;

	return in_use == AMOUNT_UNSET || counted > in_use ? 0 : in_use - counted;
}

static void add_limit(const struct pool_limit *limit, struct total wanted, bool is_enforced,
                      struct json_object *list)
{
	const struct measure *measure = &limit->totals->measures[limit->index];
	const struct site_qos *holder = holder_of(limit);
	const uint64_t stored = measure_per_user(measure, holder), in_use = use_of(limit, holder);
	const uint64_t in_force =
		stored == field_largest(measure->per_user) ? AMOUNT_UNSET : stored;
	const struct reach *reach = &reach_of_user(limit->totals, limit->user)[limit->index];
	const bool has_reach = is_enforced && reach->total.amount != AMOUNT_UNSET;
	struct json_object *entry = json_put_object(list, NULL);
	char *source = source_of(measure, wanted, in_force);

	json_put_text(entry, "name", measure->name);
	json_put_text(entry, "account", limit->user->rows[limit->row].account);
	put_amount(entry, "limit", "limit_text", measure, in_force, "unlimited");
	put_amount(entry, "in_use", "in_use_text", measure, in_use, NULL);
	json_put_number(entry, "reach",
	                has_reach && reach->amount != AMOUNT_UNSET
	                        ? reach->amount + (reach->amount > reach->total.amount
	                                                   ? 0
	                                                   : uncounted(limit, holder, in_use))
	                        : AMOUNT_UNSET);
	json_put_text(entry, "source", source);
	free(source);
}

static struct total wanted_by(const struct pool_limit *limit, size_t row)
{
	const struct total own = limit->user->values[row][limit->index];
	const bool is_total =
		fields[limit->totals->measures[limit->index].per_user].on_qos == QOS_PER_USER;

	return is_total && own.amount && own.amount != AMOUNT_UNSET
	               ? totals_largest(limit->user, NULL, limit->index)
	               : own;
}

/* Whether an earlier row has shown the same. A count for each account is another one in each. */
static bool is_repeat(const struct pool_limit *limit)
{
	const struct field_info *field = &fields[limit->totals->measures[limit->index].per_user];
	const struct total own = wanted_by(limit, limit->row);

	for (size_t row = 0; row < limit->row; row++)
		if (wanted_by(limit, row).origin == own.origin &&
		    wanted_by(limit, row).amount == own.amount &&
		    (field->on_qos != QOS_SHARED || field->placing == PLACING_OWN_ROW ||
		     limit->user->rows[row].account == limit->user->rows[limit->row].account))
			return true;
	return false;
}

static bool is_enforced(const struct totals *totals, const struct pool *pool)
{
	for (size_t i = 0; i < totals->cluster->partition_count; i++)
		if (pool_has(pool, totals->cluster->partitions[i].name) &&
		    totals_pool_at(totals, i) != pool)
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
		const struct reach *reach = &reach_of_user(totals, limit.user)[limit.index];

		if (totals->measures[limit.index].pool != pool)
			continue;
		for (limit.row = 0; limit.row < limit.user->count; limit.row++)
			if (wanted_by(&limit, limit.row).origin && !is_repeat(&limit))
				add_limit(&limit, wanted_by(&limit, limit.row), holds, list);
		if (reach->amount > reach->total.amount)
			note_reach(&limit, reach);
	}
}

void explain_pools(const struct subject *subject, struct totals *totals, struct user_totals *user)
{
	const struct pools *pools = limits_pools(totals->limits);
	struct json_object *list = json_object_object_get(subject->report, "pools");

	for (const struct pool *pool = pools->items; pool && pool < pools->items + pools->count;
	     pool++) {
		size_t row = 0;

		while (row < user->count && !totals_row_is_in_pool(totals, user, row, pool))
			row++;
		if (row < user->count)
			add_pool((struct pool_limit){subject, totals, .user = user}, pool,
			         json_put_object(list, NULL));
	}
}
