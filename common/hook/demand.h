/* The least of a resource that Slurm could give a request. It may come out too low, never too
 * high: the hook refuses jobs by it. */
#ifndef STEWARD_DEMAND_H
#define STEWARD_DEMAND_H

#include "common/hook/request.h"
#include "common/hook/snapshot.h"

/* A NULL partition assumes nothing about the nodes. */
uint64_t demand_least(const struct snapshot *snap, const struct partition_row *partition,
                      const struct job_size *size, const struct cap_row *cap);

#endif
