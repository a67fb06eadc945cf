/* A job as it was asked for, free of Slurm's types. Its strings are the user's own text. */
#ifndef STEWARD_REQUEST_H
#define STEWARD_REQUEST_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* 0 or NULL where the request says nothing. */
struct job_size {
	uint32_t cpus, nodes, tasks;
	uint32_t cpus_per_task, cpus_per_node, tasks_per_node;
	uint64_t memory_per_node, memory_per_cpu; /* MiB */
	bool exclusive, overcommit;
	const char *tres_per_job, *tres_per_node, *tres_per_task;
};

struct job_request {
	uid_t uid;
	const char *account, *partitions, *qos, *reservation; /* NULL if not named */
	struct job_size size;
};

#endif
