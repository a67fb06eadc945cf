#include "common/limits/rule.h"

static const struct ruling untested = {AMOUNT_UNSET, NULL, FIELD_NONE};

static bool is_read(const struct qos_order *order, enum limit_level level, enum field field)
{
	const void *qos = order->at[level].qos;

	return qos && (qos == order->job_qos || !field_needs_job_qos(field));
}

static uint64_t read_at(const struct qos_order *order, enum limit_level level, enum field field,
                        uint32_t tres_id)
{
	if (!is_read(order, level, field))
		return AMOUNT_UNSET;
	return order->read(order->context, order->at[level].qos, field, tres_id);
}

uint64_t rule_of_qos(const struct qos_order *order, enum field field, uint32_t tres_id)
{
	const uint64_t first = read_at(order, AT_FIRST_QOS, field, tres_id);

	return first != AMOUNT_UNSET ? first : read_at(order, AT_SECOND_QOS, field, tres_id);
}

static struct ruling scale(const struct qos_order *order, enum field field, uint64_t stored)
{
	const struct rule_qos *scaling =
		&order->at[order->at[AT_FIRST_QOS].limit_factor > 0 ? AT_FIRST_QOS : AT_SECOND_QOS];
	const double factor = scaling->limit_factor, value = (double)stored * factor;

	if (!fields[field].limit.is_scaled || factor <= 0 || factor == 1 || stored == AMOUNT_UNSET)
		return (struct ruling){stored, NULL, FIELD_NONE};
	return (struct ruling){value < (double)INT64_MAX ? (uint64_t)value : AMOUNT_UNSET,
	                       scaling->qos, FIELD_LIMIT_FACTOR};
}

static struct ruling on_assoc(const struct qos_order *order, enum field field, uint32_t tres_id,
                              uint64_t stored)
{
	/* If a QOS has this very field, no other replaces it, and the hook is spared the search. */
	const bool is_on_qos = fields[field].on_qos != QOS_NO;
	const enum field first = is_on_qos ? field : 0, end = is_on_qos ? field + 1 : FIELD_COUNT;

	for (enum limit_level level = AT_FIRST_QOS; level < AT_ASSOC; level++)
		for (enum field other = first; other < end; other++)
			if (fields[other].limit.replaces == field &&
			    read_at(order, level, other, tres_id) != AMOUNT_UNSET)
				return (struct ruling){AMOUNT_UNSET, order->at[level].qos, other};
	return scale(order, field, stored);
}

struct ruling rule_apply(const struct qos_order *order, enum limit_level level, enum field field,
                         uint32_t tres_id, uint64_t stored)
{
	if (!field_is_limit(field) || (level == AT_ACCOUNT_ABOVE && field_is_inherited(field)))
		return untested;
	if (level == AT_ASSOC || level == AT_ACCOUNT_ABOVE)
		return on_assoc(order, field, tres_id, stored);
	if (!is_read(order, level, field))
		return untested;
	if (level == AT_SECOND_QOS && read_at(order, AT_FIRST_QOS, field, tres_id) != AMOUNT_UNSET)
		return (struct ruling){AMOUNT_UNSET, order->at[AT_FIRST_QOS].qos, field};
	return (struct ruling){stored, NULL, FIELD_NONE};
}
