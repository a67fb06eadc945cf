/* One look at the budgets: slurmctld's counters, then slurmdbd's jobs into the ledger, then the
 * balances. It has its own connection to slurmdbd, and takes no lock. For one thread at a time. */
#ifndef STEWARD_BUDGET_LOOK_H
#define STEWARD_BUDGET_LOOK_H

#include "common/budget/balances.h"
#include "tools/slurm/local.h"

struct budget_look *budget_look_create(const struct local_config *config);
void budget_look_destroy(struct budget_look *look);

/* For a new policy or slurm.conf. The days that were read are kept. */
void budget_look_restart(struct budget_look *look);

/* Users or accounts may have come or gone. */
void budget_look_reread_assocs(struct budget_look *look);

struct look_request {
	const struct view *view;
	bool is_agents; /* saves the open days, and works for a moment at a time */
	bool reads_all; /* of the open days, for records that came late. Else only the latest jobs.
	                 */
};

/* With is_agents, *balances stays NULL while there is more to read: call again. They hold until the
 * next call, and the caller destroys them. */
bool budget_look_step(struct budget_look *look, const struct look_request *request,
                      struct balances **balances, struct error *err);

/* A whole look, for a verb. *balances is NULL if the policy has no budgets. Its associations are
 * known only by their ids. */
bool budget_look_once(const struct local_config *config, const struct view *view,
                      struct balances **balances, struct error *err);

#endif
