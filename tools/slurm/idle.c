#include "tools/slurm/idle.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "tools/slurm/records.h"
#include "tools/slurm/request.h"

struct node_use {
	const struct tres_set *has, *allocated;
	bool takes_jobs;
};

struct idle_nodes {
	partition_info_msg_t *partitions;
	struct node_use *items;
	size_t count;
};

static struct node_use use_of(struct site *site, const node_info_t *node)
{
	const uint32_t base = node->node_state & NODE_STATE_BASE;
	const uint32_t out_of_service =
		NODE_STATE_DRAIN | NODE_STATE_FAIL | NODE_STATE_NO_RESPOND | NODE_STATE_MAINT;
	char *allocated = compat_node_allocated(node);
	const struct node_use use = {
		.has = records_named_tres(site, node->tres_fmt_str),
		.allocated = records_named_tres(site, allocated),
		.takes_jobs = (base == NODE_STATE_IDLE || base == NODE_STATE_MIXED ||
	                       base == NODE_STATE_ALLOCATED) &&
	                      !(node->node_state & out_of_service),
	};

	free(allocated);
	return use;
}

struct idle_nodes *idle_nodes_load(struct site *site, struct error *err)
{
	struct idle_nodes *nodes = must_alloc(1, sizeof(*nodes));
	node_info_msg_t *reply = NULL;

	errno = 0;
	if (slurm_load_partitions(0, &nodes->partitions, SHOW_THIS_CLUSTER) != SLURM_SUCCESS ||
	    slurm_load_node(0, &reply, SHOW_THIS_CLUSTER) != SLURM_SUCCESS || !reply) {
		failure_of_controller(err, errno, "list nodes");
		idle_nodes_destroy(nodes);
		return NULL;
	}
	for (uint32_t i = 0; i < reply->record_count; i++)
		*ARRAY_ADD(nodes->items, nodes->count) =
			reply->node_array[i].name ? use_of(site, &reply->node_array[i])
						  : (struct node_use){0};
	slurm_free_node_info_msg(reply);
	return nodes;
}

void idle_nodes_destroy(struct idle_nodes *nodes)
{
	if (!nodes)
		return;
	if (nodes->partitions)
		slurm_free_partition_info_msg(nodes->partitions);
	free(nodes->items);
	free(nodes);
}

static void add_node(struct idle_amount *sum, const struct node_use *node, uint32_t tres_id)
{
	const uint64_t has = tres_set_used(node->has, tres_id);

	sum->total += has;
	if (node->takes_jobs)
		sum->idle += has - MIN(has, tres_set_used(node->allocated, tres_id));
}

struct idle_amount idle_nodes_sum(const struct idle_nodes *nodes, const struct names *partitions,
                                  uint32_t tres_id)
{
	bool *is_member = must_alloc(nodes->count, sizeof(*is_member));
	struct idle_amount sum = {0};

	for (uint32_t i = 0; i < nodes->partitions->record_count; i++) {
		const partition_info_t *partition = &nodes->partitions->partition_array[i];

		if (!partition->name || !names_has(partitions, partition->name))
			continue;
		/* Pairs of a first and a last index. */
		for (const int32_t *range = partition->node_inx; range && range[0] >= 0; range += 2)
			for (int32_t k = range[0]; k <= range[1] && (size_t)k < nodes->count; k++)
				is_member[k] = true;
	}
	for (size_t i = 0; i < nodes->count; i++)
		if (is_member[i])
			add_node(&sum, &nodes->items[i], tres_id);
	free(is_member);
	return sum;
}
