/* Who is held by which limit: the pending jobs whose reason is a limit, summed up. */
#ifndef STEWARD_HELD_H
#define STEWARD_HELD_H

#include "common/site/viewer.h"
#include "common/waiting/queue.h"

/* One user's jobs under one limit, in one pool. */
struct held_row {
	struct label pool;
	const char *user;
	struct job_limit limit;
	uint64_t jobs, cpus; /* each task of an array counts */
	uint64_t queued;     /* what they need of the limit */
	uint64_t too_large;  /* of jobs, those that would not fit with nothing else running */
	const struct job *oldest;
	time_t since;
};

struct held {
	struct held_row *items; /* by pool, the longest wait first */
	size_t count;
};

/* Of the jobs that the viewer sees; all for NULL. The caller frees items. */
struct held held_of(const struct queue *queue, const struct viewer *viewer);

#endif
