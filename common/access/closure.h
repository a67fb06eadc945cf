/*
 * Gives associations their state (enum assoc_state). slurmctld shows only GrpSubmitJobs=0 for each
 * of these, and the records in the state folder tell them apart:
 *
 *   ada in cs101   her grant has lapsed                        ASSOC_LAPSED
 *   bob in cs101   his holds again, and the 0 is steward's     ASSOC_REOPENING
 *   cy in cs101    "steward remove" has recorded it            ASSOC_REMOVING
 *   di in cs101    no record: an admin or the policy set it    ASSOC_CLOSED
 */
#ifndef STEWARD_CLOSURE_H
#define STEWARD_CLOSURE_H

#include "common/policy/view.h"
#include "common/site/site.h"
#include "common/state/store.h"

#define CAUSE_OF_REMOVAL "an admin is removing it"

/* For one user's associations or, with NULL, for all. */
void closure_mark(struct site *site, const char *user, const struct view *view,
                  const struct store *owned);

#endif
