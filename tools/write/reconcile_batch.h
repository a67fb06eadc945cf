/* The parts of reconcile: writing one batch, waiting for slurmctld, and the audit log. */
#ifndef STEWARD_RECONCILE_BATCH_H
#define STEWARD_RECONCILE_BATCH_H

#include "tools/write/reconcile.h"

/* The most in one call to slurmdbd. A longer batch goes over a pair of connections. */
enum { CALL_ROWS = 200 };

/* The changes of one row that go to slurmdbd in one call. */
struct step {
	const struct change *changes;
	size_t count;
};

/* Orders steps by what they write. Those that compare equal can share a call. */
int step_compare_values(const struct step *a, const struct step *b);
bool step_is_for_user(const struct step *step);

/* Whether these sorted steps may go over a pair of connections. */
bool steps_can_pair(const struct step *steps, size_t count);

/* What batches add to. */
struct batch_tally {
	size_t written, outdated, refused; /* changes */
	struct error refusal;              /* the first */
	struct error audit_failure;        /* empty if there was none */
	int64_t waited_ms;                 /* for slurmctld, in the last batch */
};

/* One call of reconcile. */
struct run {
	struct writer *writer;
	const struct reconcile_options *options;
	struct reconcile_result *result;
	struct batch_tally tally; /* of this round */
	size_t batch_rows;
};

/* Reports progress through a plan of this many changes. False if the caller wants to stop. */
bool run_may_go_on(struct run *run, size_t change_count);
/* Writes either the plan's structural changes or its others, in paced batches. */
bool run_write_changes(struct run *run, const struct plan *plan, bool structural,
                       struct error *err);
/* Waits until slurmctld has the values on every row, and helps where they got lost: if an inherited
 * one has changed, or the options ask for it. */
bool run_spread(struct run *run, struct error *err);
/* The same, though steward has changed nothing. */
bool run_compare(struct run *run, struct error *err);

/* The steps are all for users, or none is. Takes the lock for as long as it works. A change that
 * slurmdbd refuses is only counted; false means that a daemon or the state folder failed. */
bool batch_write(struct writer *writer, const struct plan *plan, const struct step *steps,
                 size_t count, bool adopt, struct batch_tally *tally, struct error *err);

bool batch_write_locked(struct writer *writer, const struct plan *plan, const struct step *steps,
                        size_t count, bool adopt, struct batch_tally *tally, struct error *err);

/* The same row in another site. Both members are NULL if it is not there. */
struct holder holder_find(const struct site *site, struct holder holder);

/* Waits until slurmctld has the changes, but for those that are left to run_spread. meanwhile,
 * unless NULL, is called between looks. */
bool changes_confirm(const struct changes *changes, void (*meanwhile)(void), struct error *err);
/* Whether the change can alter what some row inherits. */
bool change_spreads(const struct change *change);

/* Under Mode=shadow, as what would have been done. */
bool changes_audit(const struct writer *writer, const struct plan *plan,
                   const struct changes *changes, struct error *err);
/* Logs the plan's changes but for those that the last plan had too. */
bool changes_audit_shadow(struct writer *writer, const struct plan *plan, struct error *err);

#endif
