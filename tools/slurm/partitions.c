#include "tools/slurm/partitions.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "tools/slurm/records.h"

static struct node_shape shape_of(struct site *site, const node_info_t *node)
{
	const uint64_t reserved = node->mem_spec_limit;

	return (struct node_shape){
		.count = 1,
		.cpus = node->cpus,
		.cores = (uint32_t)node->sockets * node->cores,
		.usable_cpus = node->cpus_efctv ? node->cpus_efctv : node->cpus,
		.memory = node->real_memory,
		.usable_memory = node->real_memory - (reserved < node->real_memory ? reserved : 0),
		.tres = records_named_tres(site, node->tres_fmt_str),
	};
}

static void count_node(struct node_shapes *shapes, const struct node_shape *node)
{
	if (!node->count)
		return;
	for (size_t i = 0; i < shapes->count; i++) {
		struct node_shape *shape = &shapes->items[i];

		if (shape->cpus == node->cpus && shape->cores == node->cores &&
		    shape->usable_cpus == node->usable_cpus && shape->memory == node->memory &&
		    shape->usable_memory == node->usable_memory && shape->tres == node->tres &&
		    shape->partitions == node->partitions) {
			shape->count++;
			return;
		}
	}
	*ARRAY_ADD(shapes->items, shapes->count) = *node;
}

static const char *intern_unless_all(struct site *site, const char *list)
{
	return list && strcasecmp(list, "ALL") != 0 ? site_intern(site, list) : NULL;
}

struct memory_rule partitions_memory_rule(uint64_t setting)
{
	return (struct memory_rule){
		.amount = setting < NO_VAL64 ? setting & ~MEM_PER_CPU : 0,
		.is_set = setting != 0,
		.per_cpu = setting & MEM_PER_CPU,
	};
}

static struct site_partition partition_of(struct site *site, const partition_info_t *info,
                                          const struct node_shape *nodes, uint32_t node_count)
{
	struct site_partition partition = {
		.name = site_intern(site, info->name),
		.qos = site_intern(site, info->qos_char),
		.alternate = site_intern(site, info->alternate),
		.allow_accounts = intern_unless_all(site, info->allow_accounts),
		.deny_accounts = site_intern(site, info->deny_accounts),
		.allow_qos = intern_unless_all(site, info->allow_qos),
		.deny_qos = site_intern(site, info->deny_qos),
		.allow_groups = intern_unless_all(site, info->allow_groups),
		.billing_weights = site_intern(site, info->billing_weights_str),
		.is_default = info->flags & PART_FLAG_DEFAULT,
		.is_restricted = info->flags & PARTITION_RESTRICTIONS,
		.takes_jobs = info->state_up & PARTITION_SUBMIT,
		.max_time = info->max_time < NO_VAL ? info->max_time : 0,
		.has_default_time = info->default_time != NO_VAL,
		.default_time = info->default_time,
		.may_enlarge_jobs = info->min_nodes > 1 || info->cr_type,
		.exclusive = info->max_share == 0,
		.default_memory = partitions_memory_rule(info->def_mem_per_cpu),
		.max_memory = partitions_memory_rule(info->max_mem_per_cpu),
	};

	bool has_hidden = false;

	/* Pairs of a first and a last index, which come from an earlier reply than the nodes. */
	for (const int32_t *range = info->node_inx; range && range[0] >= 0; range += 2)
		for (int32_t i = range[0]; i <= range[1] && (uint32_t)i < node_count; i++)
			if (nodes[i].cpus)
				count_node(&partition.nodes, &nodes[i]);
			else
				has_hidden = true;
	/* If slurmctld hides a node, its size is unknown, and the hook must not judge a job by the
	 * rest. */
	if (has_hidden)
		partition.nodes.count = 0;
	return partition;
}

/* What is left of the partition's TRES for each of the nodes that were not shown. */
static struct node_shape average_hidden(struct site *site, const partition_info_t *info,
                                        const struct node_shape *nodes, uint32_t node_count)
{
	const struct tres_set *all = records_named_tres(site, info->tres_fmt_str);
	struct tres_amount *left = must_alloc(tres_set_count(all), sizeof(*left));
	uint32_t hidden = 0, threads = 1;

	for (size_t j = 0; j < tres_set_count(all); j++)
		left[j] = all->items[j];
	for (const int32_t *range = info->node_inx; range && range[0] >= 0; range += 2) {
		for (int32_t i = range[0]; i <= range[1] && (uint32_t)i < node_count; i++) {
			hidden += !nodes[i].cpus;
			threads = nodes[i].cores ? MAX(nodes[i].cpus / nodes[i].cores, 1) : threads;
			for (size_t j = 0; j < tres_set_count(all); j++)
				left[j].amount -= MIN(left[j].amount,
				                      tres_set_used(nodes[i].tres, left[j].id));
		}
	}
	for (size_t j = 0; hidden && j < tres_set_count(all); j++)
		left[j].amount =
			left[j].id == TRES_ID_NODE ? AMOUNT_UNSET : left[j].amount / hidden;

	const struct tres_set *each =
		hidden ? site_intern_tres(site, left, tres_set_count(all)) : NULL;
	const uint32_t cpus = (uint32_t)tres_set_used(each, TRES_ID_CPU);

	free(left);
	return (struct node_shape){.count = 1,
	                           .cpus = cpus,
	                           .cores = cpus / threads,
	                           .memory = tres_set_used(each, TRES_ID_MEM),
	                           .tres = each};
}

/* Adds the partition to the list of each of its nodes. Slurm 22.05 hides a cloud node that is
 * powered down. Such a node gets an average size, so that a limit in percent does not move with the
 * power. */
static void note_members(struct site *site, const partition_info_t *info, struct node_shape *nodes,
                         uint32_t node_count)
{
	const struct node_shape hidden = average_hidden(site, info, nodes, node_count);
	const char *old = NULL, *longer = site_intern(site, info->name);

	for (const int32_t *range = info->node_inx; range && range[0] >= 0; range += 2) {
		for (int32_t i = range[0]; i <= range[1] && (uint32_t)i < node_count; i++) {
			if (!nodes[i].cpus)
				nodes[i] = hidden;
			if (nodes[i].partitions != old) {
				old = nodes[i].partitions;

				char *list = must_format("%s%s%s", old ? old : "", old ? "," : "",
				                         info->name);

				longer = site_intern(site, list);
				free(list);
			}
			nodes[i].partitions = longer;
		}
	}
}

static uint64_t total_of(const struct site *site, const struct tres_kind *kind,
                         const license_info_msg_t *licenses)
{
	static const char prefix[] = "license/";
	const bool is_license = strncmp(kind->name, prefix, strlen(prefix)) == 0;
	uint64_t total = 0;

	for (uint32_t i = 0; is_license && licenses && i < licenses->num_lic; i++)
		if (strcasecmp(licenses->lic_array[i].name, kind->name + strlen(prefix)) == 0)
			total += licenses->lic_array[i].total;
	for (size_t i = 0; i < site->nodes.count; i++) {
		const struct node_shape *shape = &site->nodes.items[i];
		const uint64_t each =
			kind->id == TRES_ID_NODE ? 1 : tres_set_get(shape->tres, kind->id);

		if (each != AMOUNT_UNSET)
			total += each * shape->count;
	}
	return total;
}

void partitions_replace(struct site *site, const partition_info_msg_t *partitions,
                        const node_info_msg_t *nodes, const license_info_msg_t *licenses)
{
	struct node_shape *shapes = must_alloc((size_t)nodes->record_count + 1, sizeof(*shapes));

	site_clear_partitions(site);

	/* A record without a name keeps the place of a node that is gone or hidden. */
	for (uint32_t i = 0; i < nodes->record_count; i++)
		if (nodes->node_array[i].name)
			shapes[i] = shape_of(site, &nodes->node_array[i]);
	for (uint32_t i = 0; i < partitions->record_count; i++)
		*ARRAY_ADD(site->partitions, site->partition_count) = partition_of(
			site, &partitions->partition_array[i], shapes, nodes->record_count);
	for (uint32_t i = 0; i < partitions->record_count; i++)
		note_members(site, &partitions->partition_array[i], shapes, nodes->record_count);
	for (uint32_t i = 0; i < nodes->record_count; i++)
		count_node(&site->nodes, &shapes[i]);
	for (size_t i = 0; i < site->tres.count; i++)
		site->tres.items[i].total = total_of(site, &site->tres.items[i], licenses);
	free(shapes);
}
