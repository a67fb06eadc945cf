/* Look-ups in a checked snapshot. They never block or allocate. */
#include "common/snapshot/snapshot.h"

#include <strings.h>

uint32_t snapshot_home_slot(uid_t uid, uint32_t slot_count)
{
	/* Fibonacci hashing spreads the runs of uids that sites hand out. */
	const uint32_t hash = (uint32_t)(uid * UINT64_C(0x9e3779b97f4a7c15) >> 32);

	return (uint32_t)((uint64_t)hash * slot_count >> 32);
}

const struct user_row *snapshot_find_user(const struct snapshot *snap, uid_t uid)
{
	const uint32_t count = snapshot_count(snap, TABLE_USERS);
	uint32_t slot = snapshot_home_slot(uid, count);

	for (uint32_t tried = 0; tried < count; tried++) {
		const struct user_row *user = snapshot_row(snap, TABLE_USERS, slot);

		if (user->uid == ROW_NONE)
			break;
		if (user->uid == uid)
			return user;
		slot = slot + 1 < count ? slot + 1 : 0;
	}
	return NULL;
}

const char *snapshot_name(const struct snapshot *snap, enum snapshot_table table, uint32_t index)
{
	return snapshot_text(snap, *(const text_ref *)snapshot_row(snap, table, index));
}

static uint32_t find_account(const struct snapshot *snap, struct span name)
{
	const uint32_t count = snapshot_count(snap, TABLE_ACCOUNTS);
	uint32_t low = 0, high = count;

	while (low < high) {
		const uint32_t middle = low + (high - low) / 2;
		const char *found = snapshot_name(snap, TABLE_ACCOUNTS, middle);

		if (strncasecmp(found, name.start, name.length) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low < count && span_matches(name, snapshot_name(snap, TABLE_ACCOUNTS, low))
	               ? low
	               : ROW_NONE;
}

uint32_t snapshot_find(const struct snapshot *snap, enum snapshot_table table, struct span name)
{
	if (table == TABLE_ACCOUNTS)
		return find_account(snap, name);

	/* Slurm ignores letter case in a QOS, but not in a partition or reservation. */
	bool (*const same)(struct span, const char *) =
		table == TABLE_QOS ? span_matches : span_equals;

	for (uint32_t i = 0; i < snapshot_count(snap, table); i++)
		if (same(name, snapshot_name(snap, table, i)))
			return i;
	return ROW_NONE;
}
