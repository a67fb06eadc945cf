#include "common/snapshot/snapshot_cap_qos.h"

#include <stdlib.h>
#include <string.h>

#include "common/caps/pool_copies.h"

static struct rows fitting_partitions(struct packer *packer, struct totals *totals,
                                      struct user_totals *user, size_t row,
                                      const struct site_qos *copy)
{
	const size_t count = totals->cluster->partition_count, word_count = count / 32 + 1;
	uint32_t *words = must_alloc(word_count, sizeof(*words));

	for (size_t i = 0; i < count; i++)
		if (pool_copy_fits(totals, user, row, copy, i))
			words[i / 32] |= UINT32_C(1) << i % 32;

	const struct rows rows = packer_share(packer, TABLE_WORDS, words, word_count);

	free(words);
	return rows;
}

/* Adds to *flags. */
static struct rows pack_row(struct packer *packer, struct totals *totals, struct user_totals *user,
                            size_t row, const struct packed_cap_qos *packed, uint32_t *flags)
{
	const struct cap_qos_set *set = cap_qos_of_user(totals, user);
	const struct site_qos *all = totals->site->qos;
	struct cap_qos_row *copies = must_alloc(set->count, sizeof(*copies));
	size_t count = 0;

	for (const struct cap_qos *wanted = set->items; wanted < set->items + set->count;
	     wanted++) {
		const struct site_qos *copy =
			wanted->members[row] ? cap_qos_in_effect(totals, user, row,
		                                                 wanted->original, wanted->pool)
					     : NULL;
		const bool is_wanted = copy && strcmp(copy->name, wanted->name.text) == 0;

		if (wanted->pool && wanted->members[row] && !is_wanted)
			*flags |= USER_AWAITS_POOL_QOS;
		if (!copy ||
		    (wanted->pool && cap_qos_is_for_pool(totals->site->cluster, copy, NULL)))
			continue;
		copies[count++] = (struct cap_qos_row){(uint32_t)(wanted->original - all),
		                                       (uint32_t)(copy - all), .pool = ROW_NONE};
		if (!wanted->pool)
			continue;
		copies[count - 1].pool =
			(uint32_t)(wanted->pool - limits_pools(totals->limits)->items);
		copies[count - 1].partition_bits =
			fitting_partitions(packer, totals, user, row, copy);
		*flags |= USER_HAS_POOL_QOS | USER_HAS_UNLIKE_CAP_QOS;
		if (is_wanted)
			packed->by_qos[copy - all] = wanted;
	}

	const struct rows rows =
		count ? packer_share(packer, TABLE_CAP_QOS, copies, count) : (struct rows){0};

	free(copies);
	return rows;
}

/* Whether a job that changes its association may have to change its QOS. */
static bool is_unlike(struct totals *totals, struct user_totals *user)
{
	for (size_t i = 0; i < user->job_qos_count; i++) {
		const struct site_qos *original = user->job_qos[i], *first = NULL;

		for (size_t row = 0; row < user->count; row++) {
			if (!totals_row_holds(totals, &user->rows[row], original))
				continue;

			const struct site_qos *copy =
				cap_qos_in_effect(totals, user, row, original, NULL);

			if (first && first != (copy ? copy : original))
				return true;
			first = copy ? copy : original;
		}
	}
	return false;
}

static bool lists_cap_qos(const struct site_assoc *rows, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (rows[i].cap_qos)
			return true;
	return false;
}

struct packed_cap_qos cap_qos_pack(struct packer *packer, struct totals *totals)
{
	const struct site *site = totals->site;
	const struct packed_cap_qos packed = {must_alloc(site->assoc_count, sizeof(struct rows)),
	                                      must_alloc(site->assoc_count, sizeof(uint32_t)),
	                                      must_alloc(site->qos_count, sizeof(void *))};

	for (size_t first = site->account_count, count; first < site->assoc_count; first += count) {
		count = site_rows_of_user(site, first);
		if (totals->all_count == totals->measure_count &&
		    !lists_cap_qos(&site->assocs[first], count))
			continue;

		struct user_totals *user = totals_of_user(totals, &site->assocs[first], count);
		const size_t alike = (size_t)(user->rows - site->assocs);
		uint32_t flags = alike != first            ? packed.user_flags[alike]
		                 : is_unlike(totals, user) ? USER_HAS_UNLIKE_CAP_QOS
		                                           : 0;

		for (size_t i = 0; i < count; i++)
			packed.by_assoc[first + i] =
				alike == first ? pack_row(packer, totals, user, i, &packed, &flags)
					       : packed.by_assoc[alike + i];
		for (size_t i = 0; i < count; i++)
			packed.user_flags[first + i] = flags;
	}
	return packed;
}

void packed_cap_qos_clear(struct packed_cap_qos *packed)
{
	free(packed->by_assoc);
	free(packed->user_flags);
	free(packed->by_qos);
	*packed = (struct packed_cap_qos){0};
}
