/* The pending jobs of a cluster, each with its association. */
#ifndef STEWARD_QUEUE_H
#define STEWARD_QUEUE_H

#include "common/waiting/limit_source.h"

struct queue {
	struct queued_job *items; /* as Slurm would start them: by priority, then by id */
	size_t count;
};

/* Points into site and jobs. A job whose association is not in site is left out. The caller frees
 * items. */
struct queue queue_of(const struct site *site, const struct jobs *jobs);

/* Whether the job is too large, or too long, for a limit that no dated line will raise. */
bool queued_job_is_stranded(const struct queued_job *queued, struct limit_sources *sources,
                            struct job_limit *limit);

#endif
