#include "tools/report/limit_entry.h"

#include "common/base/text.h"
#include "common/waiting/limit_wording.h"

struct json_object *limit_entry_put(struct json_object *entry, const struct limit_entry *limit)
{
	const struct label value = value_amount(limit->field, limit->tres_id, limit->value);
	const struct label in_use = value_amount(limit->field, limit->tres_id, limit->in_use);

	json_put_text(entry, "name", limit->name);
	json_put_text(entry, "holder", limit->holder);
	json_put_number(entry, "limit", limit->hides_value ? AMOUNT_UNSET : limit->value);
	json_put_text(entry, "limit_text", limit->hides_value ? NULL : value.text);
	json_put_number(entry, "in_use", limit->in_use);
	json_put_text(entry, "in_use_text", limit->in_use == AMOUNT_UNSET ? NULL : in_use.text);
	json_put_text(entry, "source", limit->hides_value ? NULL : limit->source);
	return entry;
}

void job_limit_put(struct json_object *entry, const struct site *site, const struct viewer *viewer,
                   const struct job_limit *limit, const char *source)
{
	const struct site_assoc *assoc = limit->counter.holder.assoc;
	const bool shows_use = field_counting(limit->field)->is_total &&
	                       (!assoc || viewer_sees_usage(viewer, assoc));
	const struct label name = limit_name(limit), holder = limit_holder(site, limit);

	limit_entry_put(entry,
	                &(struct limit_entry){name.text, holder.text, limit->field,
	                                      limit->tres ? limit->tres->id : 0, limit->value,
	                                      shows_use ? limit->in_use : AMOUNT_UNSET, source,
	                                      assoc && !viewer_sees_limits(viewer, assoc)});
}

void limit_entries_print(FILE *out, int indent, struct json_object *parent, const char *key)
{
	struct json_object *entry;

	for (size_t i = 0; (entry = json_item_at(parent, key, i)); i++) {
		const char *holder = json_text_at(entry, "holder");
		const char *in_use = json_text_at(entry, "in_use_text");
		struct label name = {""};

		text_append(name.text, sizeof(name.text), "%s", json_text_at(entry, "name"));
		if (holder)
			text_append(name.text, sizeof(name.text), " of %s:", holder);
		output_line(out, "%*s%-16s %s%s%s (%s)", indent, "", name.text,
		            in_use ? in_use : "", in_use ? " in use of " : "",
		            json_text_at(entry, "limit_text"), json_text_at(entry, "source"));
	}
}
