#include "common/limits/need.h"

uint64_t need_whole_cores(uint64_t cpus, uint64_t nodes, uint32_t core_size, uint32_t threads)
{
	const uint64_t cores = need_parts(cpus, threads ? MIN(threads, core_size) : core_size);

	return need_times(MAX(cores, nodes), core_size);
}

/* The greatest common divisor: cores of 2 and of 3 threads can add up to any number. */
uint32_t need_core_size(uint32_t so_far, uint32_t threads_per_core)
{
	while (threads_per_core) {
		const uint32_t rest = so_far % threads_per_core;

		so_far = threads_per_core;
		threads_per_core = rest;
	}
	return so_far;
}

/* The smallest nodes that have at least this amount. Their count is 0 if there are none. */
static struct like_nodes smallest_from(uint64_t floor, nodes_reader *read, const void *context)
{
	struct like_nodes smallest = {0, UINT64_MAX}, next;

	for (uint32_t cursor = 0; read(context, &cursor, &next);) {
		if (next.amount == smallest.amount)
			smallest.count += next.count;
		else if (next.amount >= floor && next.amount < smallest.amount)
			smallest = next;
	}
	return smallest;
}

uint64_t need_whole_nodes(uint64_t nodes, nodes_reader *read, const void *context)
{
	uint64_t total = 0;

	for (uint64_t floor = 0; nodes;) {
		const struct like_nodes smallest = smallest_from(floor, read, context);
		const uint64_t taken = MIN(smallest.count, nodes);

		if (!taken)
			break;
		total = need_plus(total, need_times(taken, smallest.amount));
		nodes -= taken;
		floor = smallest.amount + 1;
	}
	return total;
}

uint32_t need_minutes(uint32_t time_limit, double factor)
{
	const double scaled = time_limit * factor;

	return scaled >= 0 && scaled < UINT32_MAX ? (uint32_t)scaled : UINT32_MAX;
}
