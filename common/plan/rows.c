/* The values of every association: accounts from the top down, then users. */
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/plan/planner.h"
#include "common/site/qos_list.h"

static const enum field counts[] = {FIELD_MAX_JOBS, FIELD_MAX_SUBMIT_JOBS};

/* What Slurm hands down from a row. A zeroed one is what stands above root. */
struct inherited {
	struct {
		bool limited, ours;
	} counts[COUNT_OF(counts)];
	const char *qos, *default_qos;
	const struct origin *qos_origin; /* the nearest line that shapes these two */
	bool qos_faulted;                /* and their fault has been reported */
};

static struct desired_value desired_count(struct planner *planner, const struct site_assoc *row,
                                          const struct rules *rules, size_t which,
                                          const struct inherited *above)
{
	const enum field field = counts[which];
	const struct user_limits *limits =
		limits_for(planner->limits, row->user, row->account, NULL);

	if (!row->user && !row->parent)
		return desired_of_count(field, limits_job_count(limits, field), false);
	if (!row->user || strcmp(row->user, "root") != 0)
		return desired_job_count(field, rules, limits, above->counts[which].limited);

	/* root has no limits, so it must not inherit the ones that steward wrote. */
	struct limit exemption = {AMOUNT_UNSET, NULL};

	if (above->counts[which].limited && above->counts[which].ours)
		exemption.origin =
			limits_job_count(limits_for(planner->limits, NULL, row->account, NULL),
		                         field)
				.origin;
	return desired_of_count(field, exemption, true);
}

static void plan_counts(struct planner *planner, struct site_assoc *row, const struct rules *rules,
                        struct inherited *inherited)
{
	/* Adopting a count above root would lift it for root, which is a change too. */
	const bool is_left =
		row->user && strcmp(row->user, "root") == 0 && rules_forbid_adoption(rules);

	for (size_t i = 0; is_left && i < COUNT_OF(counts); i++)
		decide_hold(planner, (struct holder){.assoc = row}, counts[i], 0);
	for (size_t i = 0; !is_left && i < COUNT_OF(counts); i++) {
		const bool ours = decide_assoc(planner, row,
		                               desired_count(planner, row, rules, i, inherited));
		const struct setting own = value_read((struct holder){.assoc = row}, counts[i], 0);

		if (value_is_set(&own)) {
			inherited->counts[i].limited = own.number != COUNT_LARGEST;
			inherited->counts[i].ours = ours;
		}
	}
}

static void say_default_is_missing(struct names *lines, const struct site_assoc *row,
                                   const struct origin *origin, const char *usual, const char *list)
{
	planner_say(lines, origin, "DefaultQOS=%s is not among the QOS of %s (%s). Add QOS+=%s.",
	            usual, holder_label((struct holder){.assoc = row}).text, list ? list : "none",
	            usual);
}

/* Reports the first error, for which the row's list and default stay as they are. */
static bool qos_rules_hold(struct planner *planner, const struct site_assoc *row,
                           const struct rules *rules, const struct desired_value *list,
                           const char *above)
{
	struct names *errors = &planner->plan->errors;
	const struct text_rule *rule;
	const struct label unknown = qos_rules_unknown(planner->site, rules, &rule);
	const char *usual = rules->default_qos.text;
	const char *in_force =
		qos_list_in_force(planner->site, above, list->origin ? list->value.text : row->qos);

	if (rule)
		planner_say(errors, &rule->origin,
		            "unknown QOS %s. Correct the name, or run: sacctmgr add qos %s",
		            unknown.text, unknown.text);
	else if (list->origin && !list->value.text)
		planner_say(errors, list->origin, "QOS- leaves %s with no QOS at all.",
		            rules->name);
	else if (!row->user && usual && !text_list_has(in_force, usual))
		say_default_is_missing(errors, row, &rules->default_qos.origin, usual, in_force);
	else
		return true;
	return false;
}

/* Faults that no single line causes, such as a default that was set by hand further down. */
static void check_qos_in_force(struct planner *planner, const struct site_assoc *row,
                               struct inherited *inherited)
{
	const char *fallback = inherited->default_qos ? inherited->default_qos : ROOT_QOS;
	const bool only_one =
		!inherited->default_qos && inherited->qos && !strchr(inherited->qos, ',');

	if (!inherited->qos_origin || inherited->qos_faulted || only_one ||
	    text_list_has(inherited->qos, fallback))
		return;
	inherited->qos_faulted = true;
	planner_say(&planner->plan->warnings, inherited->qos_origin,
	            "a job of %s that names no QOS gets %s, which it may not use (it may use: %s). "
	            "Set DefaultQOS, or add QOS+=%s.",
	            holder_label((struct holder){.assoc = row}).text, fallback,
	            inherited->qos ? inherited->qos : "none", fallback);
}

static void plan_default_qos(struct planner *planner, struct site_assoc *row,
                             const struct rules *rules, struct inherited *inherited)
{
	struct plan *plan = planner->plan;
	struct desired_value desired = desired_default_qos(rules);
	const bool rules_speak = desired.origin;

	if (desired.origin && !text_list_has(inherited->qos, desired.value.text)) {
		/* The line may be right for the user's other associations. */
		say_default_is_missing(row->user ? &plan->problems : &plan->errors, row,
		                       desired.origin, desired.value.text, inherited->qos);
		desired = desired_default_qos(NULL);
	}
	/* Beside a cap QOS a row may need a default that no line gives: plan_cap_qos decides. */
	if ((rules_speak || !row->cap_qos) && decide_assoc(planner, row, desired) && desired.origin)
		inherited->qos_origin = desired.origin;
	if (row->default_qos)
		inherited->default_qos = row->default_qos;
}

static void plan_qos(struct planner *planner, struct site_assoc *row, const struct rules *rules,
                     struct inherited *inherited)
{
	const bool is_root = !row->user && !row->parent;
	const struct desired_value list =
		desired_qos(planner->site, rules, is_root ? ROOT_QOS : NULL);

	if (rules && !qos_rules_hold(planner, row, rules, &list, inherited->qos)) {
		decide_hold(planner, (struct holder){.assoc = row}, FIELD_QOS, 0);
		decide_hold(planner, (struct holder){.assoc = row}, FIELD_DEFAULT_QOS, 0);
		inherited->qos = qos_list_in_force(planner->site, inherited->qos, row->qos);
		inherited->default_qos =
			row->default_qos ? row->default_qos : inherited->default_qos;
		return;
	}
	if (decide_assoc(planner, row, list) && list.origin)
		inherited->qos_origin = list.origin;
	inherited->qos = qos_list_in_force(planner->site, inherited->qos, row->qos);
	plan_default_qos(planner, row, rules, inherited);
	if (row->qos || row->default_qos) {
		inherited->qos_faulted = false;
		check_qos_in_force(planner, row, inherited);
	}
}

static void plan_cluster_totals(struct planner *planner, struct site_assoc *root)
{
	const struct rules *rules = &planner->input->view->cluster;
	const struct node_shapes *nodes = &planner->input->cluster->nodes;

	decide_assoc(planner, root,
	             desired_of_limit(FIELD_GRP_JOBS, 0, limits_count(&rules->grp_jobs, nodes)));
	decide_assoc(planner, root,
	             desired_of_limit(FIELD_GRP_SUBMIT_JOBS, 0,
	                              limits_count(&rules->grp_submit_jobs, nodes)));
}

static void plan_cap(struct planner *planner, struct site_assoc *row, uint32_t tres_id,
                     struct limit limit)
{
	decide_assoc(planner, row, desired_of_limit(FIELD_GRP_TRES, tres_id, limit));
}

static void plan_caps(struct planner *planner, struct site_assoc *row,
                      const struct user_limits *limits)
{
	const struct tres_set *present = row->grp_tres;

	for (size_t i = 0; i < limits->cap_count; i++)
		plan_cap(planner, row, limits->caps[i].tres_id, limits->caps[i].limit);
	for (size_t i = 0; i < tres_set_count(present); i++) {
		const struct limit limit = limits_cap(limits, present->items[i].id);

		if (!limit.origin)
			plan_cap(planner, row, present->items[i].id, limit);
	}
}

static void plan_user(struct planner *planner, struct site_assoc *row, struct inherited inherited)
{
	const struct rules *rules = rules_find(&planner->input->view->users, row->user);
	const struct user_limits *limits =
		limits_for(planner->limits, row->user, row->account, NULL);

	plan_caps(planner, row, limits);
	plan_counts(planner, row, rules, &inherited);
	decide_assoc(planner, row, desired_of_limit(FIELD_FAIRSHARE, 0, limits->fairshare));
	plan_qos(planner, row, rules, &inherited);
}

static void plan_account(struct planner *planner, struct site_assoc *row,
                         struct desired_value shares, struct inherited *inherited)
{
	const struct rules *rules = rules_find(&planner->input->view->accounts, row->account);

	plan_counts(planner, row, rules, inherited);
	if (!row->parent)
		plan_cluster_totals(planner, row);
	decide_assoc(planner, row, shares);
	plan_qos(planner, row, rules, inherited);
}

static struct inherited inherited_by(const struct planner *planner,
                                     const struct inherited *by_account,
                                     const struct site_assoc *row)
{
	const size_t above = planner_parent(planner, row);

	return above == SIZE_MAX ? (struct inherited){0} : by_account[above];
}

void plan_rows(struct planner *planner)
{
	struct site *site = planner->site;
	struct inherited *by_account = must_alloc(site->account_count, sizeof(*by_account));
	struct desired_value *shares = desired_shares(planner);

	for (size_t i = 0; i < planner->reachable; i++) {
		const size_t at = planner->top_down[i];

		by_account[at] = inherited_by(planner, by_account, &site->assocs[at]);
		plan_account(planner, &site->assocs[at], shares[at], &by_account[at]);
	}
	for (size_t i = site->account_count; i < site->assoc_count; i++)
		plan_user(planner, &site->assocs[i],
		          inherited_by(planner, by_account, &site->assocs[i]));
	free(shares);
	free(by_account);
}
