/* What the nodes of a demand's partition have. Only nodes that could take a part of the job count:
 * for "--gpus-per-node=2 -c 16", those with at least 2 GPUs and 16 usable CPUs. */
#ifndef STEWARD_DEMAND_NODES_H
#define STEWARD_DEMAND_NODES_H

#include "plugins/decide/demand.h"

/* The extremes among those nodes. All 0 if unknown. */
struct node_range {
	uint64_t most_cpus, most_gpus, most_threads;
	bool some_lack_gpus;
	uint32_t core_size; /* divides the threads of every core */
};
struct node_range demand_node_range(const struct demand *demand);

/* What the job's nodes have in all of the TRES with this id, if it gets the smallest nodes. tres is
 * its row in TABLE_TRES, and is not needed for CPUs or memory. */
uint64_t demand_on_smallest_nodes(const struct demand *demand, uint32_t id, uint32_t tres);

/* Whether the job asks for no GPU, and each node that could take it has some. */
bool demand_wastes_gpus(const struct demand *demand);
/* Whether the partition has enough nodes, CPUs and GPUs for the job in all. */
bool demand_fits_nodes(const struct demand *demand);

#endif
