/* The least that Slurm could count for a request, on any nodes of one partition. It may come out
 * too low, never too high: the hook refuses jobs by it. For "-n 3 --mem-per-cpu=1G" on nodes whose
 * cores have two threads, that is 1 node, 4 CPUs (NEED_WHOLE_CORES) and 4G.
 *
 * This file adds up the options, as slurmctld will once the hook has returned. What whole cores and
 * whole nodes make of the sums is the same for a queued job, and stands in common/limits/need.h. */
#ifndef STEWARD_DEMAND_H
#define STEWARD_DEMAND_H

#include "common/limits/need.h"
#include "common/snapshot/snapshot.h"
#include "plugins/decide/request.h"

/* What last raised an amount, and so what the user would have to change. */
enum need_cause {
	NEED_ASKED,
	NEED_EXCLUSIVE,
	NEED_WHOLE_NODE_PARTITION,
	NEED_WHOLE_CORES,
	NEED_CPUS_FOR_MEMORY, /* MaxMemPerCPU */
	NEED_ALL_MEMORY,
	NEED_DEFAULT_MEMORY,
	NEED_NODES_TO_FIT,
};

struct need {
	uint64_t amount;
	enum need_cause cause;
};

struct demand {
	const struct snapshot *snap;
	const struct partition_row *partition;
	const struct job_size *size;
	struct need nodes, cpus, memory;
	uint64_t tasks, gpus;
	uint64_t memory_per_cpu;                    /* 0 if memory does not go by CPU */
	uint64_t node_cpus, node_memory, node_gpus; /* what each of its nodes must have */
	uint32_t core_size;                         /* CPUs come in multiples of this */
	enum need_cause whole_nodes;                /* NEED_ASKED if it shares them */
};

/* A NULL partition assumes nothing about the nodes. Its memory settings count only if it is_sole,
 * since a job that lists several may get those of another. The result points to size. */
struct demand demand_of(const struct snapshot *snap, const struct partition_row *partition,
                        bool is_sole, const struct job_size *size);

/* tres is a row of TABLE_TRES. */
struct need demand_least(const struct demand *demand, uint32_t tres);

/* The same with the GPUs and memory that come with whole nodes, unless settings that we cannot see
 * hold them back. Good for a warning, not for a refusal. */
struct need demand_likely(const struct demand *demand, uint32_t tres);

/* What Slurm compares with MaxTRESPerNode: the job's amount divided by its nodes. */
struct need demand_least_per_node(const struct demand *demand, uint32_t tres);

/* The most that Slurm could count, for a limit that is a minimum. NEED_MOST if that is unknown. */
uint64_t demand_most(const struct demand *demand, uint32_t tres);

#endif
