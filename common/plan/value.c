#include "common/plan/value.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/plan/limits.h"

enum shape { SHAPE_TRES, SHAPE_COUNT, SHAPE_TEXT, SHAPE_FLAG };

/* An offset of 0, which is the id's, means that such a row lacks the field. */
#define ASSOC(member) offsetof(struct site_assoc, member)
#define QOS(member) offsetof(struct site_qos, member)

static const struct {
	const char *name;
	size_t in_assoc, in_qos;
	enum shape shape;
	bool inherited;
} fields[] = {
	[FIELD_GRP_TRES] = {"GrpTRES", ASSOC(grp_tres), QOS(grp_tres), SHAPE_TRES, false},
	[FIELD_MAX_TRES_PER_USER] = {"MaxTRESPerUser", 0, QOS(max_tres_per_user), SHAPE_TRES,
                                     false},
	[FIELD_MAX_JOBS_PER_USER] = {"MaxJobsPerUser", 0, QOS(max_jobs_per_user), SHAPE_COUNT,
                                     false},
	[FIELD_MAX_SUBMIT_JOBS_PER_USER] = {"MaxSubmitJobsPerUser", 0,
                                            QOS(max_submit_jobs_per_user), SHAPE_COUNT, false},
	[FIELD_MAX_JOBS] = {"MaxJobs", ASSOC(max_jobs), 0, SHAPE_COUNT, true},
	[FIELD_MAX_SUBMIT_JOBS] = {"MaxSubmitJobs", ASSOC(max_submit_jobs), 0, SHAPE_COUNT, true},
	[FIELD_GRP_JOBS] = {"GrpJobs", ASSOC(grp_jobs), QOS(grp_jobs), SHAPE_COUNT, false},
	[FIELD_GRP_SUBMIT_JOBS] = {"GrpSubmitJobs", ASSOC(grp_submit_jobs), QOS(grp_submit_jobs),
                                   SHAPE_COUNT, false},
	[FIELD_FAIRSHARE] = {"Fairshare", ASSOC(shares), 0, SHAPE_COUNT, false},
	[FIELD_DEFAULT_QOS] = {"DefaultQOS", ASSOC(default_qos), 0, SHAPE_TEXT, true},
	[FIELD_QOS] = {"QOS", ASSOC(qos), 0, SHAPE_TEXT, true},
	[FIELD_PARENT] = {"Parent", ASSOC(parent), 0, SHAPE_TEXT, false},
	[FIELD_CAP_QOS] = {"QOS+", ASSOC(cap_qos), 0, SHAPE_TEXT, false},
	[FIELD_IS_DEFAULT] = {"DefaultAccount", ASSOC(is_default), 0, SHAPE_FLAG, false},
	[FIELD_QOS_FLAGS] = {"Flags", 0, QOS(flags), SHAPE_TEXT, false},
	[FIELD_QOS_SETTINGS] = {"Settings", 0, QOS(settings), SHAPE_TEXT, false},
};

bool field_is_text(enum field field)
{
	return fields[field].shape == SHAPE_TEXT;
}

bool field_is_tres(enum field field)
{
	return fields[field].shape == SHAPE_TRES;
}

bool field_is_inherited(enum field field)
{
	return fields[field].inherited;
}

const char *field_name(enum field field)
{
	return fields[field].name;
}

struct setting value_unset(enum field field, uint32_t tres_id)
{
	return (struct setting){.field = field, .tres_id = tres_id, .number = AMOUNT_UNSET};
}

struct setting value_read(struct holder holder, enum field field, uint32_t tres_id)
{
	const size_t offset = holder.assoc ? fields[field].in_assoc : fields[field].in_qos;
	const char *row = holder.assoc ? (const char *)holder.assoc : (const char *)holder.qos;
	const void *member = row + offset;
	struct setting value = value_unset(field, tres_id);

	if (!offset)
		return value;
	if (field_is_tres(field))
		value.number = tres_set_get(*(const struct tres_set *const *)member, tres_id);
	else if (field_is_text(field))
		value.text = *(const char *const *)member;
	else if (fields[field].shape == SHAPE_FLAG)
		value.number = *(const bool *)member ? 1 : AMOUNT_UNSET;
	else if (*(const uint32_t *)member != COUNT_UNSET)
		value.number = *(const uint32_t *)member;
	return value;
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

static void put(struct site *site, void *row, size_t offset, const struct setting *value)
{
	void *member = (char *)row + offset;

	if (!offset)
		return;
	if (field_is_tres(value->field)) {
		const struct tres_set **set = member;

		*set = with_amount(site, *set, value);
	} else if (field_is_text(value->field)) {
		*(const char **)member = site_intern(site, value->text);
	} else if (fields[value->field].shape == SHAPE_FLAG) {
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
	struct label label;

	text_copy(label.text, sizeof(label.text), field_name(value->field));
	if (field_is_tres(value->field) && kind)
		text_append(label.text, sizeof(label.text), " %s", kind->name);
	else if (field_is_tres(value->field))
		text_append(label.text, sizeof(label.text), " %" PRIu32, value->tres_id);
	return label;
}

struct label value_label(const struct setting *value)
{
	struct label label;

	if (!value_is_set(value))
		text_copy(label.text, sizeof(label.text), "unset");
	else if (field_is_text(value->field))
		text_copy(label.text, sizeof(label.text), value->text);
	else if (field_is_tres(value->field) && value->number != COUNT_LARGEST)
		text_copy(label.text, sizeof(label.text),
		          tres_amount_text(value->tres_id, value->number).text);
	else if (value->field == FIELD_FAIRSHARE && value->number == SHARES_PARENT)
		text_copy(label.text, sizeof(label.text), "parent");
	else if (value->number == COUNT_LARGEST)
		text_copy(label.text, sizeof(label.text), "unlimited");
	else
		snprintf(label.text, sizeof(label.text), "%" PRIu64, value->number);
	return label;
}

struct label cap_qos_label(const struct site_qos *qos, const struct tres_table *tres)
{
	static const enum field counts[] = {FIELD_MAX_JOBS_PER_USER,
	                                    FIELD_MAX_SUBMIT_JOBS_PER_USER};
	const struct holder holder = {.qos = qos};
	struct label label = {""};
	const char *before = " with ";

	text_append(label.text, sizeof(label.text), "a copy of %s", qos->original);
	for (size_t i = 0; i < tres->count + COUNT_OF(counts); i++) {
		const bool is_tres = i < tres->count;
		const struct setting value =
			is_tres ? value_read(holder, FIELD_MAX_TRES_PER_USER, tres->items[i].id)
				: value_read(holder, counts[i - tres->count], 0);

		if (!value_is_set(&value))
			continue;
		text_append(label.text, sizeof(label.text), "%s%s=%s", before,
		            is_tres ? tres->items[i].name : field_name(value.field),
		            value_label(&value).text);
		before = ",";
	}
	return label;
}

struct label holder_label(struct holder holder)
{
	const struct site_assoc *assoc = holder.assoc;
	struct label label = {""};

	if (!assoc)
		text_append(label.text, sizeof(label.text), "QOS %s", holder.qos->name);
	else if (!assoc->user)
		text_append(label.text, sizeof(label.text), "account %s", assoc->account);
	else
		text_append(label.text, sizeof(label.text), "user %s in %s", assoc->user,
		            assoc->account);
	if (assoc && assoc->partition)
		text_append(label.text, sizeof(label.text), " on %s", assoc->partition);
	return label;
}
