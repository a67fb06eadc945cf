/* Changes that would make Slurm end a running job. Without "safe" in AccountingStorageEnforce it
 * ends one when a budget is spent, or when the job has had its most TRES-minutes. */
#ifndef STEWARD_ENDINGS_H
#define STEWARD_ENDINGS_H

#include "common/plan/plan.h"
#include "common/site/job.h"

/* Cheap, so ask it before reading jobs. */
bool change_may_end_jobs(const struct change *change);

/* The ids of the running jobs that could not run to their time limit. live is from slurmctld, with
 * its layout, all users and their usage. The caller clears the list. */
struct names change_ends_jobs(const struct change *change, const struct site *live,
                              const struct jobs *jobs);

#endif
