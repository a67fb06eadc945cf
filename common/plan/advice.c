#include "common/plan/advice.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "common/caps/job_qos.h"
#include "common/limits/holders.h"
#include "common/plan/planned_totals.h"
#include "common/policy/inheritance.h"
#include "common/site/account_tree.h"
#include "common/site/own_qos.h"
#include "common/site/qos.h"

/* The most that slurm.conf accepts. */
enum { LARGEST_ARRAY_SIZE = 4000001 };

/* The policy's largest job counts. */
struct extremes {
	struct setting of[FIELD_COUNT];
};

static struct setting larger(struct setting a, struct setting b)
{
	return b.number != AMOUNT_UNSET && b.number > a.number ? b : a;
}

static void widen(struct extremes *most, const struct rules *rules, const struct node_shapes *nodes)
{
	for (size_t i = 0; i < rules->limit_count; i++) {
		struct setting *largest = &most->of[rules->limits[i].field];

		if (!rules->limits[i].tres)
			*largest = larger(*largest, limits_count(&rules->limits[i], nodes));
	}
}

static struct extremes find_extremes(const struct view *view, const struct site *cluster)
{
	struct pools pools = pools_resolve(view, cluster);
	struct extremes most = {0};

	widen(&most, &view->cluster, &cluster->nodes);
	for (size_t i = 0; i < view->accounts.count; i++)
		widen(&most, &view->accounts.items[i], &cluster->nodes);
	for (size_t i = 0; i < view->users.count; i++)
		widen(&most, &view->users.items[i], &cluster->nodes);
	for (size_t i = 0; i < pools.count; i++)
		widen(&most, pools.items[i].rules, &pools.items[i].nodes);
	pools_clear(&pools);
	return most;
}

void advise_queue_sizes(const struct view *view, const struct site *cluster, struct names *advice)
{
	const struct site_config *config = &cluster->config;
	const struct extremes most = find_extremes(view, cluster);
	const struct setting per_user =
		larger(most.of[FIELD_MAX_JOBS_PER_USER], most.of[FIELD_MAX_SUBMIT_JOBS_PER_USER]);
	const struct setting total =
		larger(larger(most.of[FIELD_GRP_JOBS], most.of[FIELD_GRP_SUBMIT_JOBS]), per_user);
	const struct setting array = per_user.origin ? per_user : total;
	const uint64_t array_size =
		array.number < LARGEST_ARRAY_SIZE ? array.number + 1 : LARGEST_ARRAY_SIZE;

	if (total.origin && total.number > config->max_job_count)
		names_add_line(advice,
		               "%s:%u: this allows %" PRIu64
		               " jobs, but slurmctld holds only %" PRIu32
		               " in all. Set MaxJobCount=%" PRIu64
		               " or more in slurm.conf, and restart slurmctld.",
		               total.origin->file, total.origin->line, total.number,
		               config->max_job_count, total.number);
	if (array.origin && array_size - 1 > config->max_array_size)
		names_add_line(advice,
		               "%s:%u: this allows %" PRIu64
		               " jobs, but one array holds only %" PRIu32
		               ". For arrays of that size, set MaxArraySize=%" PRIu64
		               " in slurm.conf, and run scontrol reconfigure.",
		               array.origin->file, array.origin->line, array.number,
		               config->max_array_size, array_size);
}

/* The policy's key for a total that a QOS overrides with this field, or FIELD_NONE. A key for each
 * user goes first. A QOS with its own limits for one job is usual: see advise_idle_limits. */
static enum field overridden_key(const struct view *view, enum field field, const char *tres)
{
	enum field found = FIELD_NONE;

	for (enum field key = 0; key < FIELD_COUNT; key++) {
		const enum field on_assoc = fields[key].placed_in;
		const bool overrides = field == FIELD_LIMIT_FACTOR
		                               ? fields[on_assoc].limit.is_scaled
		                               : fields[field].limit.replaces == on_assoc;

		if (fields[key].key && overrides && field_is_ceiling(key) &&
		    field_counting(key)->is_total && view_has_limit(view, key, tres) &&
		    (found == FIELD_NONE || fields[key].on_qos == QOS_PER_USER))
			found = key;
	}
	return found;
}

void advise_overridden(const struct view *view, const struct site *cluster,
                       const struct site_qos *qos, struct names *advice)
{
	if (qos->is_exception || qos->original || own_qos_is(cluster, qos->name) ||
	    job_qos_is_pause(qos))
		return;
	for (struct setting value = VALUE_START; value_next((struct holder){.qos = qos}, &value);) {
		const struct tres_kind *kind = tres_by_id(&cluster->tres, value.tres_id);
		const enum field key = overridden_key(view, value.field, kind ? kind->name : NULL);
		const struct origin *line = &rules_limit(rules_find(&view->qos, qos->name),
		                                         value.field, kind ? kind->name : NULL)
		                                     ->origin;

		/* Where a QOSName line or the cluster's QOS counts each user's jobs, steward
		 * repeats the association's count as GrpJobs or GrpSubmitJobs, so it still holds.
		 */
		if (key == FIELD_NONE || (value.tres_id && !kind) ||
		    (value.field == FIELD_LIMIT_FACTOR && qos_limit_factor(qos) == 1) ||
		    ((line->file ||
		      site_partition_names_qos(cluster, own_qos_name(cluster, NULL).text)) &&
		     fields[key].placing == PLACING_HANDED_DOWN))
			continue;

		char *limit = must_format("%s%s%s", field_name(value.field), kind ? "=" : "",
		                          kind ? kind->name : "");
		char *cure = line->file ? must_format("take it from %s:%u.", line->file, line->line)
		                        : must_format("run: sacctmgr modify qos %s set %s=-1",
		                                      qos->name, limit);

		names_add_line(advice,
		               "QOS %s sets %s, which overrides the policy's %s for its jobs. If "
		               "that is not meant, %s",
		               qos->name, limit, fields[key].key, cure);
		free(cure);
		free(limit);
	}
}

/* QOS are shared by all clusters: only those that a job here can have are of concern. */
static struct map qos_in_use(const struct site *cluster, const struct site *site)
{
	struct map names = {.ignore_case = true};
	const char *last = NULL;

	for (size_t i = 0; i < cluster->partition_count; i++)
		if (cluster->partitions[i].qos)
			map_add(&names, cluster->partitions[i].qos);
	for (size_t i = 0; !cluster->config.enforces_qos && i < site->qos_count; i++)
		map_add(&names, site->qos[i].name);
	for (size_t i = 0; i < site->assoc_count; i++) {
		const char *list = site->assocs[i].qos;

		if (list == last)
			continue;
		last = list;
		for (struct label name; text_next_name(&list, &name);)
			map_add(&names, name.text + (name.text[0] == '+'));
	}
	return names;
}

void advise_overriding_qos(const struct view *view, const struct site *cluster,
                           const struct site *site, struct names *advice)
{
	struct map in_use = qos_in_use(cluster, site);

	for (size_t i = 0; i < site->qos_count; i++)
		if (map_find(&in_use, site->qos[i].name))
			advise_overridden(view, cluster, &site->qos[i], advice);
	map_clear(&in_use, NULL);
}

/* A QOS that replaces the limit, if one does so wherever the association's jobs can run. */
static const struct site_qos *always_replaced_by(const struct site *cluster,
                                                 const struct site *site,
                                                 const struct site_assoc *assoc,
                                                 const struct setting *cap)
{
	const struct site_qos *found = NULL;

	for (size_t i = 0; i < site->qos_count; i++) {
		if (!text_list_has(assoc->qos, site->qos[i].name))
			continue;
		for (size_t k = 0; k < cluster->partition_count; k++) {
			const char *name = cluster->partitions[k].qos;
			/* A pool's QOS gives way to the lines of users and accounts. */
			const struct job_holders job = {
				site, assoc,
				name && !own_qos_is(site, name) ? site_find_qos(site, name) : NULL,
				&site->qos[i]};
			const struct tested_limit limit = limit_tested(
				&job, (struct holder){.assoc = assoc}, cap->field, cap->tres_id);

			if (limit.by_field != cap->field)
				return NULL;
			found = limit.by_qos;
		}
	}
	return found;
}

/* One value of one line, with a QOS that replaces it; NULL once it is known to hold for someone. */
struct line_effect {
	const struct setting *cap;
	const struct site_qos *replaced_by;
};

static void note_effect(const struct site *cluster, const struct site *site,
                        const struct site_assoc *assoc, const struct setting *cap,
                        struct map *effects)
{
	struct map_entry *entry = map_add_format(effects, "%p %d %u", (const void *)cap->origin,
	                                         cap->field, cap->tres_id);
	struct line_effect *effect = map_struct(entry, sizeof(*effect));

	if (!effect->cap || effect->replaced_by)
		*effect = (struct line_effect){cap, always_replaced_by(cluster, site, assoc, cap)};
}

void advise_idle_limits(const struct view *view, const struct site *cluster, struct site *stored,
                        struct names *advice)
{
	bool some_qos_has_one = false;

	for (size_t i = 0; i < stored->qos_count; i++)
		some_qos_has_one |= qos_has_limit(&stored->qos[i], QOS_PER_JOB);
	if (!some_qos_has_one)
		return;

	struct limits *limits = limits_create(view, cluster, stored);
	struct site_assoc *assocs = site_assocs_in_force(stored);
	struct map effects = {0};
	struct names found = {0};

	for (size_t i = stored->account_count; i < stored->assoc_count; i++) {
		const struct user_limits *own =
			limits_for(limits, assocs[i].user, assocs[i].account, NULL);

		for (size_t k = 0; k < own->cap_count; k++)
			if (fields[own->caps[k].field].on_qos == QOS_PER_JOB &&
			    own->caps[k].number != AMOUNT_UNSET)
				note_effect(cluster, stored, &assocs[i], &own->caps[k], &effects);
	}
	for (const struct map_entry *at = NULL; (at = map_next(&effects, at));) {
		const struct line_effect *effect = at->pointer;
		const struct origin *line = effect->cap->origin;
		const struct setting value = value_unset(effect->cap->field, effect->cap->tres_id);

		if (effect->replaced_by)
			names_add_line(&found,
			               "%s:%u: %s of %s has no effect, since Slurm tests that of "
			               "QOS %s in its "
			               "place. Take it off that QOS, or give them another.",
			               line->file, line->line,
			               value_name(&value, &cluster->tres).text, line->subject,
			               effect->replaced_by->name);
	}
	names_sort(&found);
	names_add_all(advice, &found, NULL);
	names_clear(&found);
	map_clear(&effects, free);
	free(assocs);
	limits_destroy(limits);
}

static void advise_partition(const struct site_partition *partition, const struct pool *pool,
                             const struct site *site, struct names *advice)
{
	const struct label qos = own_qos_name(site, pool ? pool->name : NULL);
	const struct site_qos *stored = site_find_qos(site, qos.text);
	struct label start = {""};

	if (span_matches(span_of(partition->qos), qos.text))
		return;
	if (pool)
		text_append(start.text, sizeof(start.text),
		            "pool %s is not enforced: ", pool->name);
	if (!stored)
		names_add_line(
			advice,
			"%spartition %s is not held by steward's QOS, which does not exist yet. "
			"\"steward apply\" makes it, and prints the line for slurm.conf.",
			start.text, partition->name);
	else
		names_add_line(advice,
		               "%spartition %s is not held by QOS %s until it names it%s%s. In "
		               "slurm.conf, add to its line, then run scontrol reconfigure: "
		               "PartitionName=%s QOS=%s",
		               start.text, partition->name, qos.text,
		               partition->qos ? " in place of " : "",
		               partition->qos ? partition->qos : "", partition->name, qos.text);
}

static void advise_partitions(const struct view *view, const struct site *cluster,
                              const struct site *site, bool with_shared, struct names *advice)
{
	struct pools pools = pools_resolve(view, cluster);

	for (size_t i = 0; i < cluster->partition_count; i++) {
		const struct site_partition *partition = &cluster->partitions[i];
		const struct pool *pool = pools_of_partition(&pools, partition->name);
		const char *named =
			partition->qos ? own_qos_pool(site->cluster, partition->qos) : NULL;

		if (pool ||
		    (with_shared && partition_qos_advised(view, &pools, site, partition).text[0]))
			advise_partition(partition, pool, site, advice);
		else if (named && *named && pool_cause(view, named))
			names_add_line(advice,
			               "partition %s is not in pool %s, but is counted there as "
			               "long as it names QOS %s. In slurm.conf, take that from its "
			               "line, then run scontrol reconfigure.",
			               partition->name, named, partition->qos);
	}
	pools_clear(&pools);
}

static bool is_lost(const struct setting *old, const struct setting *kept)
{
	if (old->field == FIELD_FLAGS)
		return text_list_has(old->text, "DenyOnLimit");
	return !field_needs_job_qos(old->field) && !value_same(old, kept);
}

static void advise_swap(const struct site_partition *partition, const struct site_qos *old,
                        const struct site_qos *own, const struct site *site, struct names *advice)
{
	struct names lost = {0};

	for (struct setting value = VALUE_START; value_next((struct holder){.qos = old}, &value);) {
		const struct setting kept =
			value_read((struct holder){.qos = own}, value.field, value.tres_id);

		if (is_lost(&value, &kept))
			names_add_line(&lost, "%s=%s%s%s", value_name(&value, &site->tres).text,
			               value.field == FIELD_FLAGS ? "DenyOnLimit"
			                                          : value_label(&value).text,
			               value_is_set(&kept) ? " for " : "",
			               value_is_set(&kept) ? value_label(&kept).text : "");
	}
	if (old->grp_tres_mins || old->grp_wall != COUNT_UNSET)
		names_add(&lost, "what has been spent of its budget");

	char *list = names_join(&lost, ", ");

	if (lost.count)
		names_add_line(advice, "with QOS %s in place of %s, partition %s loses %s.",
		               own->name, old->name, partition->name, list);
	free(list);
	names_clear(&lost);
}

void advise_swaps(const struct view *view, const struct site *cluster, const struct site *site,
                  struct names *advice)
{
	struct pools pools = pools_resolve(view, cluster);

	for (size_t i = 0; i < cluster->partition_count; i++) {
		const struct site_partition *partition = &cluster->partitions[i];
		const struct pool *pool = pools_of_partition(&pools, partition->name);
		const struct site_qos *old = site_find_qos(site, partition->qos);
		const struct site_qos *own =
			pool || view->settings.cap_qos == CAP_QOS_YES
				? site_find_qos(site,
		                                own_qos_name(site, pool ? pool->name : NULL).text)
				: NULL;

		if (old && own && !own_qos_is(site, old->name))
			advise_swap(partition, old, own, site, advice);
	}
	pools_clear(&pools);
}

void advise_partition_qos(const struct view *view, const struct site *cluster,
                          const struct site *site, struct names *advice)
{
	advise_partitions(view, cluster, site, true, advice);
}

void advise_unheld_partitions(const struct view *view, const struct site *cluster,
                              const struct site *site, struct names *advice)
{
	advise_partitions(view, cluster, site, false, advice);
}

/* The first line of each kind stands for all, since a site may have one for every account. */
struct spent_lines {
	const struct limit_rule *any, *decaying, *ending;
};

static void find_spent_lines(const struct rules *rules, struct spent_lines *found)
{
	bool decays = true;

	for (size_t i = 0; i < rules->limit_count; i++)
		decays &= !(rules->limits[i].field == FIELD_FLAGS &&
		            text_list_has(rules->limits[i].text, "NoDecay"));
	for (size_t i = 0; i < rules->limit_count; i++) {
		const struct limit_rule *rule = &rules->limits[i];

		if (!field_counting(rule->field)->is_budget || rule->kind == QUANTITY_UNLIMITED)
			continue;
		if (!found->any)
			found->any = rule;
		if (!found->decaying && decays)
			found->decaying = rule;
		if (!found->ending && rule->origin.until)
			found->ending = rule;
	}
}

static void say_of_spent(struct names *advice, const struct limit_rule *rule, const char *text)
{
	if (rule)
		names_add_line(advice, "%s:%u: %s %s", rule->origin.file, rule->origin.line,
		               field_name(rule->field), text);
}

void advise_spent_limits(const struct view *view, const struct site *cluster, struct names *advice)
{
	const struct rules_list lists[] = {
		{&view->cluster, 1}, view->accounts, view->pools, view->partitions, view->qos};
	struct spent_lines found = {0};

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		for (size_t j = 0; j < lists[i].count; j++)
			find_spent_lines(&lists[i].items[j], &found);
	if (!span_matches(span_of(cluster->config.priority_type), "priority/multifactor"))
		say_of_spent(advice, found.any,
		             "never fills, since Slurm counts no use without "
		             "PriorityType=priority/multifactor.");
	else if (cluster->config.decay_half_life)
		say_of_spent(
			advice, found.decaying,
			"refills as use decays by PriorityDecayHalfLife, so more than that can be "
			"spent. Budget= is a fixed amount.");
	say_of_spent(
		advice, found.ending,
		"goes with its line's Until, and no longer stops jobs then. A Budget= without a "
		"period stops them after its Until.");
}
