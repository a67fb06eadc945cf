#include "tools/agent/users_to_recheck.h"

#include "common/base/memory.h"
#include "plugins/decide/grantable.h"

static bool could_get_better_account(const struct snapshot *snap, uid_t uid)
{
	for (uint32_t i = 0; i < snapshot_count(snap, TABLE_PARTITIONS); i++) {
		const struct job_request request = {
			.uid = uid, .partitions = snapshot_name(snap, TABLE_PARTITIONS, i)};
		struct placement place;

		if (!placement_resolve(&place, snap, &request))
			continue;

		const struct choice choice = choice_make(&place);

		if (choice.reason != CHOICE_NONE && grantable_before(&place, choice))
			return true;
	}
	return false;
}

uid_t *users_to_recheck(const struct snapshot *snap, size_t *count)
{
	const bool enrolls =
		snapshot_has(snap, SNAPSHOT_ENROLLS) && !snapshot_has(snap, SNAPSHOT_OFF);
	uid_t *uids = NULL;

	for (uint32_t i = 0; enrolls && i < snapshot_count(snap, TABLE_USERS); i++) {
		const struct user_row *user = snapshot_row(snap, TABLE_USERS, i);

		if (user->uid != ROW_NONE && user->uid >= snap->settings.min_uid &&
		    could_get_better_account(snap, user->uid))
			*ARRAY_ADD(uids, *count) = user->uid;
	}
	return uids;
}
