/* TASK_LOOK_AT_BUDGETS: keeps the saved balances current, logs a budget that runs low, and asks for
 * a plan when a limit is due. Without budgets it has no connection and no timer. */
#ifndef STEWARD_BUDGET_WATCH_H
#define STEWARD_BUDGET_WATCH_H

#include "tools/agent/task.h"

/* The task's while that runs, but for looked_number. */
struct budget_watch {
	struct budget_look *look;
	uint64_t policy_number, layout_number;
	uint64_t assoc_readings; /* the agent's, when the last look began */
	int64_t reads_all_at, rest_ms;
	int64_t lacks_jobs_since; /* 0 unless the last look did */
	uint64_t due_digest;      /* of what the last look wanted written */
	bool needs_plan, has_changed, is_reading;
	bool has_balances; /* for this policy */

	uint64_t looked_number; /* of the policy for which a look has been tried */
};

struct agent;

/* Whether a plan for the policy in force need not wait for a look. */
bool budgets_were_looked_at(const struct agent *agent);

bool prepare_look_at_budgets(struct agent *agent, struct task *task);
bool look_at_budgets(struct task *task);
void finish_look_at_budgets(struct agent *agent, struct task *task);

#endif
