/* A job has two QOS. For each limit, Slurm applies the first of the two that sets it: the
 * partition's, unless the job's has OverPartQOS. So a total needs that flag wherever a partition's
 * QOS has the same limit, and the flag is safe only if it lets no job past a limit of the site's.
 */
#include "common/caps/cap_qos_design.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/site/access.h"
#include "common/site/own_qos.h"
#include "common/site/qos.h"

/* One measure, in the QOS of the partitions that the jobs can use. */
struct partition_limits {
	uint64_t lowest_own;   /* the policy's value, which an exception may replace */
	uint64_t highest_own;  /* 0 if none is steward's */
	uint64_t lowest_other; /* an admin's */
	uint64_t common;       /* if all those partitions name one QOS */
	bool is_everywhere;
	bool cancels_rows; /* a pool's total stands in place of the associations' limit */
};

/* What the copy has to do about one measure. */
struct requirement {
	uint64_t amount; /* to carry; AMOUNT_UNSET leaves the original's */
	bool cancels_rows;
	bool counts, raises, keeps_limit;
	bool is_replaced, is_replaced_everywhere; /* by a partition's limit, without the flag */
	bool cancels_with_flag;
};

static bool names_qos(const char *list, const struct site_qos *qos)
{
	for (struct span item; text_next_item(&list, &item);) {
		const bool has_sign = *item.start == '-';

		if (span_matches((struct span){item.start + has_sign, item.length - has_sign},
		                 qos->name))
			return true;
	}
	return false;
}

const char *cap_qos_obstacle(const struct totals *totals, const struct site_qos *original,
                             const struct pool *pool)
{
	const struct site *cluster = totals->cluster;

	if (qos_has_limit(original, QOS_SHARED))
		return "its limits count several users together";
	if (original->is_preemptee || cluster->config.preempts_within_qos)
		return "its jobs can be preempted";
	if (qos_is_relative(original))
		return "its limits are relative";
	if (qos_limit_factor(original) > 1)
		return "its LimitFactor raises caps";
	for (size_t i = 0; i < cluster->partition_count; i++) {
		const struct site_partition *partition = &cluster->partitions[i];

		if ((!pool || pool_has(pool, partition->name)) &&
		    (names_qos(partition->allow_qos, original) ||
		     names_qos(partition->deny_qos, original)))
			return "a partition's AllowQos or DenyQos names it";
		if (totals->partition_qos[i] == original && qos_has_limit(original, QOS_PER_USER))
			return "it is a partition's QOS too";
	}
	for (size_t i = 0; i < cluster->reservation_count; i++)
		if (names_qos(cluster->reservations[i].qos, original))
			return "a reservation names it";
	return NULL;
}

static bool can_run_in(const struct totals *totals, const struct row_group *group,
                       const struct site_qos *original, size_t partition)
{
	return group->partitions[partition] &&
	       access_partition_qos(&totals->cluster->partitions[partition], original->name);
}

static struct partition_limits read_partitions(struct totals *totals, const struct row_group *group,
                                               const struct site_qos *original,
                                               const struct measure *measure)
{
	const struct limit of_cluster =
		measure_in_policy(measure, limits_of_cluster(totals->limits));
	struct partition_limits found = {AMOUNT_UNSET, 0, AMOUNT_UNSET, AMOUNT_UNSET, true, false};
	const struct site_qos *first = NULL;
	bool has_one_qos = true;

	for (size_t i = 0; i < totals->cluster->partition_count; i++) {
		if (!can_run_in(totals, group, original, i))
			continue;

		const struct site_qos *qos = totals->partition_qos[i];
		const struct pool *pool = totals_pool_at(totals, i);
		const uint64_t amount = measure_per_user(measure, qos);

		first = first ? first : qos;
		has_one_qos &= qos && qos == first;
		found.is_everywhere &= amount != AMOUNT_UNSET;
		found.cancels_rows |=
			pool && measure->tres_id &&
			measure_grp(measure, (struct holder){.qos = qos}) != AMOUNT_UNSET;
		if (!qos || amount == AMOUNT_UNSET)
			continue;

		const bool is_own =
			totals->view->settings.cap_qos && own_qos_is(totals->site, qos->name) &&
			!(pool && limits_on_pool_qos(totals->limits, pool, measure->per_user,
		                                     measure->tres_id)
		                                  .amount != AMOUNT_UNSET);

		if (is_own)
			found.highest_own = MAX(found.highest_own, amount);
		if (is_own && amount >= of_cluster.amount)
			found.lowest_own = MIN(found.lowest_own, amount);
		else
			found.lowest_other = MIN(found.lowest_other, amount);
	}
	if (has_one_qos)
		found.common = measure_per_user(measure, first);
	return found;
}

static struct requirement find_requirement(struct totals *totals, const struct row_group *group,
                                           const struct site_qos *original, size_t index)
{
	const struct measure *measure = &totals->measures[index];
	const struct partition_limits limits = read_partitions(totals, group, original, measure);
	const uint64_t total = group->totals[index].amount,
		       own = measure_per_user(measure, original);
	const bool own_is_first = qos_is_over_partition(original) && own != AMOUNT_UNSET;
	const bool is_held =
		limits.common != AMOUNT_UNSET && limits.common <= total && !own_is_first;
	/* Jobs that stand outside the total would still use up the partition's. */
	const bool needs_room = total > limits.lowest_own || group->has_row_outside[index];
	struct requirement need = {
		.amount = AMOUNT_UNSET,
		.counts = total < own && !is_held && !measure->no_qos_counts,
		.cancels_rows = limits.cancels_rows,
		.raises = needs_room && own > limits.lowest_own && !own_is_first,
		.keeps_limit = own < limits.highest_own && !own_is_first,
		.is_replaced =
			limits.lowest_own != AMOUNT_UNSET || limits.lowest_other != AMOUNT_UNSET,
		.is_replaced_everywhere = limits.is_everywhere,
	};

	if (need.counts || need.raises || (own != AMOUNT_UNSET && own > total))
		need.amount = MIN(MIN(own, total), COUNT_LARGEST);
	if (own == AMOUNT_UNSET && group->has_lower_count[index])
		need.amount = AMOUNT_UNSET;
	if (limits.lowest_other == AMOUNT_UNSET || own_is_first)
		return need;
	/* A lower total keeps the partition's limit only if it counts all that the user runs. */
	need.cancels_with_flag = own != AMOUNT_UNSET ||
	                         (need.amount != AMOUNT_UNSET &&
	                          (need.amount > limits.lowest_other || !group->has_every_job));
	if (need.cancels_with_flag && qos_is_over_partition(original))
		need.amount = AMOUNT_UNSET;
	return need;
}

static bool is_measured(const struct totals *totals, const struct setting *value)
{
	for (size_t i = 0; i < totals->measure_count; i++)
		if (totals->measures[i].per_user == value->field &&
		    totals->measures[i].tres_id == value->tres_id)
			return true;
	return false;
}

/* One that is no total of the policy's, so that which of the two QOS goes first decides it. */
static bool have_limit_in_common(const struct totals *totals, const struct site_qos *a,
                                 const struct site_qos *b)
{
	for (struct setting value = VALUE_START; value_next((struct holder){.qos = a}, &value);) {
		const struct setting other =
			value_read((struct holder){.qos = b}, value.field, value.tres_id);

		if (fields[value.field].on_qos != QOS_SETTING && value_is_set(&other) &&
		    !is_measured(totals, &value))
			return true;
	}
	return false;
}

static bool shares_a_limit(const struct totals *totals, const struct row_group *group,
                           const struct site_qos *original)
{
	for (size_t i = 0; i < totals->cluster->partition_count; i++) {
		const struct site_qos *qos = totals->partition_qos[i];

		if (qos && qos != original && have_limit_in_common(totals, qos, original) &&
		    can_run_in(totals, group, original, i))
			return true;
	}
	return false;
}

static bool gets_flag(const struct totals *totals, const struct row_group *group,
                      const struct site_qos *original, const struct requirement *required)
{
	bool is_needed = false, is_safe = !shares_a_limit(totals, group, original);

	for (const struct requirement *need = required; need < required + totals->measure_count;
	     need++) {
		is_needed |=
			need->keeps_limit || (need->amount != AMOUNT_UNSET && need->is_replaced);
		is_safe &= !need->cancels_with_flag;
	}
	return qos_is_over_partition(original) || (is_needed && is_safe);
}

static enum cap_qos_purpose purpose_of(const struct requirement *need,
                                       const struct row_group *group, bool is_first)
{
	const bool carries = need->amount != AMOUNT_UNSET;

	if (carries && need->counts && (group->has_several_rows || need->cancels_rows) &&
	    (is_first || !need->is_replaced_everywhere))
		return PURPOSE_COUNT;
	if (carries && need->raises && is_first)
		return PURPOSE_RAISE;
	return need->keeps_limit && is_first ? PURPOSE_KEEP_LIMIT : PURPOSE_NONE;
}

static enum partition_fault fault_of(const struct requirement *need, bool is_first)
{
	if (need->keeps_limit && !is_first)
		return PARTITION_CANCELS;
	return need->raises && !(is_first && need->amount != AMOUNT_UNSET) ? PARTITION_TOO_LOW
	                                                                   : PARTITION_FITS;
}

struct cap_qos cap_qos_design(struct totals *totals, const struct row_group *group,
                              const struct site_qos *original, enum partition_fault *faults)
{
	struct requirement *required = must_alloc(totals->measure_count, sizeof(*required));
	struct cap_qos copy = {
		.original = original,
		.values = arena_alloc(&totals->arena, totals->all_count * sizeof(*copy.values)),
	};

	for (size_t i = totals->measure_count; i < totals->all_count; i++)
		copy.values[i].amount = AMOUNT_UNSET;

	for (size_t i = 0; i < totals->measure_count; i++)
		required[i] = find_requirement(totals, group, original, i);
	copy.over_partition_qos = group->can_copy && gets_flag(totals, group, original, required);
	for (size_t i = 0; i < totals->measure_count; i++) {
		struct requirement *need = &required[i];
		const struct origin *origin = group->totals[i].origin;

		if (faults)
			faults[i] = MAX(faults[i], fault_of(need, copy.over_partition_qos));
		/* Without the flag, "unlimited" lifts nothing. */
		if (!group->can_copy || (need->amount == COUNT_LARGEST && !copy.over_partition_qos))
			need->amount = AMOUNT_UNSET;
		copy.purpose = MAX(copy.purpose, purpose_of(need, group, copy.over_partition_qos));
		copy.values[i] = (struct total){.amount = need->amount};
		if (need->amount == AMOUNT_UNSET)
			continue;
		copy.values[i] = (struct total){need->amount, origin, group->totals[i].by_hand};
		if (origin && (!copy.origin || origin->level > copy.origin->level))
			copy.origin = origin;
	}
	free(required);
	return copy;
}
