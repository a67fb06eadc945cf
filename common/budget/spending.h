/* Sums the ledger into balances. */
#ifndef STEWARD_SPENDING_H
#define STEWARD_SPENDING_H

#include "common/budget/ledger.h"

/* The sums of the closed days, kept from one look to the next. Zeroed, it is empty. */
struct closed_sums {
	uint64_t digest;
	struct map by_budget; /* a struct map of TRES-seconds by user */
	struct map names;     /* every account and user who has spent anything in those days */
};
void closed_sums_clear(struct closed_sums *closed);

/* Whether a job of the balance's user, or below its account, counts towards it: it does where its
 * cluster has the line that this cluster has. accounts is as account_path gives it. rules keeps
 * what was read of the policy, and is cleared with budget_rules_destroy. */
bool balance_pays_for(const struct balance *balance, const struct view *view, struct map *rules,
                      const char *cluster, const char *accounts);

/* Fills in what is spent and booked, by whom, and the limits. balances was listed from the view.
 * site has slurmctld's usage for their associations. The ledger has just been read. */
bool balances_count(struct balances *balances, const struct view *view, const struct site *site,
                    const struct ledger *ledger, struct closed_sums *closed, struct error *err);

#endif
