/* Every limit that can keep a job pending, with the reason that Slurm gives for it. */
#ifndef STEWARD_LIMIT_KIND_H
#define STEWARD_LIMIT_KIND_H

#include "common/site/site.h"

/* Where a limit stands, and whose jobs it counts. */
enum limit_scope {
	SCOPE_OWN_ASSOC, /* only the job's own association is tested */
	SCOPE_ANY_ASSOC, /* that, and each account above it */
	SCOPE_QOS,
	SCOPE_QOS_ACCOUNT,
	SCOPE_QOS_USER,
};

/* What is compared with it. Those from COUNTS_JOB_TIME on concern the one job. */
enum limit_counts {
	COUNTS_RUNNING_JOBS,
	COUNTS_SUBMITTED_JOBS,
	COUNTS_TRES,
	COUNTS_BOOKED_MINUTES,
	COUNTS_SPENT_MINUTES,
	COUNTS_SPENT_WALL,
	COUNTS_JOB_TIME,
	COUNTS_JOB_MINUTES,
	COUNTS_JOB_TRES,
	COUNTS_JOB_TRES_PER_NODE,
	COUNTS_JOB_LEAST_TRES,
};

struct limit_kind {
	const char *reason; /* %t stands for a word such as Cpu or GRES; "Limit" may follow */
	enum field field;
	enum limit_scope scope;
	enum limit_counts counts;
};

/* A QOS's come before an association's, as Slurm tests them. A NULL reason ends the table. */
extern const struct limit_kind limit_kinds[];

/* NULL if the reason, as squeue shows it, is not about a limit. */
const struct limit_kind *limit_kind_of_reason(const char *reason);
/* Whether Slurm would give this reason for that TRES, which is NULL for a limit on none. */
bool limit_kind_gives(const struct limit_kind *kind, const struct tres_kind *tres,
                      const char *reason);

#endif
