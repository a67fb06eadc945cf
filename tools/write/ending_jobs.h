/* Asks slurmctld which of a plan's changes would end running jobs. */
#ifndef STEWARD_ENDING_JOBS_H
#define STEWARD_ENDING_JOBS_H

#include "common/plan/plan.h"

/* Adds a sentence for each, followed by cure. With drops, also takes them out of the plan; and so
 * all that might, if slurmctld cannot be asked. */
void ending_jobs_find(struct plan *plan, bool drops, const char *cure, struct names *found);

#endif
