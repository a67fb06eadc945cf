/* Faults between the lines about pools that need no cluster to show. */

#include "common/policy/model.h"

/* A PartitionName line with a limit is a pool of that one partition. */
static const char *partitions_of(const struct line *line)
{
	const struct pair *list = line->kind == LINE_POOL ? line_pair(line, "Partition") : NULL;

	for (size_t i = 0; line->kind == LINE_PARTITION && i < line->pair_count; i++)
		if (line->pairs[i].key->place == PLACE_LIMIT)
			return line->name;
	return list ? list->text : NULL;
}

/* Whether both lines apply on some cluster and day. */
static bool apply_together(const struct line *a, const struct line *b)
{
	bool share_cluster = !a->clusters || !b->clusters;

	for (size_t i = 0; i < a->cluster_count; i++)
		share_cluster |= line_is_for_cluster(b, a->cluster_ids[i]);
	return share_cluster && day_start(b->from) < day_end(a->until) &&
	       day_start(a->from) < day_end(b->until);
}

/* The line that lists the partitions of a pool, or NULL if none or several do. With several, which
 * one holds depends on the cluster and day, and "steward plan" checks the result. */
static struct line *only_list(struct line *const *lines, size_t count)
{
	struct line *found = NULL;

	for (size_t i = 0; i < count; i++) {
		if (found && lines[i]->kind == LINE_POOL && partitions_of(lines[i]))
			return NULL;
		if (!found && partitions_of(lines[i]))
			found = lines[i];
	}
	return found;
}

static void claim_partitions(struct map *claims, struct line *line, struct faults *faults)
{
	const char *rest = partitions_of(line);

	for (struct label name; text_next_name(&rest, &name);) {
		struct map_entry *claim = map_add(claims, name.text);
		const struct line *other = claim->pointer;

		if (other && apply_together(line, other))
			fault_add(faults, line->file, line->at,
			          "partition %s is in pool %s already (%s:%u), and can be in only "
			          "one%s",
			          name.text, other->name, other->file, other->at,
			          other->kind == LINE_PARTITION
			                  ? ": limits on a PartitionName line make it a pool"
			                  : "");
		claim->pointer = line;
	}
}

static void check_reference(const struct map *pools, const struct line *line, struct faults *faults)
{
	if (map_find(pools, line->pool))
		return;

	const char *meant = spelling_nearest(pools, line->pool);

	if (meant)
		fault_add(faults, line->file, line->at, "unknown pool %s (did you mean %s?)",
		          line->pool, meant);
	else
		fault_add(faults, line->file, line->at,
		          "unknown pool %s: it needs a PoolName or PartitionName line", line->pool);
}

static void check_has_partitions(struct line *const *lines, size_t count, struct faults *faults)
{
	for (size_t i = 0; i < count; i++)
		if (partitions_of(lines[i]))
			return;
	fault_add(faults, lines[0]->file, lines[0]->at,
	          "pool %s needs Partition, with the partitions that it counts", lines[0]->name);
}

void pool_faults_find(const struct policy *policy, struct faults *faults)
{
	struct map pools = {.ignore_case = true}, claims = {.ignore_case = true};

	for (size_t first = 0, end; first < policy->line_count; first = end) {
		struct line *const *lines = &policy->sorted[first];

		end = lines_subject_end(policy, first);
		if (lines[0]->kind != LINE_POOL && lines[0]->kind != LINE_PARTITION)
			continue;

		struct line *list = only_list(lines, end - first);

		map_add(&pools, lines[0]->name);
		if (list)
			claim_partitions(&claims, list, faults);
		else if (lines[0]->kind == LINE_POOL)
			check_has_partitions(lines, end - first, faults);
	}
	for (size_t i = 0; i < policy->line_count && !faults->stopped; i++)
		if (policy->lines[i]->pool)
			check_reference(&pools, policy->lines[i], faults);
	map_clear(&pools, NULL);
	map_clear(&claims, NULL);
}
