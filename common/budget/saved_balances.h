/* The balances of the agent's last look, in the state folder. The planner, the hook's snapshot and
 * every report go by them, so all give the same figures and none asks slurmdbd. */
#ifndef STEWARD_SAVED_BALANCES_H
#define STEWARD_SAVED_BALANCES_H

#include "common/budget/balances.h"

/* Writes nothing if the file says the same. *has_changed tells whether a figure did. */
bool balances_save(const struct balances *balances, const char *state_folder, bool *has_changed,
                   struct error *err);

/* NULL if there are none, or the file cannot be used: the next look makes it anew. */
struct balances *balances_load(const char *state_folder);

/* Whether the agent keeps balances for this view, and the saved ones if so. */
bool view_keeps_budgets(const struct view *view);
struct balances *balances_in_force(const struct view *view, const char *state_folder);

void balances_remove(const char *state_folder);

#endif
