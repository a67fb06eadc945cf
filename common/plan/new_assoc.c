#include "common/plan/new_assoc.h"

#include <stdlib.h>

#include "common/base/text.h"
#include "common/plan/desired.h"
#include "common/plan/ownership.h"
#include "common/site/qos_list.h"

static void fill(struct store *owned, struct site *site, struct site_assoc *assoc,
                 struct desired_value desired)
{
	const struct holder holder = {.assoc = assoc};
	const struct setting present =
		value_read(holder, desired.value.field, desired.value.tres_id);

	if (value_is_set(&present) || !value_is_set(&desired.value))
		return;
	ownership_intend(owned, holder, &present, &desired.value, NULL);
	value_put_assoc(site, assoc, &desired.value);
}

static const char *qos_in_force(struct site *site, const struct site_assoc *assoc)
{
	const char **lists = NULL, *in_force = NULL;
	size_t count = 0;

	for (; assoc && count <= site->account_count; assoc = site_parent(site, assoc))
		*ARRAY_ADD(lists, count) = assoc->qos;
	while (count--)
		in_force = qos_list_in_force(site, in_force, lists[count]);
	free(lists);
	return in_force;
}

/* A QOS rule that slurmdbd would refuse must not cost the user their association. */
static void fill_qos(struct store *owned, struct site *site, struct site_assoc *assoc,
                     const struct rules *rules)
{
	const struct desired_value fallback = desired_default_qos(rules);
	const struct text_rule *unknown;

	qos_rules_unknown(site, rules, &unknown);
	if (unknown)
		return;
	fill(owned, site, assoc, desired_qos(site, rules, NULL));
	if (fallback.origin && text_list_has(qos_in_force(site, assoc), fallback.value.text))
		fill(owned, site, assoc, fallback);
}

void new_assoc_fill(struct store *owned, const struct view *view, struct limits *limits,
                    struct site *site, struct site_assoc *assoc, const char *parent)
{
	const struct rules *rules = rules_find(&view->users, assoc->user);
	const struct user_limits *own = limits_for(limits, assoc->user, assoc->account, parent);
	const struct user_limits *above = limits_for(limits, NULL, assoc->account, parent);

	for (size_t i = 0; i < own->cap_count; i++)
		fill(owned, site, assoc,
		     desired_of_limit(FIELD_GRP_TRES, own->caps[i].tres_id, own->caps[i].limit));
	fill(owned, site, assoc, desired_of_limit(FIELD_FAIRSHARE, 0, own->fairshare));
	fill(owned, site, assoc,
	     desired_job_count(FIELD_MAX_JOBS, rules, own, above->max_jobs.amount != AMOUNT_UNSET));
	fill(owned, site, assoc,
	     desired_job_count(FIELD_MAX_SUBMIT_JOBS, rules, own,
	                       above->max_submit_jobs.amount != AMOUNT_UNSET));
	if (rules)
		fill_qos(owned, site, assoc, rules);
}

static void settle(struct store *owned, const struct site_assoc *filled,
                   const struct site_assoc *stored, enum field field, uint32_t tres_id)
{
	const struct holder holder = {.assoc = stored};
	const struct setting wanted = value_read((struct holder){.assoc = filled}, field, tres_id);
	const struct setting found = value_read(holder, field, tres_id);

	if (value_is_set(&wanted) && value_same(&wanted, &found))
		ownership_settle(owned, holder, &found);
}

void new_assoc_settle(struct store *owned, const struct site_assoc *filled,
                      const struct site_assoc *stored)
{
	static const enum field plain[] = {
		FIELD_FAIRSHARE,       FIELD_MAX_JOBS, FIELD_MAX_SUBMIT_JOBS, FIELD_GRP_JOBS,
		FIELD_GRP_SUBMIT_JOBS, FIELD_QOS,      FIELD_DEFAULT_QOS};

	for (size_t i = 0; i < tres_set_count(filled->grp_tres); i++)
		settle(owned, filled, stored, FIELD_GRP_TRES, filled->grp_tres->items[i].id);
	for (size_t i = 0; i < COUNT_OF(plain); i++)
		settle(owned, filled, stored, plain[i], 0);
}
