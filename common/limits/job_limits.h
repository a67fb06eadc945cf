/* The limits that Slurm tests before it starts a job, and which of them the job fails. */
#ifndef STEWARD_JOB_LIMITS_H
#define STEWARD_JOB_LIMITS_H

#include "common/limits/holders.h"
#include "common/limits/reasons.h"
#include "common/site/job.h"
#include "common/site/usage.h"

struct job_limit {
	enum field field;
	const struct tres_kind *tres; /* NULL for a limit on jobs or time */
	struct usage_key counter;     /* has the holder */
	const struct site_partition *partition;

	uint64_t stored, value; /* value is after a QOS's LimitFactor */
	uint64_t need;          /* the least that the job adds; AMOUNT_UNSET for time without end */
	uint64_t in_use;        /* as "scontrol show assoc_mgr" has it */
	uint64_t booked;        /* under "safe", what running jobs may still spend of a budget */
	bool replaces_assoc;    /* Slurm tests this QOS's limit in place of the association's */
};

struct job_limits {
	struct job_limit *items;
	size_t count;
};

/* A job with its association. site is from slurmctld, with its layout and usage. */
struct queued_job {
	const struct site *site;
	const struct job *job;
	const struct site_assoc *assoc;
};

/* partition and qos may be NULL. */
struct job_holders job_holders_of(const struct queued_job *queued,
                                  const struct site_partition *partition,
                                  const struct site_qos *qos);

/* For one of the job's partitions and one of its QOS, which may be NULL. The caller frees items. */
struct job_limits job_limits_list(const struct queued_job *queued,
                                  const struct site_partition *partition,
                                  const struct site_qos *qos);

/* What another job, in this QOS, would need of a limit that holds it too. */
uint64_t job_limit_need(const struct job_limit *limit, const struct queued_job *queued,
                        const struct site_qos *qos);

/* One holder's limit, whether or not it is set and Slurm tests it: see limit_tested. */
struct job_limit job_limit_of(const struct queued_job *queued,
                              const struct site_partition *partition, const struct site_qos *qos,
                              struct holder holder, enum field field, uint32_t tres_id);

uint64_t job_limit_room(const struct job_limit *limit);
bool job_limit_is_exceeded(const struct job_limit *limit);
/* Even with nothing else running. */
bool job_limit_is_never_met(const struct job_limit *limit);
/* The same, by the job's size or time. A number of jobs that is never met is 0, which is an admin's
 * block and says nothing about the job. */
bool job_limit_strands(const struct job_limit *limit);
/* Whether a running job, such as another user's, takes up some of it. */
bool job_limit_counts(const struct job_limit *limit, const struct site *site,
                      const struct job *other);

/* The limit behind the job's pending reason. The job exceeds it, unless the reason is out of date
 * or Slurm would allocate more than can be foreseen: then it is the one with the least room. */
bool job_limit_applied(const struct queued_job *queued, struct job_limit *found);

/* The first limit that passes the test, if there is one for each partition and QOS that the job
 * lists. */
bool job_limit_everywhere(const struct queued_job *queued, bool (*test)(const struct job_limit *),
                          struct job_limit *found);

/* A limit that is sure to stop the job when Slurm tries it, whatever its reason is now. */
bool job_limit_foreseen(const struct queued_job *queued, struct job_limit *found);

/* The applied limit or, for a job without a reason, the foreseen one: Slurm's schedulers clear a
 * limit's reason in passing, and may give it again only a minute later. */
bool job_limit_holding(const struct queued_job *queued, struct job_limit *found);
/* False if the job alone shows that job_limit_holding would find none. */
bool job_may_wait_for_limit(const struct job *job);

#endif
