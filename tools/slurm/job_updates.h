/* What dividing a cap needs of slurmctld's jobs, beside the list. */
#ifndef STEWARD_SLURM_JOB_UPDATES_H
#define STEWARD_SLURM_JOB_UPDATES_H

#include "tools/slurm/jobs.h"

/* Returns once each job that the scheduler was starting counts in its association's use. */
bool jobs_await_scheduler(struct error *err);

/* A raised limit does not make the scheduler run; an update that changes nothing does. */
bool jobs_wake_scheduler(uint32_t job_id, struct error *err);

/* Replaces a job's AdminComment and, with begin_now, its begin time. */
bool job_lift(const struct job *job, const char *admin_comment, bool begin_now, struct error *err);

#endif
