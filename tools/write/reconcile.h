/* Makes the database agree with the policy. */
#ifndef STEWARD_RECONCILE_H
#define STEWARD_RECONCILE_H

#include "common/plan/plan.h"
#include "tools/write/repair.h"
#include "tools/write/writer.h"

struct reconcile_options {
	struct plan_options plan;
	/* Values whose owner is unsure (restore.h) are steward's, or were set by hand. */
	bool reclaim, disclaim;
	/* Unless NULL, what reconcile_preview gave a moment ago. It may save a read of all
	 * associations. */
	const struct plan *preview;
	bool compares;  /* slurmctld with slurmdbd afterwards, even if nothing was written */
	bool reads_all; /* coordinators too, which are slow to read, though no line names any */
};

/* Whether every value set by hand is taken over: --adopt, with nothing that narrows it. */
bool reconcile_adopts_all(const struct reconcile_options *options);

struct reconcile_result {
	size_t changed;              /* values written; under Mode=shadow, those that would be */
	struct repair_result repair; /* repair.stopped: the writing or the repair gave way */
	struct names problems;       /* for status, each with its cure. */
	struct names reach;          /* likewise: who can exceed their cap, under CapScope=user */
};

void reconcile_result_clear(struct reconcile_result *result);

/* Plans, writes in batches, reads back, and waits until slurmctld has the values. Under
 * Mode=shadow it only plans, and under Mode=off it does nothing. */
bool reconcile(struct writer *writer, const struct reconcile_options *options,
               struct reconcile_result *result, struct error *err);

/* The plan alone, in any mode. Writes nothing. NULL on failure. */
struct plan *reconcile_preview(struct writer *writer, const struct reconcile_options *options,
                               struct error *err);
/* The same from what is at hand, with no daemon. */
struct plan *reconcile_plan(struct plan_input input, const struct reconcile_options *options);

/* How many of steward's limits the view would remove, and how many associations it could close.
 * Needs no slurmdbd and no lock: site is from slurmctld, with all users. */
size_t reconcile_count_removals(const struct view *view, const struct site *site,
                                const char *state_folder, size_t *closings);

#endif
