/* What jobs have cost. slurmdbd's jobs are the source; the state folder keeps what was read, so
 * that a purge, a restore or a new UsageFactor does not change the past.
 *
 *   ledger/FROM-UNTIL   the sums of a closed day, by cluster, account and user. A day is cut in two
 *                       where a budget's dates have a time. Days without jobs share one.
 *   ledger-open         a store with each run of the days since, whose records may still change
 *
 * A reading is ledger_begin, then ledger_add for the runs, newest first, with ledger_advance now
 * and then, and ledger_finish. One that is given up loses nothing. */
#ifndef STEWARD_LEDGER_H
#define STEWARD_LEDGER_H

#include "common/budget/balances.h"
#include "common/site/job_run.h"

struct ledger *ledger_create(const char *state_folder);
void ledger_destroy(struct ledger *ledger);

struct reading {
	time_t now;
	time_t open_from; /* a midnight: the days before it are closed */
	time_t since; /* at the latest. Moved back for the days that the budgets need and lack. */
	bool fills_days; /* set if there are such days */
};

/* The runs that are wanted have not ended, or ended at or after reading->since. */
bool ledger_begin(struct ledger *ledger, const struct balances *budgets, struct reading *reading,
                  struct error *err);
/* accounts is as account_path gives it. A run keeps the factor with which it was first added. */
void ledger_add(struct ledger *ledger, const struct job_run *run, const char *accounts,
                double usage_factor);
/* All runs that ended at or after the position have been added. Stores the days that are whole. */
bool ledger_advance(struct ledger *ledger, time_t position, struct error *err);
/* Only the agent saves the open days. */
bool ledger_finish(struct ledger *ledger, bool saves, struct error *err);

/* A run, or the runs of a closed day. It costs amount times weight for each second of its time. */
struct charge {
	const char *payer; /* "cluster\taccounts\tuser" */
	const char *tres;  /* see charge_amount */
	struct interval time;
	double weight;

	uint32_t assoc_id; /* of a run */
	double factor;     /* of one that is running; else 0 */
	double seconds_to_go;
};

double charge_amount(const struct charge *charge, uint32_t tres_id);
/* In TRES-seconds. */
double charge_within(const struct charge *charge, uint32_t tres_id, struct interval dates);

/* After a reading. The charge lives only during the call. A closed day that cannot be read is
 * removed, so that the next reading makes it anew. */
typedef void charge_visitor(const struct charge *charge, void *context);
void ledger_visit_open(const struct ledger *ledger, charge_visitor *visit, void *context);
bool ledger_visit_closed(const struct ledger *ledger, charge_visitor *visit, void *context,
                         struct error *err);
/* Changes when ledger_visit_closed would give something else. */
uint64_t ledger_closed_digest(const struct ledger *ledger);

#endif
