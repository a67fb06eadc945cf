/* The values of every association: accounts from the top down, then users. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/text.h"
#include "common/plan/planner.h"
#include "common/site/in_force.h"
#include "common/site/qos_list.h"

/* What Slurm hands down from a row. */
struct inherited {
	const struct site_assoc *limits;     /* in force on the account above; NULL above root */
	const struct site_assoc *by_steward; /* those of them that steward wrote */
	const char *qos, *default_qos;
	const struct origin *qos_origin; /* the nearest line that shapes these two */
	bool qos_faulted;                /* and their fault has been reported */
};

/* The limits of one row. */
struct row_plan {
	struct planner *planner;
	struct site_assoc *row;
	const struct user_limits *limits;
	const struct inherited *above;
	struct site_assoc *by_steward; /* for an account, to be filled in; else NULL */
};

static bool is_root_user(const struct site_assoc *row)
{
	return row->user && strcmp(row->user, "root") == 0;
}

/* The cluster's lines are about the account root. */
static bool is_about(const struct origin *origin, const struct site_assoc *row)
{
	if (!origin || row->user)
		return origin && origin->level == LEVEL_USER;
	return !row->parent ||
	       (origin->level == LEVEL_ACCOUNT && strcasecmp(origin->name, row->account) == 0);
}

static bool is_limited(const struct site_assoc *row, enum field field, uint32_t tres_id)
{
	const struct setting value = value_read((struct holder){.assoc = row}, field, tres_id);

	return value_is_set(&value) && value.number != field_largest(field);
}

/* AccountCap, for an account whose own line has no GrpTRES. root has a user, but is no one's lab.
 */
static struct limit account_cap(const struct row_plan *plan, enum field key, uint32_t tres_id)
{
	const struct site_assoc *row = plan->row;

	if (key != FIELD_GRP_TRES || !row->parent ||
	    is_about(limits_get(plan->limits, key, tres_id).origin, row))
		return (struct limit){AMOUNT_UNSET, NULL};
	return limits_get(plan->limits, FIELD_MAX_TRES_PER_ACCOUNT, tres_id);
}

static bool has_users(const struct row_plan *plan)
{
	return plan->planner->has_users[plan->row - plan->planner->site->assocs];
}

static struct desired_value desired_limit(const struct row_plan *plan, enum field key,
                                          uint32_t tres_id)
{
	const enum field field = fields[key].placed_in;
	const enum placing placing = fields[key].placing;
	const struct site_assoc *row = plan->row;
	struct limit limit = limits_get(plan->limits, key, tres_id);

	if (account_cap(plan, key, tres_id).origin && has_users(plan))
		return desired_of_limit(field, tres_id, account_cap(plan, key, tres_id));
	/* root has no limits, so it must not inherit the ones that steward wrote. */
	if (is_root_user(row) && placing == PLACING_HANDED_DOWN && field != FIELD_PRIORITY &&
	    is_limited(plan->above->by_steward, field, tres_id)) {
		limit = limits_get(limits_for(plan->planner->limits, NULL, row->account, NULL), key,
		                   tres_id);
		return desired_below(field, tres_id, (struct limit){AMOUNT_UNSET, limit.origin},
		                     true);
	}
	if (placing != PLACING_EACH_USER && !is_about(limit.origin, row))
		return (struct desired_value){value_unset(field, tres_id),
		                              placing == PLACING_HANDED_DOWN ? limit.origin : NULL};
	return desired_below(field, tres_id, limit,
	                     placing == PLACING_HANDED_DOWN &&
	                             is_limited(plan->above->limits, field, tres_id));
}

static bool must_stay(const struct row_plan *plan, enum field key, uint32_t tres_id)
{
	const struct plan_input *input = plan->planner->input;

	/* The account's users may be among those that were not read. */
	if (account_cap(plan, key, tres_id).origin && !has_users(plan))
		return input->options.has_some_users || input->options.lacks_users;
	/* Adopting a limit above root would lift it for root, which is a change too. */
	return is_root_user(plan->row) && fields[key].placing == PLACING_HANDED_DOWN &&
	       rules_forbid_adoption(rules_find(&input->view->users, "root"));
}

static void plan_limit(const struct row_plan *plan, enum field key, uint32_t tres_id)
{
	struct planner *planner = plan->planner;
	const struct holder holder = {.assoc = plan->row};
	const enum field field = fields[key].placed_in;

	if (must_stay(plan, key, tres_id)) {
		decide_hold(planner, holder, field, tres_id);
		return;
	}

	const bool is_ours = decide_assoc(planner, plan->row, desired_limit(plan, key, tres_id));
	const struct setting own = value_read(holder, field, tres_id),
			     unset = value_unset(field, tres_id);

	if (plan->by_steward && value_is_set(&own))
		value_put_assoc(planner->site, plan->by_steward, is_ours ? &own : &unset);
}

/* Those that a line speaks of, and then those that only stand on the row or must be kept off it. */
static void plan_limits(const struct row_plan *plan)
{
	const struct site_assoc *row = plan->row, before = *row;
	const struct holder avoided = {.assoc = is_root_user(row) ? plan->above->by_steward : NULL};

	for (const struct cap *cap = plan->limits->caps;
	     cap && cap < plan->limits->caps + plan->limits->cap_count; cap++)
		if (field_limit_in(fields[cap->field].placed_in, row->user) == cap->field)
			plan_limit(plan, cap->field, cap->tres_id);
		else if (cap->field == FIELD_MAX_TRES_PER_ACCOUNT && !row->user &&
		         !limits_get(plan->limits, FIELD_GRP_TRES, cap->tres_id).origin)
			plan_limit(plan, FIELD_GRP_TRES, cap->tres_id);
	for (struct setting value = VALUE_START;
	     value_next_of_either((struct holder){.assoc = &before}, avoided, &value);) {
		const enum field key = field_limit_in(value.field, row->user);

		if (key != FIELD_COUNT && !limits_get(plan->limits, key, value.tres_id).origin &&
		    !(key == FIELD_GRP_TRES &&
		      limits_get(plan->limits, FIELD_MAX_TRES_PER_ACCOUNT, value.tres_id).origin))
			plan_limit(plan, key, value.tres_id);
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
		            "unknown QOS %s. Correct the name, or add the line QOSName=%s",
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

static void plan_user(struct planner *planner, struct site_assoc *row, struct inherited inherited)
{
	plan_limits(&(struct row_plan){planner, row,
	                               limits_for(planner->limits, row->user, row->account, NULL),
	                               &inherited, NULL});
	plan_qos(planner, row, rules_find(&planner->input->view->users, row->user), &inherited);
}

static void plan_coordinators(struct planner *planner, struct site_assoc *row)
{
	const struct rules *rules = rules_find(&planner->input->view->accounts, row->account);
	struct desired_value desired = {value_unset(FIELD_COORDINATORS, 0), NULL};
	struct names names = {0};

	if (!planner->site->has_coordinators) {
		decide_hold(planner, (struct holder){.assoc = row}, FIELD_COORDINATORS, 0);
		return;
	}
	if (rules && rules->coordinators.origin.file) {
		/* slurmdbd matches users in any letter case, and they are read in lower case. */
		qos_list_add_items(&names, "",
		                   site_intern_lower(planner->site, rules->coordinators.text),
		                   NULL);
		desired.value.text = qos_list_of(planner->site, &names);
		desired.origin = &rules->coordinators.origin;
	}
	decide_assoc(planner, row, desired);
}

/* Turns what the account inherits into what it hands down. */
static void plan_account(struct planner *planner, struct site_assoc *row,
                         struct desired_value shares, struct inherited *inherited)
{
	struct site_assoc *rows = arena_alloc(&planner->plan->arena, 2 * sizeof(*rows));
	struct site_assoc *in_force = &rows[0], *by_steward = &rows[1];

	*by_steward = inherited->by_steward ? *inherited->by_steward : site_assoc_blank();
	plan_limits(&(struct row_plan){planner, row,
	                               limits_for(planner->limits, NULL, row->account, NULL),
	                               inherited, by_steward});
	decide_assoc(planner, row, shares);
	plan_coordinators(planner, row);
	plan_qos(planner, row, rules_find(&planner->input->view->accounts, row->account),
	         inherited);
	*in_force = *row;
	site_inherit(planner->site, in_force, inherited->limits);
	inherited->limits = in_force;
	inherited->by_steward = by_steward;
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

	planner->has_users = arena_alloc(&planner->plan->arena, site->account_count);
	for (size_t i = site->account_count; i < site->assoc_count; i++) {
		const size_t account = planner_parent(planner, &site->assocs[i]);

		if (account != SIZE_MAX)
			planner->has_users[account] = true;
	}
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
