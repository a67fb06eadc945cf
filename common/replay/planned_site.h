/* The cluster as it would be under a policy, once steward is set up, for the jobs of a history. */
#ifndef STEWARD_PLANNED_SITE_H
#define STEWARD_PLANNED_SITE_H

#include "common/plan/plan.h"
#include "common/replay/history.h"

/* Changes cluster, from slurmctld, into that site. database, from slurmdbd, gets what the jobs had
 * and is gone. The policy's values take the place of any that were set by hand, as under --adopt.
 * The caller destroys the plan, once it has no more use for cluster. */
struct plan *planned_site_make(struct site *cluster, struct site *database, const struct view *view,
                               const struct store *owned, const struct history *history);

/* The association in which such a job would run. After planned_site_make, there is one. */
const struct site_assoc *planned_site_assoc(const struct site *site, const struct job_class *class);

#endif
