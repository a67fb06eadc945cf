/* The policy's pools on one cluster. A pool is a set of partitions that name one QOS, in which
 * Slurm counts their jobs together. */
#ifndef STEWARD_POOLS_H
#define STEWARD_POOLS_H

#include "common/policy/view.h"
#include "common/site/site.h"

struct pool {
	const char *name;
	const struct rules *rules;  /* of its PoolName or PartitionName lines */
	const struct origin *cause; /* a line for which it needs its QOS */
	char *partitions;           /* those that the cluster has, with commas */
	struct node_shapes nodes;   /* each once */
};

/* Only those that limit something, and have a partition here. */
struct pools {
	struct pool *items;
	size_t count;
	struct names errors; /* "FILE:LINE: cause and cure" */
};

/* cluster is from slurmctld. The result must not outlive the view. */
struct pools pools_resolve(const struct view *view, const struct site *cluster);
void pools_clear(struct pools *pools);

/* NULL if the partition is in none. */
const struct pool *pools_of_partition(const struct pools *pools, const char *partition);
bool pool_has(const struct pool *pool, const char *partition);

/* The line for which a pool of this name needs a QOS, on any cluster's partitions; or NULL. */
const struct origin *pool_cause(const struct view *view, const char *name);

/* Steps through the limits that lines with Pool= set in it. *cursor starts zeroed. */
struct pool_cursor {
	size_t rules, limit;
};
const struct limit_rule *pool_next_exception(const struct view *view, const char *name,
                                             struct pool_cursor *cursor);

#endif
