/* Who was above the limits of a policy. Each limit is counted as Slurm would count it: on an
 * association, or in a QOS for each user or account. The jobs are taken as they ran: none is put
 * off or left out because a limit would have held it. */
#ifndef STEWARD_ABOVE_H
#define STEWARD_ABOVE_H

#include "common/limits/job_limits.h"
#include "common/policy/view.h"
#include "common/replay/history.h"

/* One of Slurm's counters, against the value that it would have. */
struct replayed_counter {
	const struct limit_rule *rule;
	struct job_limit limit;
	const char *user, *account; /* whose jobs it counts; each NULL for anyone's */

	uint64_t peak; /* of a limit on each job, the job that was furthest past it */
	uint64_t seconds_above;
	double cpu_seconds_above;
	/* By the ids that sbatch printed, rising: jobs that could never start under the limit, or
	 * that were submitted while a limit on queued jobs was full. */
	uint32_t *refused;
	size_t refused_count;

	/* For above.c and counting.c. */
	struct counter counter;
	double booked_rate, booked_until;
	const struct replayed_counter *covered_by;
	bool is_used;
};

/* One limit on one line of the policy. */
struct replayed_limit {
	const struct limit_rule *rule;
	const char *key;                 /* as the line spells it: "UserCap" */
	const char *caveat;              /* NULL, or why the history cannot tell all about it */
	bool holds_a_job;                /* of the history */
	struct replayed_counter **above; /* those that were passed, most CPU time above first */
	size_t above_count;
	double cpu_seconds_above;
};

/* In the order of the policy's lines. */
struct replayed_limits {
	struct replayed_limit *items;
	size_t count;
	struct map counters;
};

/* site is from planned_site_make. The result must not outlive it, the history or the view. */
struct replayed_limits limits_replay(const struct history *history, const struct view *view,
                                     const struct site *site);
void replayed_limits_clear(struct replayed_limits *limits);

#endif
