#include "common/limits/holders.h"

#include "common/limits/rule.h"
#include "common/site/qos.h"

static uint64_t read_qos(const void *unused, const void *qos, enum field field, uint32_t tres_id)
{
	(void)unused;
	return value_read((struct holder){.qos = qos}, field, tres_id).number;
}

static struct rule_qos describe(const struct site_qos *qos)
{
	if (!qos)
		return (struct rule_qos){0};
	return (struct rule_qos){qos, qos_is_over_partition(qos),
	                         qos->limit_factor ? qos_limit_factor(qos) : 0};
}

static enum limit_level level_of(const struct job_holders *job, const struct qos_order *order,
                                 struct holder holder)
{
	if (holder.qos)
		return holder.qos == order->at[AT_FIRST_QOS].qos ? AT_FIRST_QOS : AT_SECOND_QOS;
	return holder.assoc == job->assoc ? AT_ASSOC : AT_ACCOUNT_ABOVE;
}

struct tested_limit limit_tested(const struct job_holders *job, struct holder holder,
                                 enum field field, uint32_t tres_id)
{
	const uint64_t stored = value_read(holder, field, tres_id).number;
	const struct qos_order order =
		rule_order(read_qos, NULL, describe(job->partition_qos), describe(job->job_qos));
	const struct ruling ruling =
		rule_apply(&order, level_of(job, &order, holder), field, tres_id, stored);

	return (struct tested_limit){field,        tres_id,       holder,          stored,
	                             ruling.value, ruling.by_qos, ruling.by_field, 0};
}

/* Changes limit only if Slurm tests this holder. Most set no value, and need no ruling. */
static bool try_holder(const struct job_holders *job, struct holder holder,
                       struct tested_limit *limit)
{
	if (value_read(holder, limit->field, limit->tres_id).number == AMOUNT_UNSET)
		return false;

	struct tested_limit tested = limit_tested(job, holder, limit->field, limit->tres_id);

	tested.depth = limit->depth;
	if (tested.value != AMOUNT_UNSET)
		*limit = tested;
	return tested.value != AMOUNT_UNSET;
}

struct tested_limit limit_of_qos(const struct job_holders *job, enum field field, uint32_t tres_id)
{
	struct tested_limit limit = {field, tres_id, .stored = AMOUNT_UNSET, .value = AMOUNT_UNSET,
	                             .by_field = FIELD_NONE};

	if (!try_holder(job, (struct holder){.qos = job->partition_qos}, &limit))
		try_holder(job, (struct holder){.qos = job->job_qos}, &limit);
	return limit;
}

/* Counted, so that a tree that was read in the middle of a change cannot loop. */
static const struct site_assoc *above(const struct job_holders *job, const struct site_assoc *assoc,
                                      struct tested_limit *limit)
{
	if (!job->site || field_is_inherited(limit->field) ||
	    limit->depth++ > job->site->account_count)
		return NULL;
	return site_parent(job->site, assoc);
}

bool limit_next(const struct job_holders *job, struct tested_limit *limit)
{
	const struct site_assoc *last = limit->holder.assoc;

	if (limit->holder.qos)
		return false;
	if (!last) {
		*limit = limit_of_qos(job, limit->field, limit->tres_id);
		if (limit->holder.qos)
			return true;
	}
	for (const struct site_assoc *assoc = last ? above(job, last, limit) : job->assoc; assoc;
	     assoc = above(job, assoc, limit))
		if (try_holder(job, (struct holder){.assoc = assoc}, limit))
			return true;
	return false;
}
