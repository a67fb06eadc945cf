/* All that the hook and the plugin's thread share. None of it has a lock. */
#ifndef STEWARD_PLUGIN_STATE_H
#define STEWARD_PLUGIN_STATE_H

#include "common/wire/reports.h"
#include "plugins/decide/decide.h"
#include "plugins/job_submit/cache.h"
#include "plugins/job_submit/queue.h"
#include "plugins/job_submit/waiters.h"

struct plugin_state {
	/* Set before the first job. */
	uint32_t slurm_version; /* slurmctld's */
	bool has_early;         /* steward_early stands before steward in JobSubmitPlugins */

	/* From the thread to the hook. */
	struct cache snapshot, heartbeat;
	_Atomic int64_t live_until, recent_until; /* see enum freshness */

	/* From the hook to the thread. */
	struct queue *misses, *events;
	_Atomic uint64_t counters[COUNTER_COUNT];
	int wake_fd;

	/* The hook's own. A uid that loses its slot in the last two costs the agent one more
	 * question. A slot refers to no other memory, so their atomics pair with nothing. */
	struct waiters waiters;
	_Atomic uint64_t known_gids[16384]; /* a uid, and a gid that the agent was asked about */
	_Atomic uint64_t rechecked[1024];   /* a uid, and the second of its last recheck */
};

/* NULL, with errno set, on failure. */
struct plugin_state *plugin_state_create(void);
void plugin_state_destroy(struct plugin_state *shared);

/* The agent says that the published snapshot is up to date, or can no longer say so. */
void plugin_state_trust(struct plugin_state *shared);
void plugin_state_distrust(struct plugin_state *shared);
enum freshness plugin_state_freshness(const struct plugin_state *shared);

void plugin_state_count(struct plugin_state *shared, enum counter counter);

/* True once a second for a user, or more often where two share a slot. */
bool plugin_state_first_in_second(struct plugin_state *shared, uid_t uid);

/* The hook's only system call, for a job that must wait anyway. It cannot block. */
void plugin_state_wake(struct plugin_state *shared);

#endif
