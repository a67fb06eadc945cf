/* The budgets of a site, what each has left, and the GrpTRESMins that makes Slurm enforce it.
 *
 * Slurm starts a job if  counter + booked + the job's own minutes <= GrpTRESMins,  where the
 * counter decays and knows no period. So the limit has to follow the counter:
 *
 *   physics is granted 6000 minutes a month, has spent 4000, and has 500 booked on another cluster.
 *   Slurm's counter stands at 2600, and will have decayed to 2590 at the next look.
 *   GrpTRESMins = 2590 + 6000 - 4000 - 500 = 4090
 *
 * Slurm itself subtracts what is booked on the association. All amounts are TRES-minutes. */
#ifndef STEWARD_BALANCES_H
#define STEWARD_BALANCES_H

#include "common/budget/period.h"
#include "common/site/site.h"

/* An association on which a budget is enforced: the account's own, or each of the user's. */
struct budget_assoc {
	uint32_t id;
	uint64_t limit; /* the GrpTRESMins that it should have */
	uint64_t
		error; /* by which jobs that only one daemon has seen start or end can shift that */
	bool is_idle;  /* no job that costs anything runs on it */

	/* These are not saved. */
	const struct site_assoc *assoc;
	double booked, running; /* by its running jobs: minutes, and TRES times UsageFactor */
};

struct spender {
	const char *user;
	uint64_t spent;
};

/* Only an allocation can be outside its dates, and then no job starts. */
enum budget_state { BUDGET_OPEN, BUDGET_TO_COME, BUDGET_ENDED };

/* One budget in one TRES. */
struct balance {
	const char *account, *user; /* one of the two */
	const char *tres;
	uint32_t tres_id; /* 0 if the cluster does not track it */
	struct origin origin;
	enum period period;
	day_t period_start; /* as in budget_rule; not saved */
	struct interval dates;
	enum budget_state state;
	bool demotes;
	uint64_t granted, spent, booked;
	uint64_t later; /* granted for the next period, or when it begins; may be AMOUNT_UNSET */

	struct budget_assoc *assocs;
	size_t assoc_count;
	struct spender *spenders; /* of an account's budget; who spent most comes first */
	size_t spender_count;
};

struct balances {
	struct balance *items; /* accounts' and then users', by name and TRES */
	size_t count;
	uint64_t policy_digest;
	time_t read_at;
	bool decays;     /* Slurm's counters do */
	bool lacks_jobs; /* slurmctld has counted jobs that it has yet to send to slurmdbd */
	struct arena arena;
};

/* The budgets that the view gives the site's associations, with nothing spent and no limits yet.
 * cluster has the TRES. The origins point into the policy, and each assoc into the site. */
struct balances *balances_list(const struct view *view, const struct site *site,
                               const struct site *cluster, time_t now);
void balances_destroy(struct balances *balances);

/* An account's or a user's balances, which stand together. balances may be NULL. */
struct balance *balances_of(const struct balances *balances, const char *account, const char *user,
                            size_t *count);
/* The same budget in another list, if it has the same period there. Else NULL. */
const struct balance *balances_find(const struct balances *balances, const struct balance *balance);

/* "physics,labs,root", in the arena. An account that the site lacks stands below root. */
char *account_path(const struct site *site, const char *account, struct arena *arena);

/* NULL if the budget, which may be NULL, is not enforced on that association. */
const struct budget_assoc *balance_assoc(const struct balance *balance,
                                         const struct site_assoc *assoc);
/* The budget that the association's GrpTRESMins in this TRES stands for, or NULL. */
const struct balance *balance_on(const struct balances *balances, const struct site_assoc *assoc,
                                 uint32_t tres_id);

/* Lends the balances, which may be NULL, to a site, and sets has_budget on its associations. */
void balances_mark(const struct balances *balances, struct site *site);

int64_t balance_left(const struct balance *balance); /* negative if it is overdrawn */
/* Whether GrpTRESMins enforces it just now, and else whether its jobs have a Priority of 0. */
bool balance_stops_jobs(const struct balance *balance);
bool balance_is_demoted(const struct balance *balance);

/* Why this slurm.conf cannot enforce the budget, with the cure. False if it can. */
bool balance_cannot_hold(const struct balance *balance, const struct site_config *config,
                         struct error *why);

/* Sets the limits of its associations. site is from slurmctld, with usage. spent and booked are
 * exact, where the balance has whole minutes. */
void balance_set_limits(struct balance *balance, const struct site *site, double spent,
                        double booked);

/* How far the limit that stands is from the one that it should have. A plan writes what has
 * drifted. One is started only for a limit that is due, so that it has many to write. */
enum drift { DRIFT_NONE, DRIFT_SOME, DRIFT_DUE };
enum drift balance_drift(const struct balances *balances, const struct balance *balance,
                         const struct budget_assoc *assoc, uint64_t standing);

enum { LONGEST_LOOK_INTERVAL_S = 60 };

#endif
