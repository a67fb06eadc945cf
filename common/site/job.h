/* A job as slurmctld has it, as plain data. Its strings and sets are interned in a site. */
#ifndef STEWARD_JOB_H
#define STEWARD_JOB_H

#include <time.h>

#include "common/site/site.h"

enum job_phase { JOB_PHASE_PENDING, JOB_PHASE_RUNNING, JOB_PHASE_ENDED };

struct job {
	uint32_t id, array_id, assoc_id; /* array_id is 0 outside an array */
	uint32_t task_count;             /* more than 1 for the waiting part of an array */
	uid_t uid;
	enum job_phase phase; /* a suspended or completing job counts as running */
	bool held, is_ending;
	bool exclusive, sets_core_spec;
	uint32_t priority;
	uint32_t time_limit;           /* minutes, or COUNT_UNSET */
	bool named_account, named_qos; /* at submission */
	const char *name, *account, *partitions, *qos, *reservation, *admin_comment;
	const char *reason; /* as squeue shows it */
	time_t submit_time, eligible_time;
	const struct tres_set *requested, *allocated; /* of one task */
};

struct jobs {
	struct job *items;
	size_t count;
};

/* Whether two waiting jobs have the same reason, and the same of all that a limit goes by, but for
 * their association. Both must be interned in one site. */
bool job_waits_alike(const struct job *a, const struct job *b);

/* Each job's association in site, or NULL, in an array that the caller frees. */
const struct site_assoc **jobs_find_assocs(const struct jobs *jobs, const struct site *site);

#endif
