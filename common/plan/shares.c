/* Accounts' Fairshare, from the key of that name and from investments. Slurm compares shares only
 * among siblings. So where the policy has investments, an account that it names and gives no
 * Fairshare gets the sum of its children's: with bio at 30 and chem at 10, their parent has 40. */
#include <stdlib.h>
#include <sys/param.h>

#include "common/plan/planner.h"
#include "common/state/ownership.h"

#define SHARES_LARGEST (SHARES_PARENT - 1)

/* For one account. */
struct tally {
	uint64_t invested;
	uint64_t of_children;            /* the sum of their shares */
	const struct origin *investment; /* the line of its first investment */
	const struct origin *mention;    /* a line that names the account */
};

static struct tally *tally_of(const struct planner *planner, struct tally *tallies,
                              const char *account)
{
	const struct site_assoc *assoc = site_find_account(planner->site, account);

	return assoc ? &tallies[assoc - planner->site->assocs] : NULL;
}

static void note_mentions(const struct planner *planner, struct tally *tallies)
{
	const struct rules_list *accounts = &planner->input->view->accounts;

	for (size_t i = 0; i < accounts->count; i++) {
		const struct rules *rules = &accounts->items[i];
		struct tally *own = tally_of(planner, tallies, rules->name);
		struct tally *above =
			rules->parent.text ? tally_of(planner, tallies, rules->parent.text) : NULL;

		if (own)
			own->mention = &rules->origin;
		if (above && !above->mention)
			above->mention = &rules->parent.origin;
	}
}

static void warn_of_unnamed_parent(struct planner *planner, const struct tally *tallies,
                                   const struct investment *investment)
{
	const struct site_assoc *assoc = site_find_account(planner->site, investment->account);
	const size_t above = planner_parent(planner, assoc);

	if (above != SIZE_MAX && planner->site->assocs[above].parent && !tallies[above].mention)
		planner_say(&planner->plan->warnings, &investment->origin,
		            "the shares of %s count only within %s, which the policy does not "
		            "name. Add AccountName=%s Parent=%s, and likewise for the other "
		            "accounts on its level.",
		            assoc->account, assoc->parent, assoc->account, assoc->parent);
}

static void note_investments(struct planner *planner, struct tally *tallies)
{
	const struct view *view = planner->input->view;

	for (size_t i = 0; i < view->investment_count; i++) {
		const struct investment *investment = &view->investments[i];
		struct tally *tally = tally_of(planner, tallies, investment->account);

		if (!tally) {
			planner_say(&planner->plan->warnings, &investment->origin,
			            "investment %s has no effect: cluster %s has no account %s. "
			            "Correct its Account, or add Cluster= for the clusters that "
			            "have it.",
			            investment->name, planner->site->cluster, investment->account);
			continue;
		}
		if (__builtin_add_overflow(tally->invested, investment->amount, &tally->invested))
			tally->invested = UINT64_MAX;
		if (!tally->investment)
			tally->investment = &investment->origin;
		warn_of_unnamed_parent(planner, tallies, investment);
	}
}

static struct setting shares_limit(uint64_t shares, const struct origin *origin)
{
	return (struct setting){FIELD_FAIRSHARE, .number = MIN(shares, SHARES_LARGEST),
	                        .origin = origin};
}

/* An account with Fairshare=parent has no shares of its own for an investment to raise. */
static bool takes_investment(struct planner *planner, const struct site_assoc *assoc,
                             struct setting by_line, const struct origin *investment)
{
	const struct holder holder = {.assoc = assoc};
	const struct setting stored = value_read(holder, FIELD_FAIRSHARE, 0);
	struct label source = {"set by hand"};

	if (by_line.origin ? by_line.number != SHARES_PARENT
	                   : stored.number != SHARES_PARENT ||
	                             ownership_covers(planner->input->owned, holder, &stored))
		return true;
	if (by_line.origin)
		source = change_cause(&(struct change){.origin = by_line.origin});
	planner_say(
		&planner->plan->errors, investment,
		"%s cannot raise the shares of account %s, which has Fairshare=parent (%s). Give "
		"the account a Fairshare of its own, or the investment to %s.",
		investment->subject, assoc->account, source.text,
		assoc->parent ? assoc->parent : "another");
	return false;
}

static struct setting wanted_shares(struct planner *planner, const struct site_assoc *assoc,
                                    const struct tally *tally)
{
	const struct view *view = planner->input->view;
	const struct rules *rules = rules_find(&view->accounts, assoc->account);
	struct setting limit = VALUE_NONE;

	if (rules)
		limit = limits_count(&rules->fairshare, &planner->input->cluster->nodes);
	if (tally->investment && !takes_investment(planner, assoc, limit, tally->investment))
		return limit;
	if ((!limit.origin || limit.number == 1) && view->has_investments && assoc->parent &&
	    tally->mention && tally->of_children)
		limit = shares_limit(tally->of_children, tally->mention);
	if (!tally->investment)
		return limit;

	const uint64_t per_share = view->settings.amount_per_share;
	const uint64_t bought = tally->invested / per_share + (tally->invested % per_share != 0);

	if (bought > (limit.number < SHARES_PARENT ? limit.number : 1))
		limit = shares_limit(bought, tally->investment);
	return limit;
}

/* What the association will add to its parent's sum. A value set by hand stays, so it is what
 * counts. */
static uint64_t shares_in_sum(const struct planner *planner, const struct site_assoc *assoc,
                              const struct setting *desired, const struct tally *tally)
{
	const struct holder holder = {.assoc = assoc};
	struct setting shares = value_read(holder, FIELD_FAIRSHARE, 0);

	if (!value_is_set(&shares) ||
	    (desired->origin && decide_may_adopt(planner, holder, FIELD_FAIRSHARE)) ||
	    ownership_covers(planner->input->owned, holder, &shares))
		shares = *desired;
	if (shares.number == SHARES_PARENT)
		return tally->of_children;
	return value_is_set(&shares) ? shares.number : 1;
}

struct setting *desired_shares(struct planner *planner)
{
	const struct site *site = planner->site;
	struct setting *desired = must_alloc(site->account_count, sizeof(*desired));
	struct tally *tallies = must_alloc(site->account_count, sizeof(*tallies));

	note_mentions(planner, tallies);
	note_investments(planner, tallies);
	for (size_t i = planner->reachable; i--;) {
		const size_t at = planner->top_down[i];
		const struct site_assoc *assoc = &site->assocs[at];
		const size_t above = planner_parent(planner, assoc);

		desired[at] = desired_of_limit(FIELD_FAIRSHARE, 0,
		                               wanted_shares(planner, assoc, &tallies[at]));
		if (above != SIZE_MAX)
			tallies[above].of_children +=
				shares_in_sum(planner, assoc, &desired[at], &tallies[at]);
	}
	free(tallies);
	return desired;
}
