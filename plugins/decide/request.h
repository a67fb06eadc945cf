/* A job as it was asked for, free of Slurm's types. Its strings are the user's own text. */
#ifndef STEWARD_REQUEST_H
#define STEWARD_REQUEST_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* 0 or NULL where the request says nothing. */
struct job_size {
	uint32_t cpus, nodes, most_nodes, tasks;
	uint32_t cpus_per_task, cpus_per_node, tasks_per_node, tasks_per_gpu;
	uint32_t threads_per_core;
	uint32_t minutes; /* the shortest time limit that it would take; UINT32_MAX for UNLIMITED */
	bool has_time_limit;
	uint64_t memory_per_node, memory_per_cpu; /* MiB */
	bool all_memory;                          /* --mem=0 */
	bool no_nodes;                            /* -N0, for a burst buffer */
	bool exclusive, overcommit;
	bool shapes_nodes;   /* as --nodelist and --constraint do, which can make it larger */
	bool sets_core_spec; /* it has its own idea of a node's usable cores */
	const char *tres_per_job, *tres_per_node, *tres_per_socket, *tres_per_task;
	const char *cpus_per_tres, *memory_per_tres, *licenses;
};

enum { TALLY_SIZE = 16 };

/* What the components of one heterogeneous job need so far. A zeroed tally is empty. */
struct tally {
	uint32_t count;
	struct tally_entry {
		uint64_t key; /* stands for one cap of one association, in any snapshot */
		uint64_t amount;
	} entries[TALLY_SIZE];
};

struct job_request {
	uid_t uid;
	gid_t gid; /* of the submitting process; 0 says nothing */
	const char *account, *partitions, *qos, *reservation; /* NULL if not named */
	/* Of an update. An empty value, which asks for the default, sets a field without naming it.
	 */
	bool sets_account, sets_partition, sets_qos;
	bool is_by_admin; /* root or SlurmUser */
	/* In a federation. */
	const char *clusters;    /* as -M names them, or NULL */
	bool stays_here;         /* an array or a heterogeneous job */
	uint32_t sibling_job_id; /* 0 unless another cluster sends the job, and no client waits */

	struct job_size size;
	struct tally *tally; /* of a heterogeneous job, to which deciding adds; else NULL */
};

#endif
