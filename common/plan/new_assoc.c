#include "common/plan/new_assoc.h"

#include "common/base/text.h"
#include "common/plan/ownership.h"
#include "common/plan/wish.h"

static void fill(struct store *owned, struct site *site, struct site_assoc *assoc, struct wish wish)
{
	const struct holder holder = {.assoc = assoc};
	const struct setting present = value_read(holder, wish.value.field, wish.value.tres_id);

	if (value_is_set(&present) || !value_is_set(&wish.value))
		return;
	ownership_intend(owned, holder, &present, &wish.value, NULL);
	value_put_assoc(site, assoc, &wish.value);
}

/* A QOS rule that slurmdbd would refuse must not cost the user their association. */
static bool qos_rules_hold(const struct site *site, const struct rules *rules)
{
	const struct text_rule *lists[] = {&rules->qos, &rules->qos_added, &rules->qos_removed,
	                                   &rules->default_qos};

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		if (qos_rule_unknown(site, lists[i]).text[0])
			return false;
	return true;
}

void new_assoc_fill(struct store *owned, const struct view *view, struct limits *limits,
                    struct site *site, struct site_assoc *assoc, const char *parent)
{
	const struct rules *rules = rules_find(&view->users, assoc->user);
	const struct user_limits *own = limits_for(limits, assoc->user, assoc->account, parent);
	const struct user_limits *above = limits_for(limits, NULL, assoc->account, parent);

	for (size_t i = 0; i < own->cap_count; i++)
		fill(owned, site, assoc,
		     wish_of_limit(FIELD_GRP_TRES, own->caps[i].tres_id, own->caps[i].limit));
	fill(owned, site, assoc, wish_of_limit(FIELD_FAIRSHARE, 0, own->fairshare));
	fill(owned, site, assoc,
	     wish_user_count(FIELD_MAX_JOBS, rules, own, above->max_jobs.amount != AMOUNT_UNSET));
	fill(owned, site, assoc,
	     wish_user_count(FIELD_MAX_SUBMIT_JOBS, rules, own,
	                     above->max_submit_jobs.amount != AMOUNT_UNSET));
	if (rules && qos_rules_hold(site, rules)) {
		fill(owned, site, assoc, wish_qos(site, rules, NULL));
		fill(owned, site, assoc, wish_default_qos(rules));
	}
}
