/* The waiting jobs that a plan would free of their limit. */
#ifndef STEWARD_RELEASED_H
#define STEWARD_RELEASED_H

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

#endif
