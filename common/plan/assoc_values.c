/* The limits and QOS of every association: accounts from the top down, then users. A limit that
 * Slurm hands down by itself, such as MaxJobs, is set only where its line is about. One that Slurm
 * would count for a whole account, such as the GrpTRES of a UserCap, is set on each user. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/text.h"
#include "common/plan/planner.h"
#include "common/site/account_tree.h"
#include "common/site/qos_list.h"

/* What Slurm hands down from an account. */
struct inherited {
	const struct site_assoc *limits;     /* in force on the account above; NULL above root */
	const struct site_assoc *by_steward; /* the part of limits that steward wrote */
	const char *qos, *default_qos;
	const struct origin *qos_origin; /* the nearest line that sets qos or default_qos */
	bool qos_faulted;                /* a default outside the list has been reported */
};

/* The limits of one association. */
struct assoc_plan {
	struct planner *planner;
	struct site_assoc *assoc;
	const struct user_limits *limits;
	const struct inherited *above;
	struct site_assoc *by_steward; /* for an account, to be filled in; else NULL */
};

bool decide_assoc(struct planner *planner, struct site_assoc *assoc, struct setting desired)
{
	bool is_ours = false;

	if (zeros_decide(planner, assoc, &desired, &is_ours) ||
	    kept_limits_hold(planner, assoc, &desired))
		return is_ours;
	return decide_open_assoc(planner, assoc, desired);
}

static bool is_root_user(const struct site_assoc *assoc)
{
	return assoc->user && strcmp(assoc->user, "root") == 0;
}

/* Whether the line names this very user or account. The cluster's lines are about root. */
static bool is_about(const struct origin *origin, const struct site_assoc *assoc)
{
	if (!origin || assoc->user)
		return origin && origin->level == LEVEL_USER;
	return !assoc->parent ||
	       (origin->level == LEVEL_ACCOUNT && strcasecmp(origin->name, assoc->account) == 0);
}

static bool is_limited(const struct site_assoc *assoc, enum field field, uint32_t tres_id)
{
	const struct setting value = value_read((struct holder){.assoc = assoc}, field, tres_id);

	return value_is_set(&value) && value.number != field_largest(field);
}

/* AccountCap, for an account whose own line has no GrpTRES. It is not for the account root, which
 * holds the whole cluster. */
static struct setting account_cap(const struct assoc_plan *plan, enum field key, uint32_t tres_id)
{
	const struct site_assoc *assoc = plan->assoc;

	if (key != FIELD_GRP_TRES || !assoc->parent ||
	    is_about(limits_get(plan->limits, key, tres_id).origin, assoc))
		return VALUE_NONE;
	return limits_get(plan->limits, FIELD_MAX_TRES_PER_ACCOUNT, tres_id);
}

static bool has_users(const struct assoc_plan *plan)
{
	return planner_notes(plan->planner, plan->assoc)->user_count > 0;
}

static struct setting desired_limit(const struct assoc_plan *plan, enum field key, uint32_t tres_id)
{
	const enum field field = fields[key].placed_in;
	const enum placing placing = fields[key].placing;
	const struct site_assoc *assoc = plan->assoc;
	struct setting limit = limits_get(plan->limits, key, tres_id);

	if (account_cap(plan, key, tres_id).origin && has_users(plan))
		return desired_of_limit(field, tres_id, account_cap(plan, key, tres_id));
	/* root has no limits, so it must not inherit the ones that steward wrote. */
	if (is_root_user(assoc) && placing == PLACING_HANDED_DOWN && field != FIELD_PRIORITY &&
	    is_limited(plan->above->by_steward, field, tres_id)) {
		limit = limits_get(limits_for(plan->planner->limits, NULL, assoc->account, NULL),
		                   key, tres_id);
		limit.number = AMOUNT_UNSET;
		return desired_below(field, tres_id, limit, true);
	}
	if (placing != PLACING_EACH_USER && !is_about(limit.origin, assoc))
		return (struct setting){field, tres_id, AMOUNT_UNSET,
		                        .origin = placing == PLACING_HANDED_DOWN ? limit.origin
		                                                                 : NULL};
	return desired_below(field, tres_id, limit,
	                     placing == PLACING_HANDED_DOWN &&
	                             is_limited(plan->above->limits, field, tres_id));
}

/* Whether a limit is left as it is, whatever the policy wants. */
static bool must_stay(const struct assoc_plan *plan, enum field key, uint32_t tres_id)
{
	const struct plan_input *input = plan->planner->input;

	/* The account's users may be among the users who were not read. */
	if (account_cap(plan, key, tres_id).origin && !has_users(plan))
		return input->options.has_some_users || input->options.lacks_users;
	/* Adopting a limit above root would lift it for root, which is a change too. */
	return is_root_user(plan->assoc) && fields[key].placing == PLACING_HANDED_DOWN &&
	       rules_forbid_adoption(rules_find(&input->view->users, "root"));
}

static bool budgets_have_decided(const struct planner *planner, const struct site_assoc *assoc,
                                 enum field field, uint32_t tres_id)
{
	const struct assoc_notes *notes = planner_notes(planner, assoc);

	if (field == FIELD_PRIORITY)
		return notes->is_demoted;
	return field == FIELD_GRP_TRES_MINS && tres_set_used(notes->budget_tres, tres_id);
}

static void plan_limit(const struct assoc_plan *plan, enum field key, uint32_t tres_id)
{
	struct planner *planner = plan->planner;
	const struct holder holder = {.assoc = plan->assoc};
	const enum field field = fields[key].placed_in;

	if (budgets_have_decided(planner, plan->assoc, field, tres_id))
		return;
	if (must_stay(plan, key, tres_id)) {
		decide_hold(planner, holder, field, tres_id);
		return;
	}

	const bool is_ours = decide_assoc(planner, plan->assoc, desired_limit(plan, key, tres_id));
	const struct setting own = value_read(holder, field, tres_id),
			     unset = value_unset(field, tres_id);

	if (plan->by_steward && value_is_set(&own))
		value_put_assoc(planner->site, plan->by_steward, is_ours ? &own : &unset);
}

/* First the limits that a line speaks of. Then the rest of what is set on the association, which
 * goes if steward wrote it, and for the user root what they would inherit from steward. */
static void plan_limits(const struct assoc_plan *plan)
{
	const struct site_assoc *assoc = plan->assoc, before = *assoc;
	const struct holder avoided = {.assoc = is_root_user(assoc) ? plan->above->by_steward
	                                                            : NULL};

	for (const struct setting *cap = plan->limits->caps;
	     cap && cap < plan->limits->caps + plan->limits->cap_count; cap++)
		if (field_limit_in(fields[cap->field].placed_in, assoc->user) == cap->field)
			plan_limit(plan, cap->field, cap->tres_id);
		else if (cap->field == FIELD_MAX_TRES_PER_ACCOUNT && !assoc->user &&
		         !limits_get(plan->limits, FIELD_GRP_TRES, cap->tres_id).origin)
			plan_limit(plan, FIELD_GRP_TRES, cap->tres_id);
	for (struct setting value = VALUE_START;
	     value_next_of_either((struct holder){.assoc = &before}, avoided, &value);) {
		const enum field key = field_limit_in(value.field, assoc->user);

		if (key != FIELD_COUNT && !limits_get(plan->limits, key, value.tres_id).origin &&
		    !(key == FIELD_GRP_TRES &&
		      limits_get(plan->limits, FIELD_MAX_TRES_PER_ACCOUNT, value.tres_id).origin))
			plan_limit(plan, key, value.tres_id);
	}
}

static void say_default_is_missing(struct names *lines, const struct site_assoc *assoc,
                                   const struct origin *origin, const char *usual, const char *list)
{
	planner_say(lines, origin, "DefaultQOS=%s is not among the QOS of %s (%s). Add QOS+=%s.",
	            usual, holder_label((struct holder){.assoc = assoc}).text, list ? list : "none",
	            usual);
}

/* Reports the first error, for which the association's list and default stay as they are. */
static bool qos_rules_hold(struct planner *planner, const struct site_assoc *assoc,
                           const struct rules *rules, const struct setting *list, const char *above)
{
	struct names *errors = &planner->plan->errors;
	const struct text_rule *rule;
	const struct label unknown = qos_rules_unknown(planner->site, rules, &rule);
	const char *usual = rules->default_qos.text;
	const char *in_force =
		qos_list_in_force(planner->site, above, list->origin ? list->text : assoc->qos);

	if (rule)
		planner_say(errors, &rule->origin,
		            "unknown QOS %s. Correct the name, or add the line QOSName=%s",
		            unknown.text, unknown.text);
	else if (list->origin && !list->text)
		planner_say(
			errors, list->origin,
			"QOS- leaves %s with no QOS at all. Take it off the line, or add a QOS+=.",
			rules->name);
	else if (!assoc->user && usual && !text_list_has(in_force, usual))
		say_default_is_missing(errors, assoc, &rules->default_qos.origin, usual, in_force);
	else
		return true;
	return false;
}

/* Faults that no single line causes, such as a default that was set by hand further down. */
static void check_qos_in_force(struct planner *planner, const struct site_assoc *assoc,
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
	            holder_label((struct holder){.assoc = assoc}).text, fallback,
	            inherited->qos ? inherited->qos : "none", fallback);
}

static void plan_default_qos(struct planner *planner, struct site_assoc *assoc,
                             const struct rules *rules, struct inherited *inherited)
{
	struct plan *plan = planner->plan;
	struct setting desired = desired_default_qos(rules);
	const bool rules_speak = desired.origin;

	if (desired.origin && !text_list_has(inherited->qos, desired.text)) {
		/* The line may be right for the user's other associations. */
		say_default_is_missing(assoc->user ? &plan->problems : &plan->errors, assoc,
		                       desired.origin, desired.text, inherited->qos);
		desired = desired_default_qos(NULL);
	}
	/* Beside an exception QOS an association may need a default that no line gives:
	 * exception_qos.c decides. */
	if ((rules_speak || !assoc->exception_qos) && decide_assoc(planner, assoc, desired) &&
	    desired.origin)
		inherited->qos_origin = desired.origin;
	if (assoc->default_qos)
		inherited->default_qos = assoc->default_qos;
}

static void plan_qos(struct planner *planner, struct site_assoc *assoc, const struct rules *rules,
                     struct inherited *inherited)
{
	const bool is_root = !assoc->user && !assoc->parent;
	const struct setting list = desired_qos(planner->site, rules, is_root ? ROOT_QOS : NULL);

	if (rules && !qos_rules_hold(planner, assoc, rules, &list, inherited->qos)) {
		decide_hold(planner, (struct holder){.assoc = assoc}, FIELD_QOS, 0);
		decide_hold(planner, (struct holder){.assoc = assoc}, FIELD_DEFAULT_QOS, 0);
		inherited->qos = qos_list_in_force(planner->site, inherited->qos, assoc->qos);
		inherited->default_qos =
			assoc->default_qos ? assoc->default_qos : inherited->default_qos;
		return;
	}
	if (decide_assoc(planner, assoc, list) && list.origin)
		inherited->qos_origin = list.origin;
	inherited->qos = qos_list_in_force(planner->site, inherited->qos, assoc->qos);
	plan_default_qos(planner, assoc, rules, inherited);
	if (assoc->qos || assoc->default_qos) {
		inherited->qos_faulted = false;
		check_qos_in_force(planner, assoc, inherited);
	}
}

static void plan_user(struct planner *planner, struct site_assoc *assoc, struct inherited inherited)
{
	plan_limits(&(struct assoc_plan){
		planner, assoc, limits_for(planner->limits, assoc->user, assoc->account, NULL),
		&inherited, NULL});
	plan_qos(planner, assoc, rules_find(&planner->input->view->users, assoc->user), &inherited);
}

static void plan_coordinators(struct planner *planner, struct site_assoc *assoc)
{
	const struct rules *rules = rules_find(&planner->input->view->accounts, assoc->account);
	struct setting desired = value_unset(FIELD_COORDINATORS, 0);
	struct names names = {0};

	if (!planner->site->has_coordinators) {
		decide_hold(planner, (struct holder){.assoc = assoc}, FIELD_COORDINATORS, 0);
		return;
	}
	if (rules && rules->coordinators.origin.file) {
		/* slurmdbd matches users in any letter case, and they are read in lower case. */
		qos_list_add_items(&names, "",
		                   site_intern_lower(planner->site, rules->coordinators.text),
		                   NULL);
		desired.text = qos_list_of(planner->site, &names);
		desired.origin = &rules->coordinators.origin;
	}
	decide_assoc(planner, assoc, desired);
}

/* Turns what the account inherits into what it hands down. */
static void plan_account(struct planner *planner, struct site_assoc *assoc, struct setting shares,
                         struct inherited *inherited)
{
	struct site_assoc *assocs = arena_alloc(&planner->plan->arena, 2 * sizeof(*assocs));
	struct site_assoc *in_force = &assocs[0], *by_steward = &assocs[1];

	*by_steward = inherited->by_steward ? *inherited->by_steward : site_assoc_blank();
	plan_limits(&(struct assoc_plan){planner, assoc,
	                                 limits_for(planner->limits, NULL, assoc->account, NULL),
	                                 inherited, by_steward});
	decide_assoc(planner, assoc, shares);
	plan_coordinators(planner, assoc);
	plan_qos(planner, assoc, rules_find(&planner->input->view->accounts, assoc->account),
	         inherited);
	*in_force = *assoc;
	site_inherit(planner->site, in_force, inherited->limits);
	inherited->limits = in_force;
	inherited->by_steward = by_steward;
}

static struct inherited inherited_by(const struct planner *planner,
                                     const struct inherited *by_account,
                                     const struct site_assoc *assoc)
{
	const size_t above = planner_parent(planner, assoc);

	return above == SIZE_MAX ? (struct inherited){0} : by_account[above];
}

void plan_assoc_values(struct planner *planner)
{
	struct site *site = planner->site;
	struct inherited *by_account = must_alloc(site->account_count, sizeof(*by_account));
	struct setting *shares = desired_shares(planner);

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
