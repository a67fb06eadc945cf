/* Preloaded into slurmctld, and so into its agent. Appends "EVENT BEGAN ENDED DETAIL" to the file
 * that STOPWATCH names, with times on the monotonic clock. The events:
 *
 *   update    slurmctld changes associations under its lock, and rebuilds its tree if any is new
 *   users     slurmctld lists a commit's new users under the same lock, just before that
 *   write     the agent's call that adds users, with which a first job's write begins
 *   modify    the agent's call that changes associations, until slurmdbd has answered
 *   miss      the plugin hands the agent a first job
 *   receipt   the plugin says which snapshot the hook has; DETAIL is its checksum
 */
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>

#include "common/wire/frame.h"

int assoc_mgr_update_assocs(void *update, bool locked);
int assoc_mgr_update_users(void *update, bool locked);
void assoc_mgr_lock(void *locks);
void assoc_mgr_unlock(void *locks);
int slurmdb_users_add(void *connection, void *users);
char *slurmdb_users_add_cond(void *connection, void *condition, void *user);
void *slurmdb_associations_modify(void *connection, void *condition, void *values);

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void note(const char *event, double began, uint64_t detail)
{
	const int cause = errno;
	const char *path = getenv("STOPWATCH");
	FILE *file = path ? fopen(path, "ae") : NULL;

	if (file) {
		fprintf(file, "%s %f %f %" PRIx64 "\n", event, began, now(), detail);
		fclose(file);
	}
	errno = cause;
}

static _Thread_local double update_began; /* 0 outside one */
static _Thread_local const char *update_event;

static void end_update(void)
{
	if (update_began > 0)
		note(update_event, update_began, 0);
	update_began = 0;
}

/* apply takes the lock itself on some versions, and has more to do after letting go. */
static int time_update(const char *event, int (*apply)(void *, bool), void *update, bool locked)
{
	update_event = event;
	update_began = now();

	const int result = apply(update, locked);

	end_update();
	return result;
}

int assoc_mgr_update_assocs(void *update, bool locked)
{
	return time_update("update", NEXT(assoc_mgr_update_assocs), update, locked);
}

int assoc_mgr_update_users(void *update, bool locked)
{
	return time_update("users", NEXT(assoc_mgr_update_users), update, locked);
}

void assoc_mgr_lock(void *locks)
{
	NEXT(assoc_mgr_lock)(locks);
	if (update_began > 0)
		update_began = now();
}

void assoc_mgr_unlock(void *locks)
{
	end_update();
	NEXT(assoc_mgr_unlock)(locks);
}

int slurmdb_users_add(void *connection, void *users)
{
	note("write", now(), 0);
	return NEXT(slurmdb_users_add)(connection, users);
}

char *slurmdb_users_add_cond(void *connection, void *condition, void *user)
{
	note("write", now(), 0);
	return NEXT(slurmdb_users_add_cond)(connection, condition, user);
}

void *slurmdb_associations_modify(void *connection, void *condition, void *values)
{
	const double began = now();
	void *changed = NEXT(slurmdb_associations_modify)(connection, condition, values);

	note("modify", began, 0);
	return changed;
}

static bool is_frame(const struct msghdr *message, enum frame_type type)
{
	const unsigned char start[] = {'S', 'T', FRAME_VERSION, type};

	return message->msg_iovlen == 2 && message->msg_iov->iov_len == FRAME_HEADER_SIZE &&
	       memcmp(message->msg_iov->iov_base, start, sizeof(start)) == 0;
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
	if (is_frame(message, FRAME_MISS))
		note("miss", now(), 0);
	else if (is_frame(message, FRAME_RECEIPT))
		note("receipt", now(), *(const uint64_t *)message->msg_iov[1].iov_base);
	return NEXT(sendmsg)(fd, message, flags);
}
