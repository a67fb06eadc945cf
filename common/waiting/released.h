/* The waiting jobs that a plan would free of their limit. */
#ifndef STEWARD_RELEASED_H
#define STEWARD_RELEASED_H

#include "common/limits/job_limits.h"
#include "common/plan/plan.h"
#include "common/site/job.h"

struct released_job {
	uint32_t id, tasks;
	bool is_array;
	struct holder owner; /* a row of plan.after */
	struct label limit;  /* that holds it now */
};

struct released {
	struct released_job *items;
	size_t count;
};

/* By priority, as far as the new values go. site is from slurmctld, with its layout and usage. It
 * is given the plan's values, and so must not outlive the plan. The caller frees items. */
struct released released_by_plan(const struct plan *plan, const struct view *view,
                                 struct site *site, const struct jobs *jobs);

/* Gives the associations and QOS of a site from slurmctld the values that the plan would. The plan
 * must outlive the site's use. */
void site_take_plan(struct site *site, const struct plan *plan);

/* The QOS in which the job would run on that partition of such a site; NULL if it has none. */
const struct site_qos *qos_after_plan(struct totals *totals, const struct queued_job *queued,
                                      const struct site_partition *partition);

#endif
