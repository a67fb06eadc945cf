/* All that the hook and the plugin's thread share. None of it has a lock. */
#ifndef STEWARD_BOARD_H
#define STEWARD_BOARD_H

#include "common/hook/decide.h"
#include "common/wire/reports.h"
#include "plugins/job_submit/cache.h"
#include "plugins/job_submit/queue.h"
#include "plugins/job_submit/waiters.h"

struct board {
	/* From the thread to the hook. */
	struct cache snapshot, bulletin;
	_Atomic int64_t live_until, recent_until;

	/* From the hook to the thread. */
	struct queue *misses, *events;
	_Atomic uint64_t counters[COUNTER_COUNT];
	int wake_fd;

	struct waiters waiters;
	_Atomic uint64_t rechecked[1024]; /* by uid: a uid and a second */
};

/* NULL, with errno set, on failure. */
struct board *board_create(void);
void board_destroy(struct board *board);

/* The agent says that the published snapshot is up to date, or can no longer say so. */
void board_vouch(struct board *board);
void board_doubt(struct board *board);
enum freshness board_freshness(const struct board *board);

void board_count(struct board *board, enum counter counter);

/* True once a second for a user, or more often where two share a slot. */
bool board_first_in_second(struct board *board, uid_t uid);

/* The hook's only system call, for a job that must wait anyway. It cannot block. */
void board_wake(struct board *board);

#endif
