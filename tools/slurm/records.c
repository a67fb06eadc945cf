#include "tools/slurm/records.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/names.h"
#include "common/base/text.h"
#include "common/site/qos.h"
#include "common/site/qos_list.h"
#include "tools/slurm/values.h"

/* The daemons compare each association with each name in the filter. */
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
	for (; *name; name++)
		hash = hash_byte(hash, (unsigned char)tolower((unsigned char)*name));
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

static bool has_sign(const char *item)
{
	return *item == '+' || *item == '-' || *item == '=';
}

static uint32_t id_in(const char *item)
{
	return (uint32_t)strtoul(item + has_sign(item), NULL, 10);
}

/* Where a list names a QOS twice, as in "+3,-3", the last mention counts. */
static bool is_last_mention(void *const *item)
{
	for (void *const *later = item + 1; *later; later++)
		if (id_in(*later) == id_in(*item))
			return false;
	return true;
}

static void read_qos_lists(struct site *site, compat_list ids, bool keeps_signs,
                           struct site_assoc *assoc)
{
	if (!ids || slurm_list_is_empty(ids))
		return;

	struct scratch scratch = {0};
	struct names names = {0}, exception_qos = {0};

	for (void **item = scratch_items(&scratch, ids); *item; item++) {
		const char *text = *item;
		const struct site_qos *qos =
			is_last_mention(item) ? site_qos_by_id(site, id_in(text)) : NULL;
		const bool is_exception = qos && qos->is_exception && assoc->user;
		const bool keeps_sign = keeps_signs && !is_exception && qos_list_is_relative(text);

		if (!qos || (*text == '-' && !keeps_sign))
			continue;

		char *name = must_format("%.*s%s", keeps_sign, text, qos->name);

		names_add(is_exception ? &exception_qos : &names, name);
		free(name);
	}
	assoc->qos = qos_list_of(site, &names);
	assoc->exception_qos = qos_list_of(site, &exception_qos);
	scratch_clear(&scratch);
}

struct site_assoc records_assoc(struct site *site, const struct database *db,
                                const slurmdb_assoc_rec_t *record)
{
	struct site_assoc assoc = {
		.id = record->id,
		.uid = UID_UNKNOWN,
		.account = site_intern_lower(site, record->acct),
		.user = site_intern(site, record->user),
		.partition = site_intern(site, record->partition),
		.comment = site_intern(site, compat_assoc_comment(record)),
	};

	values_read_assoc(site, db, record, &assoc);
	read_qos_lists(site, record->qos_list, db != NULL, &assoc);
	assoc.parent = assoc.user ? NULL : assoc.parent;
	assoc.is_default &= assoc.user != NULL;
	return assoc;
}

static const char *read_preempted(struct site *site, const slurmdb_qos_rec_t *record)
{
	struct names names = {0};

	for (size_t i = 0; record->preempt_bitstr && i < site->qos_count; i++)
		if (site->qos[i].id < slurm_bit_size(record->preempt_bitstr) &&
		    slurm_bit_test(record->preempt_bitstr, site->qos[i].id))
			names_add(&names, site->qos[i].name);
	return qos_list_of(site, &names);
}

void records_add_qos(struct site *site, const struct database *db, void *const *records)
{
	for (void *const *item = records; *item; item++) {
		const slurmdb_qos_rec_t *record = *item;
		struct site_qos qos = {.id = record->id,
		                       .name = site_intern_lower(site, record->name)};

		values_read_qos(site, db, record, &qos);
		if (qos.name)
			*ARRAY_ADD(site->qos, site->qos_count) = qos;
	}
	for (size_t at = 0; *records && at < site->qos_count; records++) {
		const slurmdb_qos_rec_t *record = *records;

		if (record->id == site->qos[at].id && record->preempt_bitstr &&
		    slurm_bit_set_count(record->preempt_bitstr))
			site->qos[at].preempt = read_preempted(site, record);
		at += record->id == site->qos[at].id;
	}
	qos_relate(site);
}

compat_list records_user_filter(struct scratch *scratch, const struct scope *scope)
{
	if (scope->all_users)
		return NULL;

	compat_list users = scratch_list_of(scratch, "");
	struct map listed = {
		0}; /* a scope made from associations has a name for each association */

	for (size_t i = 0; i < scope->user_count && listed.count <= LONGEST_USER_FILTER; i++)
		if (!map_add(&listed, scope->users[i])->number++)
			scratch_append(scratch, users, scope->users[i]);

	const bool fits = listed.count <= LONGEST_USER_FILTER;

	map_clear(&listed, NULL);
	return fits ? users : NULL;
}

compat_list records_account_filter(struct scratch *scratch, const struct scope *scope)
{
	const struct names *accounts = scope->accounts;

	return accounts ? scratch_list_of_all(scratch, (const char *const *)accounts->items,
	                                      accounts->count)
	                : NULL;
}

compat_list records_part_of(struct scratch *scratch, const struct names *accounts, size_t part,
                            size_t parts)
{
	compat_list list = scratch_list(scratch);

	for (size_t i = part; i < accounts->count; i += parts)
		scratch_append(scratch, list, accounts->items[i]);
	return list;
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
