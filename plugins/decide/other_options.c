#include "plugins/decide/other_options.h"

/* With the job's QOS, or else with one that the association holds, first the one that it would get.
 */
static bool try_account(const struct placement *place, uint32_t account, bool may_change_qos,
                        struct other_options *found)
{
	const struct snapshot *snap = place->snap;
	const struct assoc_row *assoc;
	const enum access access = choice_access(place, account, &assoc);

	if (access != ACCESS_FULL && (!may_change_qos || !access_depends_on_qos(access)))
		return false;
	*found = (struct other_options){*place, account};
	if (access == ACCESS_FULL)
		return true;

	const struct profile_row *profile = snapshot_profile(snap, assoc);
	uint32_t count;

	found->place.qos_count = 0;
	found->place.qos[0] = *placement_qos(&found->place, assoc, &count);
	found->place.qos_count = 1;
	if (count && choice_access(&found->place, account, NULL) == ACCESS_FULL)
		return true;
	for (uint32_t qos = 0; qos < snapshot_count(snap, TABLE_QOS); qos++) {
		found->place.qos[0] = qos;
		if (snapshot_bit(snap, profile->qos_bits, qos) &&
		    snapshot_original_qos(snap, qos) == qos &&
		    choice_access(&found->place, account, NULL) == ACCESS_FULL)
			return true;
	}
	return false;
}

static bool try_any_account(const struct placement *place, bool may_change_qos,
                            struct other_options *found)
{
	const struct choice choice = choice_make(place);

	if (choice.access == ACCESS_FULL)
		return try_account(place, choice.account, false, found);
	for (uint32_t cursor = 0, account;
	     (account = choice_next_account(place, &cursor)) != ROW_NONE;)
		if (try_account(place, account, may_change_qos, found))
			return true;
	return false;
}

/* The hook knows nobody's groups, and must not name a partition that Slurm hides. So one that is
 * not for all is offered only to those with an association that is bound to it. */
static bool may_offer(const struct placement *place, uint32_t index)
{
	const struct partition_row *partition = snapshot_row(place->snap, TABLE_PARTITIONS, index);
	bool is_known = partition->is_for_all;

	for (uint32_t i = 0; !is_known && i < place->user->assocs.count; i++)
		is_known = snapshot_user_assoc(place->snap, place->user, i)->partition == index;
	return is_known && partition->successor == index;
}

/* With that account or, for ROW_NONE, with any. The default partition goes first. */
static bool try_partitions(const struct placement *place, uint32_t account, bool may_change_qos,
                           struct other_options *found)
{
	const uint32_t count = snapshot_count(place->snap, TABLE_PARTITIONS);
	const uint32_t usual = place->snap->settings.default_partition;
	struct placement moved = *place;

	moved.partition_count = 1;
	for (uint32_t i = 0; i < count; i++) {
		moved.partitions[0] = (i + (usual == ROW_NONE ? 0 : usual)) % count;
		if (may_offer(place, moved.partitions[0]) &&
		    (account == ROW_NONE ? try_any_account(&moved, may_change_qos, found)
		                         : try_account(&moved, account, may_change_qos, found)))
			return true;
	}
	return false;
}

bool other_options_in_place(const struct placement *place, uint32_t preferred,
                            struct other_options *found)
{
	return try_account(place, preferred, true, found) || try_any_account(place, false, found) ||
	       try_any_account(place, true, found);
}

bool other_options_find(const struct placement *place, uint32_t preferred,
                        struct other_options *found)
{
	if (other_options_in_place(place, preferred, found))
		return true;
	/* A reservation's nodes may lie in no other partition. */
	return !place->reservation_count && (try_partitions(place, preferred, false, found) ||
	                                     try_partitions(place, ROW_NONE, false, found) ||
	                                     try_partitions(place, ROW_NONE, true, found));
}
