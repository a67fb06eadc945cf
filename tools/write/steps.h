/* A plan's changes as steps for commit(), and their calls to slurmdbd. */
#ifndef STEWARD_STEPS_H
#define STEWARD_STEPS_H

#include "tools/write/commit.h"

struct steps {
	struct step *items;
	size_t count;
};

/* One for each run of changes to one row. The caller frees the items. */
struct steps steps_of(const struct changes *changes);

/* Orders steps by what they write. */
int step_compare_values(const struct step *a, const struct step *b);
bool steps_share_call(const struct step *a, const struct step *b);
bool step_is_for_user(const struct step *step);
bool step_sets(const struct step *step, enum field field);
bool step_adds_user(const struct step *step);
bool step_adds_account(const struct step *step);

/* One call, for steps that can share it. What it gives is slurmdbd's word, and no proof. */
enum step_outcome steps_write(struct writer *writer, struct step *const *steps, size_t count,
                              struct error *err);

#endif
