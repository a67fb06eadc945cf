#include "plugins/decide/pool_choice.h"

#include <string.h>

#include "plugins/decide/oversize.h"

/* The next of the association's copies for a pool that the job may get, or NULL. */
static const struct cap_qos_row *next_copy(const struct placement *place,
                                           const struct assoc_row *assoc, uint32_t pool,
                                           uint32_t *cursor)
{
	const struct profile_row *profile =
		snapshot_row(place->snap, TABLE_PROFILES, assoc->profile);
	uint32_t count;
	const uint32_t *qos = placement_qos(place, assoc, &count);

	while (pool != ROW_NONE && *cursor < profile->cap_qos.count) {
		const struct cap_qos_row *row = snapshot_row(place->snap, TABLE_CAP_QOS,
		                                             profile->cap_qos.first + (*cursor)++);

		for (uint32_t i = 0; row->pool == pool && i < count; i++)
			if (row->original == qos[i])
				return row;
	}
	return NULL;
}

static bool has_copy(const struct placement *place, const struct assoc_row *assoc, uint32_t index)
{
	uint32_t cursor = 0;

	return next_copy(place, assoc, placement_partition(place, index)->pool, &cursor);
}

static bool stays(const struct placement *place, const struct assoc_row *assoc, uint32_t pool,
                  uint32_t index)
{
	const struct cap_qos_row *copy;
	struct placement alone = *place;

	/* It cannot run there anyway, and whether that refuses the job is for Slurm to say. */
	alone.partitions[0] = place->partitions[index];
	alone.partition_count = 1;
	if (choice_find_assoc(place, assoc->account, alone.partitions[0]) != assoc ||
	    choice_access(&alone, assoc->account, NULL) != ACCESS_FULL)
		return true;
	for (uint32_t cursor = 0; (copy = next_copy(place, assoc, pool, &cursor));)
		if (!snapshot_bit(place->snap, copy->partition_bits, place->partitions[index]))
			return false;
	return placement_partition(place, index)->pool == pool || !has_copy(place, assoc, index);
}

/* The first listed in which the user has limits of their own, and the job can fit them. */
static uint32_t first_pool(const struct placement *place, const struct assoc_row *assoc,
                           const struct job_request *request)
{
	uint32_t too_small = ROW_NONE;
	bool has_other = false;

	for (uint32_t i = 0; i < place->partition_count; i++) {
		const uint32_t pool = placement_partition(place, i)->pool;

		if (!has_copy(place, assoc, i))
			has_other = true;
		else if (!oversize_on(place, assoc, request, i))
			return pool;
		else if (too_small == ROW_NONE)
			too_small = pool;
	}
	return has_other ? ROW_NONE : too_small;
}

uint32_t pool_choose(const struct placement *place, const struct assoc_row *assoc,
                     const struct job_request *request, char *kept)
{
	if (place->partition_count < 2)
		return place->partition_count ? placement_partition(place, 0)->pool : ROW_NONE;

	const uint32_t pool = first_pool(place, assoc, request);
	bool drops = false;

	for (uint32_t i = 0; i < place->partition_count; i++) {
		const char *name = snapshot_text(place->snap, placement_partition(place, i)->name);

		if (stays(place, assoc, pool, i) && strlen(kept) + strlen(name) + 2 <= NEED_SIZE)
			text_append(kept, NEED_SIZE, "%s%s", *kept ? "," : "", name);
		else
			drops = true;
	}
	if (!drops)
		kept[0] = '\0';
	return pool;
}
