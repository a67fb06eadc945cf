/* Tells slurmctld's rows what only the state folder knows of them: see struct assoc_access. */
#ifndef STEWARD_CLOSURE_H
#define STEWARD_CLOSURE_H

#include "common/policy/view.h"
#include "common/site/site.h"
#include "common/state/store.h"

#define CAUSE_OF_REMOVAL "an admin is removing it"

/* For one user's rows or, with NULL, for all. */
void closure_mark(struct site *site, const char *user, const struct view *view,
                  const struct store *owned);

/* The same for all, by the record in this folder. One that cannot be read marks nothing. */
void closure_mark_from(struct site *site, const struct view *view, const char *state_folder);

#endif
