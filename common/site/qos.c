#include "common/site/qos.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "common/site/cap_qos_name.h"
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

void qos_relate(struct site *site)
{
	struct map preempted = {0};

	cap_qos_recognize(site);
	for (size_t i = 0; i < site->qos_count; i++) {
		const char *rest = site->qos[i].preempt;
		struct label name;

		for (struct span item; text_next_item(&rest, &item);) {
			snprintf(name.text, sizeof(name.text), "%.*s", SPAN_ARGS(item));
			map_add(&preempted, name.text);
		}
	}
	for (size_t i = 0; i < site->qos_count; i++)
		site->qos[i].is_preemptee = map_find(&preempted, site->qos[i].name) ||
		                            text_list_has(site->qos[i].preempt_mode, "within");
	map_clear(&preempted, NULL);
}
