/* The snapshot's tables of which QOS a user's jobs go into in place of their own. */
#include "common/snapshot/snapshot_parts.h"

#include <stdlib.h>
#include <string.h>

#include "common/site/access.h"
#include "common/site/own_qos.h"

/* The partitions that are the exception's own, or else those that it allows. */
static struct rows pack_partitions(struct packer *packer, struct totals *totals,
                                   struct user_totals *user, const struct exception *exception,
                                   bool only_own)
{
	const size_t count = totals->cluster->partition_count, word_count = count / 32 + 1;
	uint32_t *words = must_alloc(word_count, sizeof(*words));

	for (size_t i = 0; i < count; i++)
		if (only_own ? exception->partitions[i]
		             : exception_allows(totals, user, exception, i))
			words[i / 32] |= UINT32_C(1) << i % 32;

	const struct rows rows = packer_share(packer, TABLE_WORDS, words, word_count);

	free(words);
	return rows;
}

struct copy_rows {
	struct exception_row *items;
	size_t count;
};

/* Where Slurm lets anyone name any QOS, naming a partition's must be no way round an exception. */
static void add_for_partition_qos(const struct totals *totals, struct copy_rows *rows)
{
	const struct site *site = totals->site;
	struct exception_row row = rows->items[rows->count - 1];

	for (row.original = 0; row.original < site->qos_count; row.original++)
		if (own_qos_is(site, site->qos[row.original].name))
			*ARRAY_ADD(rows->items, rows->count) = row;
}

static bool has_its_values(const struct totals *totals, const struct exception *exception,
                           const struct site_qos *copy)
{
	for (size_t i = 0; i < totals->all_count; i++)
		if (exception->values[i].origin &&
		    measure_per_user(&totals->measures[i], copy) == AMOUNT_UNSET)
			return false;
	return true;
}

/* Adds to *flags. */
static struct rows pack_assoc(struct packer *packer, struct totals *totals,
                              struct user_totals *user, size_t at,
                              const struct packed_exceptions *packed, uint32_t *flags)
{
	const struct exceptions *all = exceptions_of_user(totals, user);
	const struct site *site = totals->site;
	struct copy_rows rows = {0};

	for (const struct exception *exception = all->items; exception < all->items + all->count;
	     exception++) {
		if (exception->assoc != at || exception->obstacle)
			continue;

		const struct site_qos *copy = exception_in_effect(totals, user, exception);

		if (!copy || !has_its_values(totals, exception, copy))
			*flags |= USER_AWAITS_EXCEPTION;
		if (!copy)
			continue;
		*flags |= USER_HAS_EXCEPTION;
		packed->by_qos[copy - site->qos] = exception;
		*ARRAY_ADD(rows.items, rows.count) = (struct exception_row){
			.original = (uint32_t)(exception->original - site->qos),
			.copy = (uint32_t)(copy - site->qos),
			.lowers = exception->lowers,
			.own_bits = pack_partitions(packer, totals, user, exception, true),
			.allowed_bits = pack_partitions(packer, totals, user, exception, false),
		};
		if (!site->config.enforces_qos &&
		    strcmp(exception->original->name,
		           access_default_qos(site, &user->assocs[at])) == 0)
			add_for_partition_qos(totals, &rows);
	}

	const struct rows shared =
		rows.count ? packer_share(packer, TABLE_EXCEPTIONS, rows.items, rows.count)
			   : (struct rows){0};

	free(rows.items);
	return shared;
}

struct packed_exceptions exceptions_pack(struct packer *packer, struct totals *totals)
{
	const struct site *site = totals->site;
	const struct packed_exceptions packed = {must_alloc(site->assoc_count, sizeof(struct rows)),
	                                         must_alloc(site->assoc_count, sizeof(uint32_t)),
	                                         must_alloc(site->qos_count, sizeof(void *))};

	/* With no QOS of steward's on a partition, nobody has an exception. */
	bool is_named = false;

	for (size_t i = 0; i < site->partition_count; i++)
		is_named |= totals->partition_qos[i] &&
		            own_qos_is(site, totals->partition_qos[i]->name);
	for (size_t first = site->account_count, count; is_named && first < site->assoc_count;
	     first += count) {
		count = site_assocs_of_user(site, first);

		struct user_totals *user = totals_of_user(totals, &site->assocs[first], count);
		const size_t alike = (size_t)(user->assocs - site->assocs);
		uint32_t flags = packed.user_flags[alike];

		for (size_t i = 0; i < count; i++)
			packed.by_assoc[first + i] =
				alike == first
					? pack_assoc(packer, totals, user, i, &packed, &flags)
					: packed.by_assoc[alike + i];
		for (size_t i = 0; i < count; i++)
			packed.user_flags[first + i] = flags;
	}
	return packed;
}

void packed_exceptions_clear(struct packed_exceptions *packed)
{
	free(packed->by_assoc);
	free(packed->user_flags);
	free(packed->by_qos);
	*packed = (struct packed_exceptions){0};
}
