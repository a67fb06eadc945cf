/* Adding a pool must loosen no limit. But Slurm applies a partition QOS's value in place of the
 * same one on a job's QOS or on any association, even where that is the stricter. */
#include <stdlib.h>

#include "common/caps/job_qos.h"
#include "common/plan/planner.h"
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

		if (rule->kind == QUANTITY_UNLIMITED && !field_is_grp_count(rule->field) &&
		    is_limited(cluster, rule))
			planner_say(&planner->plan->errors, &rule->origin,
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

/* The policy's limits for each user go on holding, through MaxJobs or MaxTRESPerUser. */
static bool is_kept_otherwise(const struct planner *planner, const struct site_assoc *assoc,
                              const struct setting *own)
{
	const struct holder holder = {.assoc = assoc};

	if (!assoc->user)
		return !assoc->parent && !own->tres_id;
	if (own->tres_id)
		return limits_get(limits_for(planner->limits, assoc->user, assoc->account, NULL),
		                  field_limit_in(own->field, true), own->tres_id)
		        .origin;
	return own->number && ownership_covers(planner->input->owned, holder, own);
}

/* Of the associations whose Grp limit the pool's value would replace, the one with the tightest.
 * NULL if there is none. */
static const struct site_assoc *cancelled_assoc(const struct planner *planner,
                                                const struct setting *value,
                                                struct setting *strictest)
{
	const struct site *site = planner->site;
	const struct site_assoc *found = NULL;

	*strictest = value_unset(value->field, value->tres_id);
	for (size_t i = 0;
	     fields[value->field].placing == PLACING_OWN_ASSOC && i < site->assoc_count; i++) {
		const struct setting own = value_read((struct holder){.assoc = &site->assocs[i]},
		                                      value->field, value->tres_id);

		if (field_is_tighter(value->field, own.number, strictest->number) &&
		    !is_kept_otherwise(planner, &site->assocs[i], &own)) {
			*strictest = own;
			found = &site->assocs[i];
		}
	}
	return found;
}

/* False if the value would cancel a tighter total. */
static bool check_assocs(struct planner *planner, const struct pool *pool,
                         const struct setting *desired, struct names *errors)
{
	const struct setting *value = desired;
	const enum field instead = field_per_account(value->field) == value->field
	                                   ? FIELD_MAX_TRES_PER_ACCOUNT
	                                   : field_per_account(value->field);
	struct setting other;
	const struct site_assoc *assoc = cancelled_assoc(planner, value, &other);
	const bool cancels = assoc && field_is_tighter(value->field, other.number, value->number);

	if (assoc)
		planner_say(cancels ? errors : &planner->plan->warnings, desired->origin,
		            "in pool %s, Slurm would test %s=%s in place of the %s of %s, and of "
		            "any other account or user. Limit each account there with %s.",
		            pool->name, value_name(value, &planner->site->tres).text,
		            value_label(value).text, value_label(&other).text,
		            holder_label((struct holder){.assoc = assoc}).text,
		            fields[instead].key);
	return !cancels;
}

/* False if the value would cancel a tighter one of a job QOS. */
static bool check_job_qos(struct planner *planner, const struct pool *pool,
                          const struct setting *desired, struct names *errors)
{
	const struct setting *value = desired;
	const struct site *site = planner->site, *cluster = planner->input->cluster;
	const struct site_qos **replaced =
		job_qos_replaced(site, cluster, pool, value->field, value->tres_id);
	struct names clauses = {0};

	job_qos_cancelled(site, cluster, pool, value, &clauses);
	for (size_t i = 0; i < clauses.count; i++)
		planner_say(errors, desired->origin, "in pool %s, %s", pool->name,
		            clauses.items[i]);

	const bool cancels = clauses.count > 0;

	if (!cancels && *replaced && field_counting(value->field)->is_total) {
		const struct setting own =
			value_read((struct holder){.qos = *replaced}, value->field, value->tres_id);

		planner_say(&planner->plan->warnings, desired->origin,
		            "in pool %s, Slurm tests %s=%s in place of the %s of QOS %s, so jobs "
		            "there can take that count past it.",
		            pool->name, value_name(value, &site->tres).text,
		            value_label(value).text, value_label(&own).text, (*replaced)->name);
	}
	names_clear(&clauses);
	free(replaced);
	return !cancels;
}

bool check_pool_value(struct planner *planner, const struct pool *pool,
                      const struct setting *desired)
{
	/* The manual promises that these two replace the cluster's and the accounts'. */
	const bool must_stand = field_is_grp_count(desired->field);
	struct names *errors = must_stand ? &planner->plan->warnings : &planner->plan->errors;
	const bool keeps_assocs = check_assocs(planner, pool, desired, errors);
	const bool keeps_qos = check_job_qos(planner, pool, desired, errors);

	return must_stand || (keeps_assocs && keeps_qos);
}
