#include "common/policy/pools.h"

#include <stdlib.h>
#include <strings.h>

#include "common/base/text.h"
#include "common/site/own_qos.h"

const struct limit_rule *pool_next_exception(const struct view *view, const char *name,
                                             struct pool_cursor *cursor)
{
	for (; cursor->rules < view->accounts.count + view->users.count;
	     cursor->rules++, cursor->limit = 0) {
		const struct rules *rules =
			cursor->rules < view->accounts.count
				? &view->accounts.items[cursor->rules]
				: &view->users.items[cursor->rules - view->accounts.count];

		while (cursor->limit < rules->pool_limit_count) {
			const struct limit_rule *rule = &rules->pool_limits[cursor->limit++];

			if (strcasecmp(rule->origin.pool, name) == 0)
				return rule;
		}
	}
	return NULL;
}

/* "unlimited" counts too for GrpJobs and GrpSubmitJobs, since it replaces the cluster's value. */
static bool limits_something(const struct limit_rule *rule)
{
	return rule->kind != QUANTITY_UNLIMITED || field_is_grp_count(rule->field);
}

static const struct origin *cause_of(const struct view *view, const struct rules *rules)
{
	struct pool_cursor cursor = {0};

	for (size_t i = 0; i < rules->limit_count; i++)
		if (limits_something(&rules->limits[i]))
			return &rules->limits[i].origin;
	for (const struct limit_rule *rule;
	     (rule = pool_next_exception(view, rules->name, &cursor));)
		if (rule->kind != QUANTITY_UNLIMITED)
			return &rule->origin;
	return NULL;
}

const struct origin *pool_cause(const struct view *view, const char *name)
{
	const struct rules *rules = rules_find(&view->pools, name);

	rules = rules ? rules : rules_find(&view->partitions, name);
	return rules ? cause_of(view, rules) : NULL;
}

bool pool_has(const struct pool *pool, const char *partition)
{
	return text_list_has(pool->partitions, partition);
}

const struct pool *pools_of_partition(const struct pools *pools, const char *partition)
{
	for (size_t i = 0; i < pools->count; i++)
		if (pool_has(&pools->items[i], partition))
			return &pools->items[i];
	return NULL;
}

static struct node_shapes nodes_of(const struct site *cluster, const struct names *partitions)
{
	struct node_shapes nodes = {0};

	for (size_t i = 0; i < cluster->nodes.count; i++) {
		size_t at = 0;

		while (at < partitions->count &&
		       !text_list_has(cluster->nodes.items[i].partitions, partitions->items[at]))
			at++;
		if (at < partitions->count)
			*ARRAY_ADD(nodes.items, nodes.count) = cluster->nodes.items[i];
	}
	return nodes;
}

/* The listed partitions that the cluster has. One that an earlier pool has taken is an error. */
static struct names free_partitions(struct pools *pools, const struct site *cluster,
                                    const char *list, const struct origin *origin)
{
	struct names found = {0};

	for (size_t i = 0; i < cluster->partition_count; i++) {
		const char *name = cluster->partitions[i].name;
		const struct pool *other = pools_of_partition(pools, name);

		if (text_list_has(list, name) && other)
			names_add_line(&pools->errors,
			               "%s:%u: partition %s is in pool %s already (%s:%u), and can "
			               "be in only one.",
			               origin->file, origin->line, name, other->name,
			               other->rules->origin.file, other->rules->origin.line);
		else if (text_list_has(list, name))
			names_add(&found, name);
	}
	return found;
}

static size_t count_present(const struct site *cluster, const char *list)
{
	size_t count = 0;

	for (size_t i = 0; i < cluster->partition_count; i++)
		count += text_list_has(list, cluster->partitions[i].name);
	return count;
}

static bool is_in_some_pool(const struct view *view, const char *partition)
{
	const struct rules *own = rules_find(&view->partitions, partition);

	for (size_t i = 0; i < view->pools.count; i++)
		if (text_list_has(view->pools.items[i].partitions.text, partition))
			return true;
	return own && cause_of(view, own);
}

/* A partition that the pool lists is missing, and another still names the pool's QOS. That one has
 * been renamed in slurm.conf or misspelt in the policy, so it stays in the pool. */
static void add_renamed(struct pools *pools, const struct view *view, const struct site *cluster,
                        const char *pool, const struct text_rule *list, struct names *partitions)
{
	const char *rest = list->text;
	size_t listed = 0;

	for (struct span item; text_next_item(&rest, &item);)
		listed++;
	if (count_present(cluster, list->text) == listed)
		return;
	for (size_t i = 0; i < cluster->partition_count; i++) {
		const struct site_partition *partition = &cluster->partitions[i];
		const char *named =
			partition->qos ? own_qos_pool(cluster->cluster, partition->qos) : NULL;

		if (!named || strcasecmp(named, pool) != 0 ||
		    is_in_some_pool(view, partition->name))
			continue;
		names_add(partitions, partition->name);
		names_add_line(
			&pools->errors,
			"%s:%u: cluster %s lacks a partition of this line, and partition %s "
			"names QOS %s, so it keeps the line's limits. Put %s on the line, or take "
			"that QOS off it in slurm.conf.",
			list->origin.file, list->origin.line, cluster->cluster, partition->name,
			partition->qos, partition->name);
	}
}

static void add_pool(struct pools *pools, const struct view *view, const struct site *cluster,
                     const struct rules *rules, const struct text_rule *list)
{
	const struct origin *cause = cause_of(view, rules);

	if (!cause)
		return;

	struct names partitions = free_partitions(pools, cluster, list->text, &list->origin);

	add_renamed(pools, view, cluster, rules->name, list, &partitions);
	if (partitions.count)
		*ARRAY_ADD(pools->items, pools->count) =
			(struct pool){rules->name, rules, cause, names_join(&partitions, ","),
		                      nodes_of(cluster, &partitions)};
	names_clear(&partitions);
}

struct pools pools_resolve(const struct view *view, const struct site *cluster)
{
	struct pools pools = {0};

	for (size_t i = 0; i < view->pools.count; i++) {
		const struct rules *rules = &view->pools.items[i];

		add_pool(&pools, view, cluster, rules, &rules->partitions);
		if (!count_present(cluster, rules->partitions.text))
			names_add_line(&pools.errors,
			               "%s:%u: pool %s has no partition on cluster %s. Correct its "
			               "Partition, or add Cluster= for the clusters that have it.",
			               rules->origin.file, rules->origin.line, rules->name,
			               cluster->cluster);
	}
	/* One file serves all clusters, so a partition that is not here is nobody's problem. */
	for (size_t i = 0; i < view->partitions.count; i++) {
		const struct rules *rules = &view->partitions.items[i],
				   *namesake = rules_find(&view->pools, rules->name);

		if (!namesake)
			add_pool(&pools, view, cluster, rules,
			         &(struct text_rule){rules->name, rules->origin});
		else if (rules->limit_count && count_present(cluster, rules->name))
			names_add_line(&pools.errors,
			               "%s:%u: limits on this line make a pool named %s, and %s:%u "
			               "has that name. Put them there, or rename that pool.",
			               rules->origin.file, rules->origin.line, rules->name,
			               namesake->origin.file, namesake->origin.line);
	}
	return pools;
}

void pools_clear(struct pools *pools)
{
	for (size_t i = 0; i < pools->count; i++) {
		free(pools->items[i].partitions);
		free(pools->items[i].nodes.items);
	}
	free(pools->items);
	names_clear(&pools->errors);
	*pools = (struct pools){0};
}
