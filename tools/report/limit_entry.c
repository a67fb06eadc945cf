#include "tools/report/limit_entry.h"

#include "common/base/text.h"
#include "common/budget/wording.h"
#include "common/waiting/limit_wording.h"

void limit_entry_put(struct json_object *entry, const char *name, const char *holder,
                     const struct job_limit *limit, const char *source)
{
	json_put_text(entry, "name", name);
	json_put_text(entry, "holder", holder);
	json_put_number(entry, "limit", limit->value);
	json_put_text(entry, "limit_text", limit_amount(limit, limit->value).text);
	json_put_number(entry, "in_use", limit->in_use);
	json_put_text(entry, "in_use_text",
	              limit->in_use == AMOUNT_UNSET ? NULL
	                                            : limit_amount(limit, limit->in_use).text);
	json_put_text(entry, "source", source);
}

const struct balance *job_limit_budget(const struct site *site, const struct job_limit *limit)
{
	const struct site_assoc *assoc = limit->counter.holder.assoc;

	if (!assoc || limit->field != FIELD_GRP_TRES_MINS)
		return NULL;
	return balance_on(site->balances, assoc, limit->tres->id);
}

struct label limit_entry_hours(uint64_t minutes)
{
	return label_of("%sh", hours_text((int64_t)minutes).text);
}

/* In place of the GrpTRESMins that follows Slurm's counter, and means nothing to a user. */
static void put_budget(struct json_object *entry, const struct balance *budget,
                       struct job_limit shown)
{
	const bool shows_use = shown.in_use != AMOUNT_UNSET;
	const struct label name = label_of("Budget %s", budget->tres);

	shown.value = budget->granted;
	shown.in_use = shows_use ? budget->spent + budget->booked : AMOUNT_UNSET;
	limit_entry_put(entry, name.text, balance_subject(budget).text, &shown,
	                balance_source(budget).text);
	json_put_text(entry, "limit_text", limit_entry_hours(shown.value).text);
	json_put_text(entry, "in_use_text",
	              shows_use ? limit_entry_hours(shown.in_use).text : NULL);
	json_put_text(entry, "budget", balance_text(budget, shows_use).text);
}

void job_limit_put(struct json_object *entry, const struct site *site, const struct viewer *viewer,
                   const struct job_limit *limit, const char *source)
{
	static const char *const private_keys[] = {"limit", "limit_text", "source", "budget"};
	const struct site_assoc *assoc = limit->counter.holder.assoc;
	const struct balance *budget = job_limit_budget(site, limit);
	struct job_limit shown = *limit;

	if (!field_counting(limit->field)->is_total || (assoc && !viewer_sees_usage(viewer, assoc)))
		shown.in_use = AMOUNT_UNSET;
	if (budget)
		put_budget(entry, budget, shown);
	else
		limit_entry_put(entry, limit_name(limit).text, limit_holder(site, limit).text,
		                &shown, source);
	for (size_t i = 0;
	     assoc && !viewer_sees_limits(viewer, assoc) && i < COUNT_OF(private_keys); i++)
		json_put_text(entry, private_keys[i], NULL);
}

void limit_entries_print(FILE *out, int indent, struct json_object *parent, const char *key)
{
	struct json_object *entry;

	for (size_t i = 0; (entry = json_item_at(parent, key, i)); i++) {
		const char *holder = json_text_at(entry, "holder");
		const char *in_use = json_text_at(entry, "in_use_text");
		struct label name = label_of("%s", json_text_at(entry, "name"));

		if (holder)
			text_append(name.text, sizeof(name.text), " of %s:", holder);
		output_line(out, "%*s%-16s %s%s%s (%s)", indent, "", name.text,
		            in_use ? in_use : "", in_use ? " in use of " : "",
		            json_text_at(entry, "limit_text"), json_text_at(entry, "source"));
	}
}
