/* The limits of an association that is about to be added, so that it never exists without them. */
#ifndef STEWARD_NEW_ASSOC_H
#define STEWARD_NEW_ASSOC_H

#include "common/plan/limits.h"
#include "common/state/store.h"

/* Puts the policy's values on a user's row, where it has none, and notes them in owned as
 * steward's. Under the writer's lock, and only for a row that slurmdbd lacks: call this, then
 * store_commit, then add the row. Nothing need be undone if adding fails, or done if it works:
 * the next plan prunes or settles the notes.
 *
 * site is from slurmdbd; texts and sets are interned in it. parent is as for limits_for. */
void new_assoc_fill(struct store *owned, const struct view *view, struct limits *limits,
                    struct site *site, struct site_assoc *assoc, const char *parent);

/* With the row as it was read back. Spares the agent a plan of the whole database. */
void new_assoc_settle(struct store *owned, const struct site_assoc *filled,
                      const struct site_assoc *stored);

#endif
