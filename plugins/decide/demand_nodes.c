#include "plugins/decide/demand_nodes.h"

#include <sys/param.h>

#include "common/site/tres.h"

static bool could_take_part(const struct demand *demand, const struct shape_row *shape)
{
	const struct snapshot *snap = demand->snap;
	const uint32_t gpu = snap->settings.gpu_tres;

	return shape->usable_cpus >= demand->node_cpus &&
	       shape->usable_memory >= demand->node_memory &&
	       (gpu == ROW_NONE || snapshot_word(snap, shape->amounts, gpu) >= demand->node_gpus);
}

/* The next node shape that could take a part of the job. *cursor starts at 0; NULL is the end. */
static const struct shape_row *next_shape(const struct demand *demand, uint32_t *cursor)
{
	const struct partition_row *partition = demand->partition;

	while (partition && !demand->size->sets_core_spec && *cursor < partition->shapes.count) {
		const struct shape_row *shape = snapshot_row(demand->snap, TABLE_SHAPES,
		                                             partition->shapes.first + (*cursor)++);

		if (could_take_part(demand, shape))
			return shape;
	}
	return NULL;
}

struct node_range demand_node_range(const struct demand *demand)
{
	struct node_range range = {0};
	const struct shape_row *shape;

	for (uint32_t cursor = 0; (shape = next_shape(demand, &cursor));) {
		const uint32_t gpus = snapshot_word(demand->snap, shape->amounts,
		                                    demand->snap->settings.gpu_tres);

		range.most_cpus = MAX(range.most_cpus, shape->usable_cpus);
		range.most_gpus = MAX(range.most_gpus, gpus);
		range.most_threads = MAX(range.most_threads, shape->threads_per_core);
		range.some_lack_gpus |= !gpus;
		range.core_size = need_core_size(range.core_size, shape->threads_per_core);
	}
	return range;
}

struct tres_on_nodes {
	const struct demand *demand;
	uint32_t id, tres;
};

static bool read_nodes(const void *context, uint32_t *cursor, struct like_nodes *next)
{
	const struct tres_on_nodes *of = context;
	const struct shape_row *shape = next_shape(of->demand, cursor);

	if (!shape)
		return false;
	next->count = shape->count;
	if (of->id == TRES_ID_CPU)
		next->amount = shape->usable_cpus;
	else if (of->id == TRES_ID_MEM)
		next->amount = shape->usable_memory;
	else
		next->amount = snapshot_word(of->demand->snap, shape->amounts, of->tres);
	return true;
}

uint64_t demand_on_smallest_nodes(const struct demand *demand, uint32_t id, uint32_t tres)
{
	return need_whole_nodes(demand->nodes.amount, read_nodes,
	                        &(struct tres_on_nodes){demand, id, tres});
}

bool demand_wastes_gpus(const struct demand *demand)
{
	return !demand->gpus && !demand_node_range(demand).some_lack_gpus;
}

bool demand_fits_nodes(const struct demand *demand)
{
	uint64_t nodes = 0, cpus = 0, gpus = 0;
	const struct shape_row *shape;

	for (uint32_t cursor = 0; (shape = next_shape(demand, &cursor));) {
		nodes += shape->count;
		cpus += (uint64_t)shape->count * shape->usable_cpus;
		gpus += (uint64_t)shape->count * snapshot_word(demand->snap, shape->amounts,
		                                               demand->snap->settings.gpu_tres);
	}
	return nodes >= demand->nodes.amount && cpus >= demand->cpus.amount &&
	       (gpus >= demand->gpus || demand->snap->settings.gpu_tres == ROW_NONE);
}
