/* When each of a policy's budgets would have run out, in each period of a span of time. */
#ifndef STEWARD_REPLAY_BUDGETS_H
#define STEWARD_REPLAY_BUDGETS_H

#include "common/budget/balances.h"
#include "common/site/job_run.h"

struct budget_period {
	const struct balance *balance;
	struct interval dates;
	double spent;   /* TRES-seconds */
	time_t ran_out; /* 0 unless more was spent than granted */

	struct run_cost *costs;
	size_t cost_count;
};

struct replayed_budgets {
	time_t earliest; /* the start of the first period: runs are needed from then on */
	/* Once finished, those in which anything was spent; first those that ran out, by when. */
	struct budget_period *periods;
	size_t period_count;

	const struct view *view;
	const struct site *site;
	time_t until;
	struct balances *balances;
	size_t *first_periods; /* by balance, and one more */
	struct map rules, payers;
	struct arena arena;
};

/* For the periods that lie at least in part between since and until; NULL if there is none. site
 * is from planned_site_make. It and the view must outlive the result. */
struct replayed_budgets *replayed_budgets_create(const struct view *view, const struct site *site,
                                                 time_t since, time_t until);
void replayed_budgets_destroy(struct replayed_budgets *budgets);

/* The run must have a user. tree has the accounts of its cluster. */
void replayed_budgets_add(struct replayed_budgets *budgets, const struct job_run *run,
                          const struct site *tree);
void replayed_budgets_finish(struct replayed_budgets *budgets);

#endif
