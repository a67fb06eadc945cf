#include "common/policy/desired.h"

#include "common/base/text.h"
#include "common/site/qos_list.h"

struct setting desired_of_limit(enum field field, uint32_t tres_id, struct setting limit)
{
	const bool is_default = field == FIELD_FAIRSHARE && limit.number == 1;

	return (struct setting){field, tres_id, is_default ? AMOUNT_UNSET : limit.number,
	                        .origin = limit.origin};
}

struct setting desired_below(enum field field, uint32_t tres_id, struct setting limit,
                             bool limited_above)
{
	if (limit.origin && limit.number == AMOUNT_UNSET && limited_above)
		limit.number = field_largest(field);
	return desired_of_limit(field, tres_id, limit);
}

struct setting desired_qos(struct site *site, const struct rules *rules, const char *base)
{
	struct setting desired = value_unset(FIELD_QOS, 0);
	struct names names = {0};

	if (!rules || !(rules->qos.text || rules->qos_added.text || rules->qos_removed.text))
		return desired;
	desired.origin = rules->qos.text         ? &rules->qos.origin
	                 : rules->qos_added.text ? &rules->qos_added.origin
	                                         : &rules->qos_removed.origin;
	base = rules->qos.text ? rules->qos.text : base;
	qos_list_add_items(&names, "", base, rules->qos_removed.text);
	qos_list_add_items(&names, base ? "" : "+", rules->qos_added.text, rules->qos_removed.text);
	if (!base)
		qos_list_add_items(&names, "-", rules->qos_removed.text, NULL);
	desired.text = qos_list_of(site, &names);
	return desired;
}

struct setting desired_default_qos(const struct rules *rules)
{
	struct setting desired = value_unset(FIELD_DEFAULT_QOS, 0);

	if (rules && rules->default_qos.text) {
		desired.text = rules->default_qos.text;
		desired.origin = &rules->default_qos.origin;
	}
	return desired;
}

struct label qos_rules_unknown(const struct site *site, const struct rules *rules,
                               const struct text_rule **rule)
{
	const struct text_rule *lists[] = {&rules->qos, &rules->qos_added, &rules->qos_removed,
	                                   &rules->default_qos};
	struct label name;

	for (size_t i = 0; i < COUNT_OF(lists); i++) {
		const char *list = lists[i]->text;

		*rule = lists[i];
		while (text_next_name(&list, &name))
			if (!site_find_qos(site, name.text))
				return name;
	}
	*rule = NULL;
	return (struct label){""};
}
