#include "tools/agent/roster.h"

#include <pthread.h>
#include <stdlib.h>

#include "common/hook/decide.h"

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
