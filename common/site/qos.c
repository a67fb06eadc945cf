#include "common/site/qos.h"

#include <stdlib.h>

#include "common/base/text.h"
#include "common/site/exception_name.h"
#include "common/site/value.h"

bool qos_is_over_partition(const struct site_qos *qos)
{
	return text_list_has(qos->flags, QOS_OVER_PARTITION);
}

bool qos_is_relative(const struct site_qos *qos)
{
	return text_list_has(qos->flags, "Relative");
}

double qos_usage_factor(const struct site_qos *qos)
{
	return qos && qos->usage_factor ? strtod(qos->usage_factor, NULL) : 1;
}

double qos_time_factor(const struct site_qos *qos)
{
	return qos && text_list_has(qos->flags, "UsageFactorSafe") ? qos_usage_factor(qos) : 1;
}

double qos_limit_factor(const struct site_qos *qos)
{
	return qos->limit_factor ? strtod(qos->limit_factor, NULL) : 1;
}

bool qos_has_limit(const struct site_qos *qos, enum on_qos counting)
{
	for (struct setting value = VALUE_START; value_next((struct holder){.qos = qos}, &value);)
		if (fields[value.field].on_qos == counting)
			return true;
	return false;
}

struct site_qos qos_copy(const struct site_qos *original, const char *name)
{
	struct site_qos copy = *original;

	copy.id = 0;
	copy.name = name;
	copy.is_exception = true;
	copy.original = original->name;
	copy.description = name; /* Slurm 22.05 gives a job the description as SLURM_JOB_QOS */
	return copy;
}

bool qos_same_values(const struct site_qos *a, const struct site_qos *b)
{
	const struct holder first = {.qos = a}, second = {.qos = b};

	for (struct setting value = VALUE_START; value_next_of_either(first, second, &value);) {
		const struct setting other = value_read(second, value.field, value.tres_id);

		if (value.field != FIELD_DESCRIPTION && !value_same(&value, &other))
			return false;
	}
	return true;
}

void qos_relate(struct site *site)
{
	struct map preempted = {0};

	exception_recognize(site);
	for (size_t i = 0; i < site->qos_count; i++) {
		const char *rest = site->qos[i].preempt;

		for (struct label name; text_next_name(&rest, &name);)
			map_add(&preempted, name.text);
	}
	for (size_t i = 0; i < site->qos_count; i++)
		site->qos[i].is_preemptee = map_find(&preempted, site->qos[i].name) ||
		                            text_list_has(site->qos[i].preempt_mode, "within");
	map_clear(&preempted, NULL);
}
