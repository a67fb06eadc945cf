/* The values that enforce budgets: GrpTRESMins, and a Priority of 0 under WhenSpent=demote. The
 * figures come from the last look at the ledger. Where there are none, what stands stays. */
#include <sys/param.h>

#include "common/budget/wording.h"
#include "common/limits/holders.h"
#include "common/plan/planner.h"
#include "common/site/qos.h"

/* The look's figures for a budget, unless they are for another policy or period. */
static const struct balance *figures_for(const struct planner *planner,
                                         const struct balance *budget)
{
	const struct balances *looked = planner->input->balances;

	if (!looked || looked->policy_digest != planner->plan->budgets->policy_digest)
		return NULL;

	const struct balance *figures = balances_find(looked, budget);

	return figures && figures->granted == budget->granted && figures->state == budget->state
	               ? figures
	               : NULL;
}

static struct setting standing_on(const struct site_assoc *assoc, enum field field,
                                  uint32_t tres_id)
{
	return value_read((struct holder){.assoc = assoc}, field, tres_id);
}

static bool any_limit_is_due(const struct planner *planner)
{
	const struct balances *budgets = planner->plan->budgets;

	for (size_t i = 0; i < budgets->count; i++) {
		const struct balance *budget = &budgets->items[i],
				     *figures = figures_for(planner, budget);

		for (size_t j = 0; balance_stops_jobs(budget) && j < budget->assoc_count; j++) {
			const struct site_assoc *assoc = budget->assocs[j].assoc;
			const struct budget_assoc *wanted = balance_assoc(figures, assoc);

			if (wanted && balance_drift(planner->input->balances, figures, wanted,
			                            tres_set_get(assoc->grp_tres_mins,
			                                         budget->tres_id)) == DRIFT_DUE)
				return true;
		}
	}
	return false;
}

/* The planner's associations are its own to change. */
static struct site_assoc *own_assoc(const struct planner *planner, const struct site_assoc *assoc)
{
	return &planner->site->assocs[assoc - planner->site->assocs];
}

static void note_decided(struct planner *planner, const struct site_assoc *assoc, uint32_t tres_id)
{
	const struct setting mark = {FIELD_GRP_TRES_MINS, tres_id, .number = 1};
	struct assoc_notes *notes = planner_notes(planner, assoc);
	struct site_assoc marks = {.grp_tres_mins = notes->budget_tres};

	value_put_assoc(planner->site, &marks, &mark);
	notes->budget_tres = marks.grp_tres_mins;
}

static void decide_value(struct planner *planner, const struct balance *budget,
                         const struct site_assoc *assoc, struct setting value)
{
	struct assoc_notes *notes = planner_notes(planner, assoc);
	const struct setting standing = standing_on(assoc, value.field, value.tres_id);
	const size_t kept_count = planner->plan->kept.count;

	if (value.field == FIELD_PRIORITY)
		notes->is_demoted = true;
	else
		note_decided(planner, assoc, value.tres_id);
	/* After the record was lost, a limit that moves cannot be known by its value. */
	if (planner->rebuilding && value.field != FIELD_PRIORITY && value_is_set(&standing))
		value = standing;
	value.origin = &budget->origin;
	decide_open_assoc(planner, own_assoc(planner, assoc), value);
	if (planner->plan->kept.count != kept_count)
		planner_say(&planner->plan->errors, &budget->origin,
		            "this budget cannot hold for %s, where someone else has set %s=%s. "
		            "Clear that, or run: steward apply --adopt",
		            holder_label((struct holder){.assoc = assoc}).text,
		            value_name(&standing, &planner->site->tres).text,
		            value_label(&standing).text);
}

static void plan_limit(struct planner *planner, const struct balance *budget,
                       const struct site_assoc *assoc, bool writes_drift)
{
	const struct plan_input *input = planner->input;
	const struct balance *figures = figures_for(planner, budget);
	const struct budget_assoc *wanted = balance_assoc(figures, assoc);
	const bool has_looked = input->balances && input->balances->policy_digest ==
	                                                   planner->plan->budgets->policy_digest;
	struct setting value = standing_on(assoc, FIELD_GRP_TRES_MINS, budget->tres_id);

	if (budget->state != BUDGET_OPEN)
		value.number = 0;
	else if (wanted && writes_drift &&
	         balance_drift(input->balances, figures, wanted, value.number) != DRIFT_NONE)
		value.number = wanted->limit;
	/* It is new since the look, so its counter is at 0, and its first job must not go
	 * unchecked. */
	else if (!value_is_set(&value) &&
	         (has_looked || !assoc->id || input->options.has_some_users))
		value.number = (uint64_t)MAX(balance_left(budget), 0);
	decide_value(planner, budget, assoc, value);
}

/* Whether the association has a Priority above 0 while it is not demoted. */
static bool has_priority(struct planner *planner, const struct site_assoc *assoc)
{
	const struct setting by_policy = limits_get(
		limits_for(planner->limits, assoc->user, assoc->account, NULL), FIELD_PRIORITY, 0);

	if (by_policy.origin)
		return by_policy.number && by_policy.number != AMOUNT_UNSET;
	for (size_t depth = 0; assoc && depth <= planner->site->account_count; depth++) {
		if (assoc->priority && assoc->priority != COUNT_UNSET)
			return true;
		assoc = site_parent(planner->site, assoc);
	}
	return false;
}

static void demote(struct planner *planner, const struct balance *budget,
                   const struct site_assoc *assoc)
{
	const struct setting zero = {.field = FIELD_PRIORITY};

	if (!planner_notes(planner, assoc)->is_demoted)
		decide_value(planner, budget, assoc, zero);
}

/* Those below an account inherit its 0, unless they have a Priority of their own. */
static void plan_priority(struct planner *planner, const struct balance *budget,
                          const struct site_assoc *assoc)
{
	const struct site *site = planner->site;

	if (!has_priority(planner, assoc))
		planner_say(&planner->plan->errors, &budget->origin,
		            "this budget cannot hold: WhenSpent=demote lowers a Priority to 0, and "
		            "there is none. Add the line: ClusterName=DEFAULT Priority=100");
	if (figures_for(planner, budget) ? !balance_is_demoted(budget) : assoc->priority != 0)
		return;
	demote(planner, budget, assoc);
	for (size_t i = 0; budget->account && i < site->assoc_count; i++)
		if (site->assocs[i].priority != COUNT_UNSET &&
		    site_account_within(site, site->assocs[i].account, budget->account))
			demote(planner, budget, &site->assocs[i]);
}

static bool has_raw_limit(struct planner *planner, const struct balance *budget)
{
	return budget->account && limits_on_account(planner->limits, budget->assocs->assoc,
	                                            FIELD_GRP_TRES_MINS, budget->tres_id)
	                                          .number != AMOUNT_UNSET;
}

static bool is_used_up(const struct balance *budget)
{
	if (!balance_stops_jobs(budget))
		return balance_is_demoted(budget);
	return budget->state != BUDGET_OPEN || balance_left(budget) <= 0;
}

static void plan_budget(struct planner *planner, struct balance *budget, bool writes_drift)
{
	const struct balance *figures = figures_for(planner, budget);
	const size_t change_count = planner->plan->changes.count;
	struct error why;

	if (figures) {
		budget->spent = figures->spent;
		budget->booked = figures->booked;
	}
	if (balance_cannot_hold(budget, &planner->input->cluster->config, &why)) {
		planner_say(&planner->plan->errors, &budget->origin, "%s", why.text);
		return;
	}
	if (balance_stops_jobs(budget) && has_raw_limit(planner, budget)) {
		planner_say(&planner->plan->errors, &budget->origin,
		            "this budget cannot hold for account %s, which a line gives "
		            "GrpTRESMins in %s. Remove one of the two.",
		            budget->account, budget->tres);
		return;
	}
	for (size_t i = 0; i < budget->assoc_count; i++) {
		if (balance_stops_jobs(budget))
			plan_limit(planner, budget, budget->assocs[i].assoc, writes_drift);
		else
			plan_priority(planner, budget, budget->assocs[i].assoc);
	}
	if (planner->plan->changes.count != change_count && is_used_up(budget))
		planner_say(&planner->plan->warnings, &budget->origin,
		            "this line would %s at once: %s.",
		            balance_stops_jobs(budget) ? "stop" : "demote",
		            balance_subject(budget).text);
}

static void check_qos(struct planner *planner, const struct site_qos *qos)
{
	const struct balances *budgets = planner->plan->budgets;
	const struct site_assoc any = site_assoc_blank();
	const struct job_holders job = {.assoc = &any, .job_qos = qos};
	const double factor = qos_usage_factor(qos);
	const bool is_tested_unscaled = factor != qos_time_factor(qos);

	for (const struct balance *budget = budgets->items;
	     budget < budgets->items + budgets->count; budget++) {
		if (!balance_stops_jobs(budget))
			continue;
		if (limit_tested(&job, (struct holder){.assoc = &any}, FIELD_GRP_TRES_MINS,
		                 budget->tres_id)
		            .by_field == FIELD_GRP_TRES_MINS)
			planner_say(&planner->plan->warnings, &budget->origin,
			            "no budget in %s stops a job in QOS %s, whose GrpTRESMins "
			            "Slurm tests instead.",
			            budget->tres, qos->name);
		else if (is_tested_unscaled && factor == 0)
			planner_say(&planner->plan->warnings, &budget->origin,
			            "QOS %s is free, but its jobs wait too when a budget is spent. "
			            "Give it the flag UsageFactorSafe.",
			            qos->name);
		else if (is_tested_unscaled)
			planner_say(
				&planner->plan->warnings, &budget->origin,
				"jobs in QOS %s cost %s times as much, but start as if they did "
				"not. Give it the flag UsageFactorSafe.",
				qos->name, qos->usage_factor);
		else
			continue;
		return;
	}
}

/* No other pass looks at a user's GrpTRESMins. And a plan for some users cannot tell that an
 * account has none, and so no AccountBudget. */
static void plan_leftovers(struct planner *planner, struct site_assoc *assoc)
{
	const struct plan_options *options = &planner->input->options;
	const struct tres_set *limits = assoc->grp_tres_mins;
	struct assoc_notes *notes = planner_notes(planner, assoc);
	const bool is_in_doubt = !assoc->user &&
	                         (options->has_some_users || options->lacks_users) &&
	                         policy_has_budgets(planner->input->view->policy);

	for (size_t i = 0; i < tres_set_count(limits); i++) {
		const uint32_t tres_id = limits->items[i].id;

		if (is_in_doubt)
			note_decided(planner, assoc, tres_id);
		else if (assoc->user && !tres_set_used(notes->budget_tres, tres_id))
			decide_assoc(planner, assoc, value_unset(FIELD_GRP_TRES_MINS, tres_id));
	}
	notes->is_demoted |= is_in_doubt && assoc->priority == 0;
}

void plan_budgets(struct planner *planner)
{
	const struct plan_input *input = planner->input;
	struct balances *budgets = planner->plan->budgets = balances_list(
		input->view, planner->site, input->cluster, input->now ? input->now : time(NULL));
	const bool writes_drift = any_limit_is_due(planner);

	budgets->read_at = input->balances ? input->balances->read_at : 0;
	for (size_t i = 0; i < budgets->count; i++)
		plan_budget(planner, &budgets->items[i], writes_drift);
	for (size_t i = 0; i < planner->site->assoc_count; i++)
		plan_leftovers(planner, &planner->site->assocs[i]);
	for (size_t i = 0; budgets->count && i < planner->site->qos_count; i++)
		check_qos(planner, &planner->site->qos[i]);
}
