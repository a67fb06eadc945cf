#include "tools/agent/comparison.h"

#include <malloc.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "tools/agent/channel.h"
#include "tools/slurm/database.h"

enum {
	SETTLE_MS = 1000, /* slurmctld gets a commit a moment after slurmdbd does */
	LOOKS = 3,
	RETRY_MS = 5000,
	ROUTINE_MS = 10 * 60 * 1000,
	REST_FACTOR = 50, /* so that it takes a fiftieth of the daemons' time at most */
};

enum phase { PHASE_IDLE, PHASE_RUNNING, PHASE_ENDED, PHASE_FAILED };

/* The thread has these two until it stores the phase, which pairs with the clerk's load. */
static _Atomic enum phase phase;
static struct stale outcome;
static int64_t look_ms;

static const char *cluster_name;
static int64_t due, rested_at;

static bool look(struct database *db)
{
	const struct scope everyone = {.all_users = true};
	const int64_t began = clock_ms();
	struct error unheard; /* the clerk and the watcher report a daemon that is away */
	struct site *stored = database_load(db, &everyone, &unheard);
	struct site *in_force = stored ? controller_load_assocs(&everyone, &unheard) : NULL;

	if (in_force)
		outcome = stale_find(stored, in_force, NULL);
	site_destroy(in_force);
	site_destroy(stored);
	look_ms = clock_ms() - began;
	return in_force != NULL;
}

/* A difference counts if two looks in a row show the same one, or every look shows some. */
static void *compare(void *unused)
{
	struct database *db = database_create(cluster_name);
	bool done = look(db);

	(void)unused;
	for (int looks = 1; done && outcome.count && looks < LOOKS; looks++) {
		const uint64_t digest = outcome.digest;

		clock_sleep_ms(SETTLE_MS);
		done = look(db);
		if (outcome.digest == digest)
			break;
	}
	database_destroy(db);
	malloc_trim(0);
	atomic_store(&phase, done ? PHASE_ENDED : PHASE_FAILED);
	return NULL;
}

void comparison_hasten(void)
{
	due = MIN(due, clock_ms() + SETTLE_MS);
}

bool comparison_step(const char *cluster, struct stale *found)
{
	const enum phase seen = atomic_load(&phase);
	const int64_t now = clock_ms();

	if (seen == PHASE_IDLE && now >= MAX(due, rested_at)) {
		cluster_name = cluster;
		due = now + ROUTINE_MS;
		atomic_store(&phase, PHASE_RUNNING);
		if (!thread_start(compare, NULL))
			atomic_store(&phase, PHASE_FAILED);
	}
	if (seen != PHASE_ENDED && seen != PHASE_FAILED)
		return false;
	atomic_store(&phase, PHASE_IDLE);
	rested_at = now + MIN(REST_FACTOR * look_ms, ROUTINE_MS);
	if (seen == PHASE_FAILED || outcome.count)
		due = MIN(due, now + RETRY_MS);
	*found = outcome;
	return seen == PHASE_ENDED;
}
