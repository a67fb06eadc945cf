#include "plugins/decide/demand_nodes.h"

#include <sys/param.h>

#include "common/site/tres.h"
#include "plugins/decide/asked.h"

static uint32_t common_divisor(uint32_t a, uint32_t b)
{
	while (b) {
		const uint32_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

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
		range.core_size = common_divisor(range.core_size, shape->threads_per_core);
	}
	return range;
}

static uint64_t amount_on(const struct snapshot *snap, const struct shape_row *shape, uint32_t id,
                          uint32_t tres)
{
	if (id == TRES_ID_CPU || id == TRES_ID_MEM)
		return id == TRES_ID_CPU ? shape->usable_cpus : shape->usable_memory;
	return snapshot_word(snap, shape->amounts, tres);
}

uint64_t demand_on_smallest_nodes(const struct demand *demand, uint32_t id, uint32_t tres)
{
	uint64_t total = 0, left = demand->nodes.amount;

	for (uint64_t floor = 0; left;) {
		const struct shape_row *shape;
		uint64_t smallest = UINT64_MAX, count = 0;

		for (uint32_t cursor = 0; (shape = next_shape(demand, &cursor));) {
			const uint64_t amount = amount_on(demand->snap, shape, id, tres);

			if (amount < floor || amount > smallest)
				continue;
			count = shape->count + (amount == smallest ? count : 0);
			smallest = amount;
		}
		if (!count)
			break;
		total = asked_plus(total, asked_times(MIN(count, left), smallest));
		left -= MIN(count, left);
		floor = smallest + 1;
	}
	return total;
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
