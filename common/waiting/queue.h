/* The pending jobs of a cluster, each with its association, and who is held by which limit. */
#ifndef STEWARD_QUEUE_H
#define STEWARD_QUEUE_H

#include "common/site/viewer.h"
#include "common/waiting/limit_source.h"

struct queue {
	struct queued_job *items; /* as Slurm would start them: by priority, then by id */
	size_t count;
};

/* Points into site and jobs. A job whose association is not in site is left out. The caller frees
 * items. */
struct queue queue_of(const struct site *site, const struct jobs *jobs);

/* A job that is too large, or too long, for a limit that no dated line will raise. */
struct stranding {
	const struct queued_job *queued;
	struct job_limit limit;
};

struct strandings {
	struct stranding *items; /* in the order of the queue */
	size_t count;
};

/* The caller frees items. */
struct strandings queue_find_stranded(const struct queue *queue, struct limit_sources *sources);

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
