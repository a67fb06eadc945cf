#include "common/site/value.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

struct setting value_unset(enum field field, uint32_t tres_id)
{
	return (struct setting){.field = field, .tres_id = tres_id, .number = AMOUNT_UNSET};
}

/* NULL if that kind of holder, an association or a QOS, has no such field. */
static const void *member_of(struct holder holder, enum field field)
{
	const size_t offset = holder.assoc ? fields[field].in_assoc : fields[field].in_qos;
	const char *base = holder.assoc ? (const char *)holder.assoc : (const char *)holder.qos;

	return offset && base ? base + offset : NULL;
}

struct setting value_read(struct holder holder, enum field field, uint32_t tres_id)
{
	const void *member = member_of(holder, field);
	struct setting value = value_unset(field, tres_id);

	if (!member)
		return value;
	if (field_is_tres(field))
		value.number = tres_set_get(*(const struct tres_set *const *)member, tres_id);
	else if (field_is_text(field))
		value.text = *(const char *const *)member;
	else if (fields[field].type == TYPE_YES)
		value.number = *(const bool *)member ? 1 : AMOUNT_UNSET;
	else if (*(const uint32_t *)member != COUNT_UNSET)
		value.number = *(const uint32_t *)member;
	return value;
}

bool value_next(struct holder holder, struct setting *value)
{
	const bool starts = value->field == FIELD_COUNT;
	uint32_t after = starts ? 0 : value->tres_id;

	for (enum field field = starts ? 0 : value->field + !after; field < FIELD_COUNT;
	     field++, after = 0) {
		const void *member = member_of(holder, field);

		if (member && !field_is_tres(field)) {
			*value = value_read(holder, field, 0);
			if (value_is_set(value))
				return true;
		} else if (member) {
			const struct tres_set *set = *(const struct tres_set *const *)member;

			for (size_t i = 0; set && i < set->count; i++) {
				*value = (struct setting){field, set->items[i].id,
				                          .number = set->items[i].amount};
				if (value->tres_id > after)
					return true;
			}
		}
	}
	return false;
}

bool value_next_of_either(struct holder holder, struct holder other, struct setting *value)
{
	struct setting others = *value;
	const bool has_own = value_next(holder, value);

	if (!value_next(other, &others))
		return has_own;
	if (!has_own || others.field < value->field ||
	    (others.field == value->field && others.tres_id < value->tres_id))
		*value = value_unset(others.field, others.tres_id);
	return true;
}

bool value_is_set(const struct setting *value)
{
	return field_is_text(value->field) ? value->text != NULL : value->number != AMOUNT_UNSET;
}

int value_compare(const struct setting *a, const struct setting *b)
{
	if (field_is_text(a->field))
		return strcmp(a->text ? a->text : "", b->text ? b->text : "");
	return COMPARE(a->number, b->number);
}

bool value_same(const struct setting *a, const struct setting *b)
{
	return value_compare(a, b) == 0;
}

static const struct tres_set *with_amount(struct site *site, const struct tres_set *set,
                                          const struct setting *value)
{
	struct tres_amount *amounts = must_alloc(tres_set_count(set) + 1, sizeof(*amounts));
	size_t count = 0;

	for (size_t i = 0; i < tres_set_count(set); i++)
		if (set->items[i].id != value->tres_id)
			amounts[count++] = set->items[i];
	amounts[count++] = (struct tres_amount){value->tres_id, value->number};
	set = site_intern_tres(site, amounts, count);
	free(amounts);
	return set;
}

static void put(struct site *site, void *base, size_t offset, const struct setting *value)
{
	void *member = (char *)base + offset;

	if (!offset)
		return;
	if (field_is_tres(value->field)) {
		const struct tres_set **set = member;

		*set = with_amount(site, *set, value);
	} else if (field_is_text(value->field)) {
		*(const char **)member = site_intern(site, value->text);
	} else if (fields[value->field].type == TYPE_YES) {
		*(bool *)member = value_is_set(value);
	} else {
		*(uint32_t *)member = value_is_set(value) ? (uint32_t)value->number : COUNT_UNSET;
	}
}

void value_put_assoc(struct site *site, struct site_assoc *assoc, const struct setting *value)
{
	put(site, assoc, fields[value->field].in_assoc, value);
}

void value_put_qos(struct site *site, struct site_qos *qos, const struct setting *value)
{
	put(site, qos, fields[value->field].in_qos, value);
}

struct label value_name(const struct setting *value, const struct tres_table *tres)
{
	const struct tres_kind *kind = tres_by_id(tres, value->tres_id);

	if (!field_is_tres(value->field))
		return label_of("%s", field_name(value->field));
	if (!kind)
		return label_of("%s %" PRIu32, field_name(value->field), value->tres_id);
	return label_of("%s %s", field_name(value->field), kind->name);
}

struct label value_label(const struct setting *value)
{
	if (!value_is_set(value))
		return label_of("unset");
	if (field_is_text(value->field))
		return label_of("%s", value->text);
	if (field_is_tres(value->field) && value->number != COUNT_LARGEST)
		return label_of("%s", tres_amount_text(value->tres_id, value->number).text);
	if (value->field == FIELD_FAIRSHARE && value->number == SHARES_PARENT)
		return label_of("parent");
	if (value->number == field_largest(value->field))
		return label_of("unlimited");
	if (fields[value->field].type == TYPE_MINUTES)
		return label_of("%s", time_text(value->number * 60).text);
	if (fields[value->field].type == TYPE_SECONDS)
		return label_of("%s", time_text(value->number).text);
	return label_of("%" PRIu64, value->number);
}

struct label value_amount(enum field field, uint32_t tres_id, uint64_t amount)
{
	if (amount == AMOUNT_UNSET)
		return (struct label){"unlimited"};
	return value_label(&(struct setting){field, tres_id, .number = amount});
}

struct label exception_label(const struct site_qos *qos, const struct site *site)
{
	const struct holder original = {.qos = site_find_qos(site, qos->original)};
	struct label label = label_of("a copy of %s", qos->original);
	const char *before = " with ";

	for (struct setting value = VALUE_START; value_next((struct holder){.qos = qos}, &value);) {
		const struct tres_kind *kind = value.field == FIELD_MAX_TRES_PER_USER
		                                       ? tres_by_id(&site->tres, value.tres_id)
		                                       : NULL;
		const struct setting copied = value_read(original, value.field, value.tres_id);

		if (field_is_text(value.field) ||
		    (fields[value.field].on_qos != QOS_PER_USER && value_same(&copied, &value)))
			continue;
		text_append(label.text, sizeof(label.text), "%s%s=%s", before,
		            kind ? kind->name : value_name(&value, &site->tres).text,
		            value_label(&value).text);
		before = ",";
	}
	return label;
}

struct label holder_label(struct holder holder)
{
	const struct site_assoc *assoc = holder.assoc;

	if (!assoc)
		return label_of("QOS %s", holder.qos->name);
	if (!assoc->user)
		return label_of("account %s", assoc->account);
	if (!assoc->partition)
		return label_of("user %s in %s", assoc->user, assoc->account);
	return label_of("user %s in %s on %s", assoc->user, assoc->account, assoc->partition);
}

struct holder holder_find(const struct site *site, struct holder holder)
{
	const struct site_assoc *assoc = holder.assoc;

	if (!assoc)
		return (struct holder){.qos = site_find_qos(site, holder.qos->name)};
	return (struct holder){
		.assoc = site_find_assoc(site, assoc->user, assoc->account, assoc->partition)};
}

bool holder_exists(struct holder holder)
{
	return holder.assoc || holder.qos;
}

bool value_shows_in_controller(const struct site *in_force, struct holder holder,
                               const struct setting *value)
{
	if (value->tres_id)
		return tres_by_id(&in_force->tres, value->tres_id) &&
		       !(holder.qos && text_list_has(holder.qos->flags, "Relative"));
	return value->field != FIELD_DESCRIPTION && value->field != FIELD_COORDINATORS &&
	       (value->field != FIELD_PRIORITY || value->number);
}
