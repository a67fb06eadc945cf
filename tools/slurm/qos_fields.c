#include "tools/slurm/qos_fields.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/site/cap_qos_name.h"
#include "common/site/qos_list.h"
#include "tools/slurm/session.h"

enum type { TYPE_COUNT, TYPE_NUMBER, TYPE_MODE, TYPE_FACTOR, TYPE_TRES, TYPE_QOS };

/* Whom a limit counts. LIMIT_NONE is a field that Slurm reads from the job's QOS alone. */
enum limit_scope { LIMIT_NONE, LIMIT_JOB, LIMIT_USER, LIMIT_POOLED };

#define AT(field) offsetof(slurmdb_qos_rec_t, field)

/* All but those that a site_qos has a member for, and that a cap QOS can have. A TYPE_NUMBER and a
 * TYPE_MODE of 0 are unset. */
static const struct qos_field {
	const char *name;
	size_t offset;
	enum type type;
	enum limit_scope scope;
} fields[] = {
	{"GraceTime", AT(grace_time), TYPE_NUMBER, LIMIT_NONE},
	{"GrpJobsAccrue", AT(grp_jobs_accrue), TYPE_COUNT, LIMIT_POOLED},
	{"GrpTRESMins", AT(grp_tres_mins), TYPE_TRES, LIMIT_POOLED},
	{"GrpTRESRunMins", AT(grp_tres_run_mins), TYPE_TRES, LIMIT_POOLED},
	{"GrpWall", AT(grp_wall), TYPE_COUNT, LIMIT_POOLED},
	{"LimitFactor", AT(limit_factor), TYPE_FACTOR, LIMIT_JOB},
	{"MaxJobsAccruePerAccount", AT(max_jobs_accrue_pa), TYPE_COUNT, LIMIT_POOLED},
	{"MaxJobsAccruePerUser", AT(max_jobs_accrue_pu), TYPE_COUNT, LIMIT_USER},
	{"MaxJobsPerAccount", AT(max_jobs_pa), TYPE_COUNT, LIMIT_POOLED},
	{"MaxSubmitJobsPerAccount", AT(max_submit_jobs_pa), TYPE_COUNT, LIMIT_POOLED},
	{"MaxTRESMinsPerJob", AT(max_tres_mins_pj), TYPE_TRES, LIMIT_JOB},
	{"MaxTRESPerAccount", AT(max_tres_pa), TYPE_TRES, LIMIT_POOLED},
	{"MaxTRESPerJob", AT(max_tres_pj), TYPE_TRES, LIMIT_JOB},
	{"MaxTRESPerNode", AT(max_tres_pn), TYPE_TRES, LIMIT_JOB},
	{"MaxTRESRunMinsPerAccount", AT(max_tres_run_mins_pa), TYPE_TRES, LIMIT_POOLED},
	{"MaxTRESRunMinsPerUser", AT(max_tres_run_mins_pu), TYPE_TRES, LIMIT_USER},
	{"MaxWall", AT(max_wall_pj), TYPE_COUNT, LIMIT_JOB},
	{"MinPrioThreshold", AT(min_prio_thresh), TYPE_COUNT, LIMIT_JOB},
	{"MinTRESPerJob", AT(min_tres_pj), TYPE_TRES, LIMIT_JOB},
	{"Preempt", AT(preempt_bitstr), TYPE_QOS, LIMIT_NONE},
	{"PreemptExemptTime", AT(preempt_exempt_time), TYPE_COUNT, LIMIT_JOB},
	{"PreemptMode", AT(preempt_mode), TYPE_MODE, LIMIT_NONE},
	{"Priority", AT(priority), TYPE_NUMBER, LIMIT_NONE},
	{"UsageFactor", AT(usage_factor), TYPE_FACTOR, LIMIT_NONE},
	{"UsageThreshold", AT(usage_thres), TYPE_FACTOR, LIMIT_NONE},
};

/* By bit, as slurmdbd stores them. The three bits after these exist in memory only. */
static const char *const flag_names[] = {
	"PartitionMinNodes", "PartitionMaxNodes",   "PartitionTimeLimit", "EnforceUsageThreshold",
	"NoReserve",         "RequiresReservation", "DenyOnLimit",        QOS_OVER_PARTITION,
	"NoDecay",           "UsageFactorSafe",     "Relative",
};
enum { FIRST_LATER_FLAG = COUNT_OF(flag_names) + 3, FLAG_BITS = 28 };

static const void *member_of(const slurmdb_qos_rec_t *record, const struct qos_field *field)
{
	return (const char *)record + field->offset;
}

/* slurmctld keeps a TRES that was cleared, with a value that means none. */
static bool has_amount(const char *tres)
{
	for (struct span item; text_next_item(&tres, &item);) {
		const char *equals = memchr(item.start, '=', item.length);

		if (equals && strtoull(equals + 1, NULL, 10) < NO_VAL64)
			return true;
	}
	return false;
}

static bool is_set(const slurmdb_qos_rec_t *record, const struct qos_field *field)
{
	const void *member = member_of(record, field);

	switch (field->type) {
	case TYPE_COUNT:
		return *(const uint32_t *)member < NO_VAL;
	case TYPE_NUMBER:
		return *(const uint32_t *)member && *(const uint32_t *)member < NO_VAL;
	case TYPE_MODE:
		return *(const uint16_t *)member && *(const uint16_t *)member < NO_VAL16;
	case TYPE_FACTOR:
		/* Of the three, only a UsageFactor has a value when it is not set: 1. */
		return field->offset == AT(usage_factor)
		               ? record->usage_factor != 1 && record->usage_factor < (double)NO_VAL
		               : *(const double *)member > 0 &&
		                         *(const double *)member < (double)NO_VAL;
	case TYPE_TRES:
		return has_amount(*(char *const *)member);
	default:
		return record->preempt_bitstr && slurm_bit_set_count(record->preempt_bitstr);
	}
}

static const char *read_flags(struct site *site, uint32_t flags)
{
	struct names names = {0};

	for (unsigned bit = 0; bit < FLAG_BITS && !(flags & QOS_FLAG_NOTSET); bit++) {
		if (flags >> bit & 1 && bit < COUNT_OF(flag_names))
			names_add(&names, flag_names[bit]);
		else if (flags >> bit & 1 && bit >= FIRST_LATER_FLAG)
			names_add_line(&names, "%u", bit);
	}
	return qos_list_of(site, &names);
}

void qos_flags_put(const char *flags, slurmdb_qos_rec_t *values)
{
	uint32_t bits = 0;

	for (unsigned bit = 0; bit < FLAG_BITS; bit++) {
		char number[8];

		snprintf(number, sizeof(number), "%u", bit);
		if (text_list_has(flags, bit < COUNT_OF(flag_names) ? flag_names[bit] : number))
			bits |= 1U << bit;
	}
	values->flags = bits;
}

void qos_fields_summarize(struct site *site, const slurmdb_qos_rec_t *record, struct site_qos *qos)
{
	qos->flags = read_flags(site, record->flags);
	qos->has_pooled_limit = has_amount(record->grp_tres) || record->grp_jobs < NO_VAL ||
	                        record->grp_submit_jobs < NO_VAL;
	qos->has_user_limit = has_amount(record->max_tres_pu) || record->max_jobs_pu < NO_VAL ||
	                      record->max_submit_jobs_pu < NO_VAL;
	qos->is_preemptee =
		record->preempt_mode < NO_VAL16 && record->preempt_mode & PREEMPT_MODE_WITHIN;
	for (size_t i = 0; i < COUNT_OF(fields); i++) {
		if (fields[i].scope == LIMIT_NONE || !is_set(record, &fields[i]))
			continue;
		qos->other_limits |= 1U << i;
		qos->has_pooled_limit |= fields[i].scope == LIMIT_POOLED;
		qos->has_user_limit |= fields[i].scope == LIMIT_USER;
	}
}

static bool preempts(const slurmdb_qos_rec_t *record, const struct site_qos *other)
{
	return record->preempt_bitstr && other->id < slurm_bit_size(record->preempt_bitstr) &&
	       slurm_bit_test(record->preempt_bitstr, other->id);
}

void qos_fields_relate(struct site *site, void *const *records)
{
	cap_qos_recognize(site);
	for (; *records; records++) {
		const slurmdb_qos_rec_t *record = *records;

		if (!record->preempt_bitstr || !slurm_bit_set_count(record->preempt_bitstr))
			continue;
		for (size_t i = 0; i < site->qos_count; i++)
			site->qos[i].is_preemptee |= preempts(record, &site->qos[i]);
	}
}

static void read_items(struct session *session, const slurmdb_qos_rec_t *record,
                       const struct qos_field *field, struct names *items)
{
	const struct site *site = session->names;
	const void *member = member_of(record, field);

	if (field->type == TYPE_TRES) {
		const struct tres_set *set = session_stored_tres(session, *(char *const *)member);

		for (size_t i = 0; i < tres_set_count(set); i++)
			names_add_line(items, "%s=%" PRIu64,
			               tres_by_id(&site->tres, set->items[i].id)->name,
			               set->items[i].amount);
	} else if (field->type == TYPE_QOS) {
		for (size_t i = 0; i < site->qos_count; i++)
			if (preempts(record, &site->qos[i]))
				names_add(items, site->qos[i].name);
	} else if (field->type == TYPE_FACTOR) {
		names_add_line(items, "%.15g", *(const double *)member);
	} else {
		names_add_line(items, "%" PRIu32,
		               field->type == TYPE_MODE ? *(const uint16_t *)member
		                                        : *(const uint32_t *)member);
	}
}

const char *qos_settings_read(struct session *session, const slurmdb_qos_rec_t *record)
{
	struct names words = {0};

	for (const struct qos_field *field = fields; field < fields + COUNT_OF(fields); field++) {
		struct names items = {0};

		if (is_set(record, field))
			read_items(session, record, field, &items);
		if (items.count)
			names_add_line(&words, "%s=%s", field->name,
			               qos_list_of(session->names, &items));
	}

	char *joined = names_join(&words, " ");
	const char *settings = site_intern(session->names, joined);

	free(joined);
	names_clear(&words);
	return settings;
}

/* NULL if the settings lack the field. Lives as long as the session. */
static char *value_in(struct session *session, const char *settings, const struct qos_field *field)
{
	const size_t length = strlen(field->name);

	for (const char *word = settings; word; word = strchr(word + 1, ' ')) {
		word += *word == ' ';
		if (strncmp(word, field->name, length) == 0 && word[length] == '=')
			return arena_strndup(&session->scratch.arena, word + length + 1,
			                     strcspn(word + length + 1, " "));
	}
	return NULL;
}

static uint64_t amount_in(const char *list, const char *tres)
{
	for (struct span item; text_next_item(&list, &item);)
		if (item.length > strlen(tres) && item.start[strlen(tres)] == '=' &&
		    strncmp(item.start, tres, strlen(tres)) == 0)
			return strtoull(item.start + strlen(tres) + 1, NULL, 10);
	return AMOUNT_UNSET;
}

static bool put_tres(struct session *session, const char *present, const char *wanted, char **text)
{
	const struct tres_table *tres = &session->names->tres;

	for (size_t i = 0; i < tres->count; i++) {
		const uint64_t amount = amount_in(wanted, tres->items[i].name);

		if (amount != amount_in(present, tres->items[i].name) &&
		    !session_put_tres(session, text, tres->items[i].id, amount))
			return false;
	}
	return true;
}

static bool put_field(struct session *session, const struct qos_field *field, const char *present,
                      const char *wanted, slurmdb_qos_rec_t *values)
{
	void *member = (char *)values + field->offset;
	const uint32_t unset = field->type == TYPE_COUNT ? INFINITE : 0;
	const uint32_t number = wanted ? (uint32_t)strtoul(wanted, NULL, 10) : unset;
	const double no_factor = field->offset == AT(usage_factor) ? 1 : (double)INFINITE;

	switch (field->type) {
	case TYPE_TRES:
		return put_tres(session, present, wanted, member);
	case TYPE_QOS:
		values->preempt_list = scratch_list_of(&session->scratch, ""); /* clears */
		return !wanted || session_qos_list(session, wanted, &values->preempt_list);
	case TYPE_FACTOR:
		*(double *)member = wanted ? strtod(wanted, NULL) : no_factor;
		return true;
	case TYPE_MODE:
		*(uint16_t *)member = (uint16_t)number;
		return true;
	default:
		*(uint32_t *)member = number;
		return true;
	}
}

bool qos_settings_put(struct session *session, const char *present, const char *wanted,
                      slurmdb_qos_rec_t *values)
{
	for (const struct qos_field *field = fields; field < fields + COUNT_OF(fields); field++) {
		const char *before = value_in(session, present, field);
		const char *after = value_in(session, wanted, field);

		if ((before || after) && !put_field(session, field, before, after, values))
			return false;
	}
	return true;
}
