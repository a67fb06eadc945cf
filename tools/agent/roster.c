#include "tools/agent/roster.h"

#include <pthread.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/hook/decide.h"
#include "common/hook/grantable.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct snapshot *offered, *received; /* the first is newer, or NULL */

void roster_offer(struct snapshot *snap)
{
	pthread_mutex_lock(&lock);
	free(offered);
	offered = snap;
	pthread_mutex_unlock(&lock);
}

void roster_note_receipt(uint64_t checksum)
{
	pthread_mutex_lock(&lock);
	if (offered && offered->checksum == checksum) {
		free(received);
		received = offered;
		offered = NULL;
	}
	pthread_mutex_unlock(&lock);
}

/* In shadow mode the hook's own report of the first job is the one to log. */
static bool would_enroll(const struct snapshot *snap, uid_t uid)
{
	struct verdict verdict;

	if (snapshot_has(snap, SNAPSHOT_SHADOW))
		return false;
	decide_submit(snap, FRESHNESS_LIVE, &(struct job_request){.uid = uid}, &verdict);
	return verdict.action == ACTION_ASK_AGENT;
}

static enum standing standing_of(uid_t uid)
{
	const struct snapshot *newest = offered ? offered : received;

	if (!newest)
		return STANDING_ARRIVING;
	if (!snapshot_find_user(newest, uid))
		return would_enroll(newest, uid) ? STANDING_STRANGER : STANDING_OUTSIDER;
	return received && snapshot_find_user(received, uid) ? STANDING_KNOWN : STANDING_ARRIVING;
}

enum standing roster_standing(uid_t uid)
{
	pthread_mutex_lock(&lock);

	const enum standing standing = standing_of(uid);

	pthread_mutex_unlock(&lock);
	return standing;
}

size_t roster_count_assocs(uid_t uid)
{
	pthread_mutex_lock(&lock);

	const struct snapshot *newest = offered ? offered : received;
	const struct user_row *user = newest ? snapshot_find_user(newest, uid) : NULL;
	const size_t count = user ? user->assocs.count : 0;

	pthread_mutex_unlock(&lock);
	return count;
}

static bool is_improvable(const struct snapshot *snap, uid_t uid)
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

uid_t *roster_list_improvable(size_t *count)
{
	uid_t *uids = NULL;

	pthread_mutex_lock(&lock);

	const struct snapshot *snap = offered ? offered : received;
	const bool enrolls =
		snap && snapshot_has(snap, SNAPSHOT_ENROLLS) && !snapshot_has(snap, SNAPSHOT_OFF);

	for (uint32_t i = 0; enrolls && i < snapshot_count(snap, TABLE_USERS); i++) {
		const struct user_row *user = snapshot_row(snap, TABLE_USERS, i);

		if (user->uid != ROW_NONE && user->uid >= snap->settings.min_uid &&
		    is_improvable(snap, user->uid))
			*ARRAY_ADD(uids, *count) = user->uid;
	}
	pthread_mutex_unlock(&lock);
	return uids;
}

uint64_t roster_received_checksum(void)
{
	pthread_mutex_lock(&lock);

	const uint64_t checksum = received ? received->checksum : 0;

	pthread_mutex_unlock(&lock);
	return checksum;
}
