#include "tools/slurm/records.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/names.h"
#include "common/base/text.h"
#include "common/site/qos_list.h"
#include "tools/slurm/qos_fields.h"

/* The daemons compare each row with each name in the filter. */
enum { LONGEST_USER_FILTER = 200 };

uint32_t records_tres_id(const char *name)
{
	static const char *const built_in[] = {"cpu",     "mem",     "energy", "node",
	                                       "billing", "fs/disk", "vmem",   "pages"};
	enum { FIRST_NAMED_ID = 1001, NAMED_IDS = 2000000000 };
	uint64_t hash = HASH_SEED;

	for (uint32_t i = 0; i < COUNT_OF(built_in); i++)
		if (strcasecmp(name, built_in[i]) == 0)
			return i + 1;
	for (; *name; name++) {
		const unsigned char lower = (unsigned char)tolower((unsigned char)*name);

		hash = hash_bytes(hash, &lower, 1);
	}
	return FIRST_NAMED_ID + (uint32_t)(hash % NAMED_IDS);
}

void records_add_tres(struct site *site, const char *name)
{
	*ARRAY_ADD(site->tres.items, site->tres.count) =
		(struct tres_kind){.id = records_tres_id(name), .name = site_intern(site, name)};
}

static uint64_t scaled_amount(const struct tres_kind *kind, const char *text)
{
	static const char units[] = "KMGTP";
	const bool in_mib = kind->id == TRES_ID_MEM || strncmp(kind->name, "bb/", 3) == 0;
	char *end;
	uint64_t hundredths = strtoull(text, &end, 10) * 100;

	/* Not strtod, which follows the locale. Slurm prints two decimals or none. */
	if (*end == '.')
		hundredths += strtoull(end + 1, &end, 10);

	const char *unit = *end ? strchr(units, *end) : NULL;

	for (const char *step = units + (in_mib ? 2 : 0); unit && step <= unit; step++)
		hundredths *= 1024;
	return hundredths / 100;
}

const struct tres_set *records_named_tres(struct site *site, const char *text)
{
	struct tres_amount *amounts = NULL;
	size_t count = 0;
	struct span item;

	while (text_next_item(&text, &item)) {
		const char *equals = memchr(item.start, '=', item.length);
		const struct span name = {item.start, equals ? (size_t)(equals - item.start) : 0};

		for (size_t i = 0; equals && i < site->tres.count; i++)
			if (span_matches(name, site->tres.items[i].name))
				*ARRAY_ADD(amounts, count) = (struct tres_amount){
					site->tres.items[i].id,
					scaled_amount(&site->tres.items[i], equals + 1)};
	}

	const struct tres_set *set = site_intern_tres(site, amounts, count);

	free(amounts);
	return set;
}

static uint32_t count_of(uint32_t value)
{
	return value == NO_VAL || value == INFINITE ? COUNT_UNSET : value;
}

static const char *intern_lower(struct site *site, const char *text)
{
	char *lower = must_strdup(text);

	if (lower)
		text_lower(lower);

	const char *interned = site_intern(site, lower);

	free(lower);
	return interned;
}

/* slurmdbd's ids for the TRES that every job needs are steward's too. */
static void note_zero_tres(struct zero_limits *zeros, const char *name, const char *amounts)
{
	for (struct span item; text_next_item(&amounts, &item);) {
		char *end;
		const unsigned long id = strtoul(item.start, &end, 10);

		if (*end == '=' && strtoull(end + 1, NULL, 10) == 0)
			*(tres_is_needed_by_every_job((uint32_t)id) ? &zeros->for_all
			                                            : &zeros->for_some) = name;
	}
}

/* Associations and QOS have the same names for these members. */
#define ZEROS_OF(record)                                                                           \
	zeros_of((record)->grp_wall, (record)->max_wall_pj,                                        \
	         (const char *const[]){(record)->grp_tres_mins, (record)->grp_tres_run_mins,       \
	                               (record)->max_tres_mins_pj, (record)->max_tres_pn,          \
	                               (record)->max_tres_pj})

static struct zero_limits zeros_of(uint32_t grp_wall, uint32_t max_wall, const char *const *amounts)
{
	static const char *const names[] = {"GrpTRESMins", "GrpTRESRunMins", "MaxTRESMins",
	                                    "MaxTRESPerNode", "MaxTRES"};
	struct zero_limits zeros = {.for_all = !grp_wall   ? "GrpWall"
	                                       : !max_wall ? "MaxWall"
	                                                   : NULL};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		note_zero_tres(&zeros, names[i], amounts[i]);
	return zeros;
}

struct site_qos records_qos(struct site *site, const slurmdb_qos_rec_t *record)
{
	const double factor = record->limit_factor;
	struct site_qos qos = {
		.id = record->id,
		.name = intern_lower(site, record->name),
		.over_partition_qos = record->flags & QOS_FLAG_OVER_PART_QOS,
		.needs_reservation = record->flags & QOS_FLAG_REQ_RESV,
		.relative = compat_qos_is_relative(record),
		.limit_factor = factor > 0 && factor < (double)NO_VAL ? factor : 1,
		.grp_jobs = count_of(record->grp_jobs),
		.grp_submit_jobs = count_of(record->grp_submit_jobs),
		.max_jobs_per_user = count_of(record->max_jobs_pu),
		.max_submit_jobs_per_user = count_of(record->max_submit_jobs_pu),
		.max_jobs_per_account = count_of(record->max_jobs_pa),
		.max_submit_jobs_per_account = count_of(record->max_submit_jobs_pa),
		.zeros = ZEROS_OF(record),
	};

	note_zero_tres(&qos.zeros, "MaxTRESPerAccount", record->max_tres_pa);
	note_zero_tres(&qos.zeros, "MaxTRESRunMinsPerAccount", record->max_tres_run_mins_pa);
	note_zero_tres(&qos.zeros, "MaxTRESRunMinsPerUser", record->max_tres_run_mins_pu);
	note_zero_tres(&qos.zeros, "MaxTRESPerUser", record->max_tres_pu);
	note_zero_tres(&qos.zeros, "GrpTRES", record->grp_tres);
	qos_fields_summarize(site, record, &qos);
	return qos;
}

static const struct site_qos *qos_by_id(const struct site *site, uint32_t id)
{
	for (size_t i = 0; id && i < site->qos_count; i++)
		if (site->qos[i].id == id)
			return &site->qos[i];
	return NULL;
}

struct site_assoc records_assoc(struct site *site, const slurmdb_assoc_rec_t *record)
{
	const char *user = site_intern(site, record->user);
	const struct site_qos *usual = qos_by_id(site, record->def_qos_id);
	struct zero_limits zeros = ZEROS_OF(record);

	note_zero_tres(&zeros, "MaxTRESRunMins", record->max_tres_run_mins);
	return (struct site_assoc){
		.id = record->id,
		.uid = UID_UNKNOWN,
		.account = intern_lower(site, record->acct),
		.user = user,
		.partition = site_intern(site, record->partition),
		.parent = user ? NULL : intern_lower(site, record->parent_acct),
		.is_default = user && record->is_def == 1,
		.shares = record->shares_raw == 1 ? COUNT_UNSET : count_of(record->shares_raw),
		.max_jobs = count_of(record->max_jobs),
		.max_submit_jobs = count_of(record->max_submit_jobs),
		.grp_jobs = count_of(record->grp_jobs),
		.grp_submit_jobs = count_of(record->grp_submit_jobs),
		.default_qos = usual ? usual->name : NULL,
		.zeros = zeros,
	};
}

static bool has_sign(const char *item)
{
	return *item == '+' || *item == '-' || *item == '=';
}

static uint32_t id_in(const char *item)
{
	return (uint32_t)strtoul(item + has_sign(item), NULL, 10);
}

/* What a list says last about a QOS is what counts. */
static bool is_last_word(void *const *item)
{
	for (void *const *later = item + 1; *later; later++)
		if (id_in(*later) == id_in(*item))
			return false;
	return true;
}

void records_qos_lists(struct site *site, compat_list ids, enum qos_form form,
                       struct site_assoc *row)
{
	if (!ids || slurm_list_is_empty(ids))
		return;

	struct scratch scratch = {0};
	struct names names = {0}, cap_qos = {0};

	for (void **item = scratch_items(&scratch, ids); *item; item++) {
		const char *text = *item;
		const struct site_qos *qos =
			is_last_word(item) ? qos_by_id(site, id_in(text)) : NULL;
		const bool is_entry = qos && qos->is_cap && row->user;
		const bool keeps_sign =
			form == QOS_AS_SET && !is_entry && qos_list_is_relative(text);

		if (!qos || (*text == '-' && !keeps_sign))
			continue;

		char *name = must_format("%.*s%s", keeps_sign, text, qos->name);

		names_add(is_entry ? &cap_qos : &names, name);
		free(name);
	}
	row->qos = qos_list_of(site, &names);
	row->cap_qos = qos_list_of(site, &cap_qos);
	scratch_clear(&scratch);
}

compat_list records_user_filter(struct scratch *scratch, const struct scope *scope)
{
	if (scope->all_users)
		return NULL;

	compat_list users = scratch_list_of(scratch, "");
	struct map listed = {0}; /* a scope made from rows has a name for each row */

	for (size_t i = 0; i < scope->user_count && listed.count <= LONGEST_USER_FILTER; i++)
		if (!map_add(&listed, scope->users[i])->number++)
			scratch_append(scratch, users, scope->users[i]);

	const bool fits = listed.count <= LONGEST_USER_FILTER;

	map_clear(&listed, NULL);
	return fits ? users : NULL;
}

compat_list records_account_filter(struct scratch *scratch, const struct scope *scope)
{
	if (!scope->accounts)
		return NULL;

	compat_list accounts = scratch_list(scratch);

	for (size_t i = 0; i < scope->accounts->count; i++)
		scratch_append(scratch, accounts, scope->accounts->items[i]);
	return accounts;
}

struct map records_scope_users(const struct scope *scope)
{
	struct map users = {.ignore_case = true};

	for (size_t i = 0; !scope->all_users && i < scope->user_count; i++)
		map_add(&users, scope->users[i]);
	return users;
}

bool records_in_scope(const struct scope *scope, const struct map *users, const char *user)
{
	return scope->all_users || !user || !*user || map_find(users, user);
}
