#include "tools/agent/compare_daemons.h"

#include <malloc.h>

#include "common/base/clock.h"
#include "tools/slurm/session.h"
#include "tools/write/apply_lease.h"

enum {
	SETTLE_MS = 1000, /* slurmctld gets a commit a moment after slurmdbd does */
	LOOKS = 3,
};

/* The workers report a daemon that is away. */
static bool look(struct database *db, struct task *task)
{
	const struct scope everyone = {.all_users = true};
	const int64_t began = clock_ms();
	struct site *stored = database_load(db, &everyone, &task->err);
	struct site *in_force = stored ? controller_load_assocs(&everyone, &task->err) : NULL;

	if (in_force)
		task->write.found = stale_find(stored, in_force, NULL);
	site_destroy(in_force);
	site_destroy(stored);
	task->write.look_ms = clock_ms() - began;
	return in_force != NULL;
}

/* A difference counts if two looks in a row show the same one, or every look shows some. */
void compare_daemons(struct task *task)
{
	struct database *db = database_create(task->config->cluster);

	task->ok = !apply_lease_is_held(task->config->state_folder) && look(db, task);
	for (int looks = 1; task->ok && task->write.found.count && looks < LOOKS; looks++) {
		const uint64_t digest = task->write.found.digest;

		clock_sleep_ms(SETTLE_MS);
		task->ok = look(db, task);
		if (task->write.found.digest == digest)
			break;
	}
	database_destroy(db);
	malloc_trim(0);
}
