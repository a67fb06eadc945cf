/* Adding a pool must loosen no limit. But Slurm applies a partition QOS's value in place of the
 * same one on a job's QOS or on any association, even where that is the stricter. */
#include "common/base/text.h"
#include "common/plan/planner.h"
#include "common/site/access.h"
#include "common/site/qos.h"
#include "common/state/ownership.h"

static bool is_limited(const struct rules *rules, const struct limit_rule *like)
{
	const enum quantity_kind kind = rules_limit(rules, like->field, like->tres)->kind;

	return kind != QUANTITY_UNSET && kind != QUANTITY_UNLIMITED;
}

static void check_unlimited(struct planner *planner, const struct rules *pool)
{
	const struct rules *cluster = &planner->input->view->cluster;

	for (size_t i = 0; i < pool->limit_count; i++) {
		const struct limit_rule *rule = &pool->limits[i];
		const struct origin *other = &rules_limit(cluster, rule->field, rule->tres)->origin;

		if (rule->quantity.kind == QUANTITY_UNLIMITED && rule->field != FIELD_GRP_JOBS &&
		    rule->field != FIELD_GRP_SUBMIT_JOBS && is_limited(cluster, rule))
			planner_say(&planner->plan->errors, &rule->quantity.origin,
			            "unlimited frees nobody: the cluster's %s (%s:%u) counts every "
			            "partition, %s too. Move that to a pool of the partitions that "
			            "it should count.",
			            fields[rule->field].key, other->file, other->line, pool->name);
	}
}

void check_unlimited_pools(struct planner *planner)
{
	const struct view *view = planner->input->view;
	const struct site *cluster = planner->input->cluster;

	for (size_t i = 0; i < view->pools.count; i++)
		check_unlimited(planner, &view->pools.items[i]);
	for (size_t i = 0; i < cluster->partition_count; i++)
		if (rules_find(&view->partitions, cluster->partitions[i].name))
			check_unlimited(planner,
			                rules_find(&view->partitions, cluster->partitions[i].name));
}

static bool is_stricter(const struct setting *value, const struct setting *than)
{
	return value_is_set(value) &&
	       (value->field == FIELD_MIN_TRES_PER_JOB ? value->number > than->number
	                                               : value->number < than->number);
}

static bool is_listed(const struct site *site, const struct site_qos *qos)
{
	char added[sizeof(struct label)] = "+";

	text_append(added, sizeof(added), "%s", qos->name);
	for (size_t i = 0; i < site->assoc_count; i++)
		if (text_list_has(site->assocs[i].qos, qos->name) ||
		    text_list_has(site->assocs[i].qos, added))
			return true;
	return false;
}

static bool runs_in(const struct site *cluster, const struct pool *pool, const struct site_qos *qos)
{
	for (size_t i = 0; i < cluster->partition_count; i++)
		if (pool_has(pool, cluster->partitions[i].name) &&
		    access_partition_qos(&cluster->partitions[i], qos->name) &&
		    !span_matches(span_of(cluster->partitions[i].qos), qos->name))
			return true;
	return false;
}

/* The job QOS with the strictest such limit, of those that the pool's goes before; or NULL. */
static const struct site_qos *cancelled_qos(const struct planner *planner, const struct pool *pool,
                                            const struct setting *value, struct setting *strictest)
{
	const struct site *site = planner->site;
	const struct site_qos *found = NULL;

	for (const struct site_qos *qos = site->qos; qos < site->qos + site->qos_count; qos++) {
		const struct setting own =
			value_read((struct holder){.qos = qos}, value->field, value->tres_id);

		if (value_is_set(&own) && (!found || is_stricter(&own, strictest)) &&
		    !qos->original && !qos_is_over_partition(qos) &&
		    runs_in(planner->input->cluster, pool, qos) && is_listed(site, qos)) {
			*strictest = own;
			found = qos;
		}
	}
	return found;
}

/* The policy's limits for each user go on holding, through MaxJobs or a cap QOS. */
static bool is_kept_otherwise(const struct planner *planner, const struct site_assoc *row,
                              const struct setting *own)
{
	const struct holder holder = {.assoc = row};

	if (!row->user)
		return !row->parent && !own->tres_id;
	if (own->tres_id)
		return limits_get(limits_for(planner->limits, row->user, row->account, NULL),
		                  field_limit_in(own->field, true), own->tres_id)
		        .origin;
	return own->number && ownership_covers(planner->input->owned, holder, own);
}

/* The row with the strictest such total, or NULL. */
static const struct site_assoc *
cancelled_row(const struct planner *planner, const struct setting *value, struct setting *strictest)
{
	const struct site *site = planner->site;
	const struct site_assoc *found = NULL;

	*strictest = value_unset(value->field, value->tres_id);
	for (size_t i = 0; fields[value->field].placing == PLACING_OWN_ROW && i < site->assoc_count;
	     i++) {
		const struct setting own = value_read((struct holder){.assoc = &site->assocs[i]},
		                                      value->field, value->tres_id);

		if (is_stricter(&own, strictest) &&
		    !is_kept_otherwise(planner, &site->assocs[i], &own)) {
			*strictest = own;
			found = &site->assocs[i];
		}
	}
	return found;
}

bool check_pool_value(struct planner *planner, const struct pool *pool,
                      const struct desired_value *desired)
{
	const struct setting *value = &desired->value;
	/* Policies of the first release have these on partitions, and must go on working. */
	const bool must_stand =
		value->field == FIELD_GRP_JOBS || value->field == FIELD_GRP_SUBMIT_JOBS;
	const struct label name = value_name(value, &planner->site->tres);
	struct plan *plan = planner->plan;
	struct setting other, of_qos;

	if (!value_is_set(value))
		return true;

	const struct site_qos *qos = cancelled_qos(planner, pool, value, &of_qos);
	const bool cancels_qos = qos && is_stricter(&of_qos, value);
	const struct site_assoc *row = cancelled_row(planner, value, &other);
	const bool cancels_row = row && is_stricter(&other, value);

	if (row)
		planner_say(!cancels_row || must_stand ? &plan->warnings : &plan->errors,
		            desired->origin,
		            "in pool %s, Slurm would test %s=%s in place of the %s of %s, and of "
		            "any other account or user. Limit each account there with %s.",
		            pool->name, name.text, value_label(value).text,
		            value_label(&other).text,
		            holder_label((struct holder){.assoc = row}).text,
		            fields[field_per_account(value->field) == value->field
		                           ? FIELD_MAX_TRES_PER_ACCOUNT
		                           : field_per_account(value->field)]
		                    .key);
	if (cancels_qos)
		planner_say(
			must_stand ? &plan->warnings : &plan->errors, desired->origin,
			"in pool %s, %s=%s would cancel the tighter %s of QOS %s. Give that QOS "
			"Flags=OverPartQOS, or keep it out of the pool's partitions with DenyQos.",
			pool->name, name.text, value_label(value).text, value_label(&of_qos).text,
			qos->name);
	else if (qos && fields[value->field].on_qos != QOS_PER_JOB)
		planner_say(&plan->warnings, desired->origin,
		            "in pool %s, Slurm tests %s=%s in place of the %s of QOS %s, so jobs "
		            "there can take that count past it.",
		            pool->name, name.text, value_label(value).text,
		            value_label(&of_qos).text, qos->name);
	return must_stand || (!cancels_qos && !cancels_row);
}
