/* What the nodes have, and how much of it no job is using just now. */
#ifndef STEWARD_SLURM_IDLE_H
#define STEWARD_SLURM_IDLE_H

#include "common/site/site.h"

struct idle_nodes;

struct idle_amount {
	uint64_t total;
	uint64_t idle; /* on nodes that take jobs */
};

/* Sets are interned in site, which must have its TRES. NULL on failure. */
struct idle_nodes *idle_nodes_load(struct site *site, struct error *err);
void idle_nodes_destroy(struct idle_nodes *nodes);

/* Over these partitions. A node that is in several counts once. */
struct idle_amount idle_nodes_sum(const struct idle_nodes *nodes, const struct names *partitions,
                                  uint32_t tres_id);

#endif
