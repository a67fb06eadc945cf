#include "tools/slurm/values.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "common/site/qos.h"
#include "common/site/qos_list.h"

/* Offsets in a record. slurmctld has each list of TRES a second time, as an array. */
struct place {
	size_t member, array;
};

#define PLACE(record, type, member) {offsetof(record, member), ARRAY_##type(record, member##_ctld)},
#define ARRAY_TRES offsetof
#define ARRAY_TRES_MINUTES offsetof
#define ARRAY_JOBS(...) 0
#define ARRAY_MINUTES(...) 0
#define ARRAY_ACCRUING(...) 0
#define ARRAY_SECONDS(...) 0
#define ARRAY_SHARES(...) 0
#define ARRAY_NUMBER(...) 0
#define ARRAY_YES(...) 0
#define ARRAY_QOS(...) 0
#define ARRAY_QOS_LIST(...) 0
#define ARRAY_ACCOUNT(...) 0
#define ARRAY_USERS(...) 0
#define ARRAY_FLAGS(...) 0
#define ARRAY_PREEMPT_MODE(...) 0
#define ARRAY_FACTOR(...) 0
#define ARRAY_TEXT(...) 0

static const struct place in_qos[FIELD_COUNT] = {
#define FIELD(id, name, type, member, slurm, assoc, qos, ...)                                      \
	IF_##qos([FIELD_##id] = PLACE(slurmdb_qos_rec_t, type, slurm))
#include "common/site/fields.def"
};

/* Two of an association's arrays are not named after their members. */
#define max_tres_pj_ctld max_tres_ctld
#define max_tres_mins_pj_ctld max_tres_mins_ctld
static const struct place in_assoc[FIELD_COUNT] = {
#define FIELD(id, name, type, member, slurm, assoc, qos, ...)                                      \
	IF_##assoc([FIELD_##id] = PLACE(slurmdb_assoc_rec_t, type, slurm))
#include "common/site/fields.def"
};

/* By bit, as slurmdbd stores them. A bit without a name goes by its number, and "" marks one that
 * exists in memory only. */
enum { NAMED_BITS = 28 };
static const char *const flag_names[NAMED_BITS] = {
	"PartitionMinNodes",
	"PartitionMaxNodes",
	"PartitionTimeLimit",
	"EnforceUsageThreshold",
	"NoReserve",
	"RequiresReservation",
	"DenyOnLimit",
	QOS_OVER_PARTITION,
	"NoDecay",
	"UsageFactorSafe",
	"Relative",
	"",
	"",
	"",
};
static const char *const mode_names[NAMED_BITS] = {
	"suspend", "requeue", [3] = "cancel", "off", [13] = "priority", "within", "gang",
};

static struct label bit_name(const char *const *names, unsigned bit)
{
	return names[bit] ? label_of("%s", names[bit]) : label_of("%u", bit);
}

static const char *names_of_bits(struct site *site, const char *const *names, uint32_t bits)
{
	struct names set = {0};

	for (unsigned bit = 0; bit < NAMED_BITS; bit++)
		if (bits >> bit & 1 && bit_name(names, bit).text[0])
			names_add(&set, bit_name(names, bit).text);
	return qos_list_of(site, &set);
}

static uint32_t bits_of_names(const char *const *names, const char *list)
{
	uint32_t bits = 0;

	for (unsigned bit = 0; list && bit < NAMED_BITS; bit++)
		if (text_list_has(list, bit_name(names, bit).text))
			bits |= 1U << bit;
	return bits;
}

/* What Slurm stores for a count that nobody has set, beside INFINITE. */
static uint32_t default_count(enum field field, bool of_qos)
{
	if (field == FIELD_FAIRSHARE)
		return 1;
	return of_qos && fields[field].on_qos == QOS_SETTING ? 0 : INFINITE;
}

static double default_factor(enum field field)
{
	return field == FIELD_USAGE_FACTOR ? 1 : (double)INFINITE;
}

/* From "1=32,1001=4". slurmdbd keeps a TRES that was cleared, with a value that means none. */
static const struct tres_set *set_from_text(struct site *site, const struct database *db,
                                            const char *text, uint32_t left_out)
{
	struct tres_amount *amounts = NULL;
	size_t count = 0;

	for (struct span item; text_next_item(&text, &item);) {
		char *end;
		const unsigned long stored_id = strtoul(item.start, &end, 10);
		const uint64_t amount = *end == '=' ? strtoull(end + 1, NULL, 10) : AMOUNT_UNSET;

		for (size_t i = 0; amount < NO_VAL64 && i < db->tres_count; i++)
			if (db->tres[i].stored_id == stored_id && stored_id != left_out)
				*ARRAY_ADD(amounts, count) =
					(struct tres_amount){db->tres[i].id, amount};
	}

	const struct tres_set *set = site_intern_tres(site, amounts, count);

	free(amounts);
	return set;
}

const struct tres_set *values_read_job_tres(struct site *site, const struct database *db,
                                            const char *text)
{
	return set_from_text(site, db, text, TRES_ID_ENERGY);
}

const struct tres_set *values_read_array(struct site *site, const uint64_t *array, bool keep_zero)
{
	struct tres_amount *amounts = NULL;
	size_t count = 0;

	for (size_t i = 0; array && i < site->tres.count; i++)
		if (array[i] < NO_VAL64 && (array[i] || keep_zero))
			*ARRAY_ADD(amounts, count) =
				(struct tres_amount){site->tres.items[i].id, array[i]};

	const struct tres_set *set = site_intern_tres(site, amounts, count);

	free(amounts);
	return set;
}

static const char *read_factor(struct site *site, enum field field, double factor)
{
	char text[32];

	/* A factor at its default counts as unset: 1 for UsageFactor, and 0 for the others. */
	if (factor >= (double)NO_VAL || factor < 0 || factor == (field == FIELD_USAGE_FACTOR))
		return NULL;
	snprintf(text, sizeof(text), "%.15g", factor);
	return site_intern(site, text);
}

static const char *qos_name(const struct site_qos *qos)
{
	return qos ? qos->name : NULL;
}

static const char *read_text(struct site *site, enum field field, const void *member)
{
	switch (fields[field].type) {
	case TYPE_QOS:
		return qos_name(site_qos_by_id(site, *(const uint32_t *)member));
	case TYPE_ACCOUNT:
		return site_intern_lower(site, *(char *const *)member);
	case TYPE_FLAGS:
		return *(const uint32_t *)member & QOS_FLAG_NOTSET
		               ? NULL
		               : names_of_bits(site, flag_names, *(const uint32_t *)member);
	case TYPE_PREEMPT_MODE:
		return *(const uint16_t *)member >= NO_VAL16
		               ? NULL
		               : names_of_bits(site, mode_names, *(const uint16_t *)member);
	case TYPE_FACTOR:
		return read_factor(site, field, *(const double *)member);
	case TYPE_TEXT:
		return site_intern(site, *(char *const *)member);
	default:
		return NULL;
	}
}

static void read_values(struct site *site, const struct database *db, const void *record,
                        void *target, bool of_qos)
{
	for (enum field field = 0; field < FIELD_COUNT; field++) {
		const struct place *place = of_qos ? &in_qos[field] : &in_assoc[field];
		const size_t offset = of_qos ? fields[field].in_qos : fields[field].in_assoc;
		const void *from = (const char *)record +
		                   (field_is_tres(field) && !db ? place->array : place->member);
		void *to = (char *)target + offset;

		if (!offset)
			continue;
		if (field_is_tres(field)) {
			*(const struct tres_set **)to =
				db ? set_from_text(site, db, *(char *const *)from, 0)
				   : values_read_array(site, *(uint64_t *const *)from, true);
		} else if (field_is_text(field)) {
			*(const char **)to = read_text(site, field, from);
		} else if (fields[field].type == TYPE_YES) {
			*(bool *)to = *(const uint16_t *)from == 1;
		} else {
			/* slurmctld shows an association's Priority as 0 where none is set. */
			const uint32_t count =
				!db && field == FIELD_PRIORITY && !*(const uint32_t *)from
					? INFINITE
					: *(const uint32_t *)from;

			*(uint32_t *)to = count >= NO_VAL || count == default_count(field, of_qos)
			                          ? COUNT_UNSET
			                          : count;
		}
	}
}

void values_read_assoc(struct site *site, const struct database *db,
                       const slurmdb_assoc_rec_t *record, struct site_assoc *assoc)
{
	read_values(site, db, record, assoc, false);
}

void values_read_qos(struct site *site, const struct database *db, const slurmdb_qos_rec_t *record,
                     struct site_qos *qos)
{
	read_values(site, db, record, qos, true);
}

/* AMOUNT_UNSET goes as a number: later releases take "-1" for a subtraction. */
static bool put_tres(struct session *session, const struct setting *value, char **text)
{
	const struct database *db = session->db;
	size_t at = 0;

	while (at < db->tres_count && db->tres[at].id != value->tres_id)
		at++;
	if (at == db->tres_count)
		return error_set(session->err, "a limit names a TRES that slurmdbd does not have: "
		                               "add it to AccountingStorageTRES");

	char *longer = must_format("%s%s%" PRIu32 "=%" PRIu64, *text ? *text : "", *text ? "," : "",
	                           db->tres[at].stored_id, value->number);

	*text = arena_strdup(&session->scratch.arena, longer);
	free(longer);
	return true;
}

static bool put_count(struct session *session, const struct setting *value, uint32_t unset,
                      uint32_t *member)
{
	/* slurmdbd would pass over a larger one in silence. */
	if (value_is_set(value) && value->number > INT32_MAX)
		return error_set(session->err, "%" PRIu64 " is more than slurmdbd can store",
		                 value->number);
	*member = value_is_set(value) ? (uint32_t)value->number : unset;
	return true;
}

bool values_put_assoc(struct session *session, const struct setting *value,
                      slurmdb_assoc_rec_t *record)
{
	void *member = (char *)record + in_assoc[value->field].member;

	if (fields[value->field].on_assoc == ASSOC_NO)
		return error_set(session->err, "an association has no %s",
		                 field_name(value->field));
	if (field_is_tres(value->field))
		return put_tres(session, value, member);
	if (value->field == FIELD_DEFAULT_QOS) {
		record->def_qos_id = INFINITE;
		return !value->text || session_qos_id(session, value->text, member);
	}
	return fields[value->field].storage != STORED_AS_COUNT ||
	       put_count(session, value, INFINITE, member);
}

bool values_put_qos(struct session *session, const struct setting *value, slurmdb_qos_rec_t *record)
{
	const enum field field = value->field;
	void *member = (char *)record + in_qos[field].member;

	if (fields[field].on_qos == QOS_NO)
		return error_set(session->err, "a QOS has no %s", field_name(field));
	switch (fields[field].type) {
	case TYPE_TRES:
	case TYPE_TRES_MINUTES:
		return put_tres(session, value, member);
	case TYPE_QOS_LIST:
		record->preempt_list = scratch_list_of(&session->scratch, ""); /* clears */
		return !value->text ||
		       session_qos_list(session, value->text, &record->preempt_list);
	case TYPE_FLAGS:
		record->flags = bits_of_names(flag_names, value->text);
		return true;
	case TYPE_PREEMPT_MODE:
		record->preempt_mode = (uint16_t)bits_of_names(mode_names, value->text);
		return true;
	case TYPE_FACTOR:
		*(double *)member = value->text ? strtod(value->text, NULL) : default_factor(field);
		return true;
	case TYPE_TEXT:
		*(char **)member =
			arena_strdup(&session->scratch.arena, value->text ? value->text : "");
		return true;
	default:
		return put_count(session, value, default_count(field, true), member);
	}
}
