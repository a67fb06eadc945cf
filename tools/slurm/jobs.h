/* Jobs that have not ended, as slurmctld has them. */
#ifndef STEWARD_SLURM_JOBS_H
#define STEWARD_SLURM_JOBS_H

#include "common/base/error.h"
#include "common/site/job.h"

/* Strings and sets are interned in site, which must have its TRES. UID_UNKNOWN: everyone's. */
bool jobs_load(struct site *site, uid_t uid, struct jobs *jobs, struct error *err);
/* Everyone's, with those that have just ended. */
bool jobs_load_all(struct site *site, struct jobs *jobs, struct error *err);
/* Also a job that has just ended. id is as users type it: 12, 12_3 or 12+1. */
bool jobs_load_one(struct site *site, const char *id, struct jobs *jobs, struct error *err);
void jobs_clear(struct jobs *jobs);

/* NULL leaves a field as it is. Only the comment of a job that has started can change. */
struct job_change {
	const char *account, *qos, *admin_comment;
	const struct site_config *config; /* with a qos */
	bool begins_now;
};
bool job_update(const struct job *job, const struct job_change *change, struct error *err);

/* Cancels this one record of an array, or a scrontab job. A job that has ended is no failure. */
bool job_cancel(const struct job *job, struct error *err);

/* These two are for a federated job that another cluster has. The first has that cluster send it to
 * each sibling that lacks it, and the second adds to its AdminComment. */
bool job_send_to_siblings(uint32_t id, struct error *err);
bool job_add_note(uint32_t id, const char *note, struct error *err);

#endif
