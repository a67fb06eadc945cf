/* What a plan would do to jobs: which waiting ones it frees of their limit or strands, and which
 * running ones it ends. */
#ifndef STEWARD_PLAN_EFFECTS_H
#define STEWARD_PLAN_EFFECTS_H

#include "common/caps/exceptions.h"
#include "common/limits/job_limits.h"
#include "common/plan/plan.h"
#include "common/site/job.h"

struct affected_job {
	uint32_t id, tasks;
	bool is_array;
	struct holder owner; /* an association of plan.after */
	/* The limit that holds a released job now, or that a stranded job will never meet. */
	struct label limit_name;
	struct job_limit limit; /* of a stranded job; its holder and partition are not kept */
};

struct affected_jobs {
	struct affected_job *items;
	size_t count;
};

/* Whether the plan could strand a job. Cheap, so ask it before reading jobs. */
bool plan_tightens_limits(const struct plan *plan);

/* Released jobs are by priority, as far as the new values go. site is from slurmctld, with its
 * layout and usage. It is given the plan's values, and so must not outlive the plan. The caller
 * frees the items. */
void plan_find_affected(const struct plan *plan, const struct view *view, struct site *site,
                        const struct jobs *jobs, struct affected_jobs *released,
                        struct affected_jobs *stranded);

/* As job_limit_everywhere, but in the QOS that steward would put the job into. */
bool job_limit_once_placed(struct totals *totals, const struct queued_job *queued,
                           bool (*test)(const struct job_limit *), struct job_limit *found);

/* Gives the associations and QOS of a site from slurmctld the values that the plan would. The plan
 * must outlive the site's use. */
void site_take_plan(struct site *site, const struct plan *plan);

/* The QOS in which the job would run on that partition of such a site; NULL if it has none. */
const struct site_qos *qos_after_plan(struct totals *totals, const struct queued_job *queued,
                                      const struct site_partition *partition);

/* Without "safe" in AccountingStorageEnforce, Slurm ends a running job when a budget is spent, or
 * when the job has had its most TRES-minutes. This test is cheap, so make it before reading jobs.
 */
bool change_may_end_jobs(const struct change *change);

/* The ids of the running jobs that could not run to their time limit. live is from slurmctld, with
 * its layout, all users and their usage. The caller clears the list. */
struct names change_ends_jobs(const struct change *change, const struct site *live,
                              const struct jobs *jobs);

#endif
