#include "common/hook/demand.h"

#include <sys/param.h>

#include "common/site/tres.h"

static uint64_t least_nodes(const struct job_size *size)
{
	return MAX(size->nodes, 1);
}

static uint64_t least_tasks(const struct job_size *size)
{
	/* Beside a task count, tasks per node is only an upper bound. */
	return size->tasks ? size->tasks : least_nodes(size) * MAX(size->tasks_per_node, 1);
}

static uint64_t smallest_node_cpus(const struct snapshot *snap,
                                   const struct partition_row *partition)
{
	uint64_t smallest = partition->shapes.count ? UINT32_MAX : 0;

	for (uint32_t i = 0; i < partition->shapes.count; i++) {
		const struct shape_row *shape =
			snapshot_row(snap, TABLE_SHAPES, partition->shapes.first + i);

		smallest = MIN(smallest, shape->usable_cpus);
	}
	return smallest;
}

static uint64_t least_cpus(const struct snapshot *snap, const struct partition_row *partition,
                           const struct job_size *size)
{
	uint64_t per_node = MAX(size->cpus_per_node, 1);
	uint64_t cpus = size->cpus;

	if (!size->overcommit)
		cpus = MAX(cpus, least_tasks(size) * MAX(size->cpus_per_task, 1));
	if (partition &&
	    (size->exclusive || partition->exclusive || snapshot_has(snap, SNAPSHOT_WHOLE_NODES)))
		per_node = MAX(per_node, smallest_node_cpus(snap, partition));
	return MAX(cpus, least_nodes(size) * per_node);
}

uint64_t demand_least(const struct snapshot *snap, const struct partition_row *partition,
                      const struct job_size *size, const struct cap_row *cap)
{
	switch (cap->tres_id) {
	case TRES_ID_CPU:
		return least_cpus(snap, partition, size);
	case TRES_ID_NODE:
		return least_nodes(size);
	default:
		return 0;
	}
}
