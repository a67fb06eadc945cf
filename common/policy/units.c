#include "common/policy/units.h"

#include <sys/param.h>

enum { WHOLE_PERCENT = 100 * 100 };

struct threads threads_per_core(const struct node_shapes *nodes)
{
	struct threads range = {1, 1};

	for (size_t i = 0; i < nodes->count; i++) {
		const struct node_shape *shape = &nodes->items[i];
		const uint32_t threads = shape->cores ? MAX(shape->cpus / shape->cores, 1) : 1;

		range.fewest = i ? MIN(range.fewest, threads) : threads;
		range.most = MAX(range.most, threads);
	}
	return range;
}

static uint64_t product(uint64_t a, uint64_t b, uint64_t most)
{
	return b && a > most / b ? most : a * b;
}

static uint64_t units_of(const struct node_shapes *nodes, enum quantity_kind kind)
{
	uint64_t total = 0;

	for (size_t i = 0; i < nodes->count; i++) {
		const struct node_shape *shape = &nodes->items[i];
		const uint64_t each = kind == QUANTITY_PER_CPU    ? shape->cpus
		                      : kind == QUANTITY_PER_CORE ? shape->cores
		                                                  : 1;

		total += each * shape->count;
	}
	return total;
}

struct setting limits_count(const struct limit_rule *rule, const struct node_shapes *nodes)
{
	struct setting limit = {rule->field, .number = AMOUNT_UNSET, .origin = &rule->origin};
	uint64_t units = 1;

	switch (rule->kind) {
	case QUANTITY_UNSET:
		return VALUE_NONE;
	case QUANTITY_UNLIMITED:
		return limit;
	case QUANTITY_PARENT:
		limit.number = SHARES_PARENT;
		return limit;
	case QUANTITY_PER_CPU:
	case QUANTITY_PER_CORE:
	case QUANTITY_PER_NODE:
		units = units_of(nodes, rule->kind);
		break;
	default:
		break;
	}
	/* Without nodes the count would be 0, which refuses every job. */
	limit.number = product(rule->number, units ? units : 1, COUNT_LARGEST);
	return limit;
}

static uint64_t node_amount(const struct node_shape *shape, uint32_t tres_id)
{
	switch (tres_id) {
	case TRES_ID_CPU:
		return shape->cpus;
	case TRES_ID_MEM:
		return shape->memory;
	case TRES_ID_NODE:
		return 1;
	default:
		return tres_set_used(shape->tres, tres_id);
	}
}

/* What no node holds, such as licenses, has only the controller's total. */
static uint64_t total_on(const struct node_shapes *nodes, const struct tres_kind *kind)
{
	uint64_t total = 0;

	for (size_t i = 0; i < nodes->count; i++)
		total += nodes->items[i].count * node_amount(&nodes->items[i], kind->id);
	return total || kind->total == AMOUNT_UNSET ? total : kind->total;
}

static uint64_t tres_amount(const struct limit_rule *rule, const struct tres_kind *kind,
                            const struct node_shapes *nodes)
{
	switch (rule->kind) {
	case QUANTITY_UNLIMITED:
		return AMOUNT_UNSET;
	case QUANTITY_CORES:
		/* On unlike nodes this is an error; until it is mended, err on the user's side. */
		return product(rule->number, threads_per_core(nodes).most, INT64_MAX);
	case QUANTITY_PERCENT: {
		const uint64_t total = total_on(nodes, kind);
		const uint64_t share = product(rule->number, total, INT64_MAX) / WHOLE_PERCENT;

		return share ? share : 1;
	}
	default:
		return rule->number;
	}
}

struct setting limits_tres_amount(const struct limit_rule *rule, const struct tres_kind *kind,
                                  const struct node_shapes *nodes)
{
	return (struct setting){rule->field, kind->id, tres_amount(rule, kind, nodes),
	                        .origin = &rule->origin};
}
