/* A plan's changes as steps for commit(), and all that commit() decides without asking a daemon:
 * their order, which can share a call, whether one still applies, and what came of it. */
#ifndef STEWARD_STEPS_H
#define STEWARD_STEPS_H

#include "common/plan/change.h"
#include "common/state/store.h"

enum step_outcome {
	STEP_UNTRIED,
	STEP_DONE,
	STEP_OUTDATED, /* the database has changed since the plan, so nothing was written */
	STEP_REFUSED,
	STEP_HAS_JOBS, /* slurmdbd removes nothing that a job still uses */
};

/* The changes of one association or QOS that are made together. If the first adds a user's
 * association, that is added as its holder has it, and the others say which values are steward's.
 */
struct step {
	const struct change *changes;
	size_t count;
	struct error *why; /* unless NULL, gets the cause of a refusal, and is else emptied */
	enum step_outcome outcome;
};

struct steps {
	struct step *items;
	size_t count;
};

/* One for each run of changes to one holder. The caller frees the items. */
struct steps steps_of(const struct changes *changes);
/* For steps that only set values: a safe order, in which equal values are neighbours. */
void steps_sort(struct steps *steps);

bool step_is_for_user(const struct step *step);
bool step_adds_user(const struct step *step);
bool step_adds_account(const struct step *step);
bool step_sets(const struct step *step, enum field field);
bool steps_share_call(const struct step *a, const struct step *b);

/* Whether fresh, read from slurmdbd just now, is as the plan found it. Unless owned is NULL, each
 * value to be replaced must also be steward's by that record. */
bool step_is_as_planned(const struct step *step, const struct site *fresh,
                        const struct store *owned);

/* The record of ownership, before the write and after it. written is what was read back. A value
 * that did not arrive keeps its intent, for the next plan to settle. */
void step_intend(const struct step *step, struct store *owned);
void step_settle(const struct step *step, const struct site *written, struct store *owned);

bool change_was_stored(const struct change *change, const struct site *written);
/* Whether all of the step was. If not, why says what slurmdbd left out. */
bool step_was_stored(const struct step *step, const struct site *written, struct error *why);

/* Whether slurmdbd may have refused the step for the fault of another in its call. */
bool step_may_be_refused_for_another(const struct step *step);
/* Where to divide such steps for another try: near the middle, and between two users. It is count
 * if they are all one user's. */
size_t steps_half(struct step *const *steps, size_t count);

#endif
