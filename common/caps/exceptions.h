/* The exception QOS that a user needs. Pool "shared" allows cpu=16, and ada's line gives her 32:
 *
 *   partition's QOS   steward-c1-shared                   MaxTRESPerUser=cpu=16
 *   her job's QOS     steward-c1.shared.user-ada.normal   MaxTRESPerUser=cpu=32 OverPartQOS
 *
 * The second is a copy of her own QOS, "normal". Slurm tests only the first QOS that has a limit,
 * but counts the job in both. The copy has only the values that differ, so for every other limit
 * the partition's QOS goes on holding her. Slurm counts all that runs in a job's QOS, on any
 * partition, so each pool has copies of its own.
 *
 * The planner and the snapshot both ask here, and so agree without a record between them. */
#ifndef STEWARD_EXCEPTIONS_H
#define STEWARD_EXCEPTIONS_H

#include "common/caps/totals.h"

/* For the jobs of one association, in one job QOS, in one pool or on the cluster's partitions. */
struct exception {
	size_t assoc; /* an index of the user's */
	const struct site_qos *original;
	const struct pool *pool; /* NULL for the partitions that have the cluster's values */
	bool *partitions;        /* by partition: jobs there go into the copy */

	struct site_qos qos;         /* the copy, as it is to be */
	struct setting *values;      /* by measure; without an origin where the copy adds nothing */
	const struct origin *origin; /* the nearest line behind a value */
	bool lowers;                 /* some value is tighter than the job would have without it */
	const char *obstacle; /* unless NULL, a clause that says why the copy cannot be made */
};

struct exceptions {
	struct exception *items;
	size_t count;
};

const struct exceptions *exceptions_of_user(struct totals *totals, struct user_totals *user);

/* These three are in exception_use.c. */

/* The QOS that jobs go into for this exception. NULL until the association lists it. */
const struct site_qos *exception_in_effect(const struct totals *totals,
                                           const struct user_totals *user,
                                           const struct exception *exception);

/* The QOS of a job that asks for original and names only this partition: a copy, or original. */
const struct site_qos *exception_qos_on(struct totals *totals, struct user_totals *user, size_t at,
                                        const struct site_qos *original, size_t partition);

/* Whether a job in the copy may list this partition too. A job has one QOS wherever it starts. So a
 * raise is for its own partitions only, or the job would use it up elsewhere; and a lower copy may
 * go wherever it cancels no other limit, or a longer list would be a way round it. */
bool exception_allows(struct totals *totals, struct user_totals *user,
                      const struct exception *exception, size_t partition);

/* Whether a count of jobs on a QOS would replace a lower one of the association, such as a block.
 * It does not where the same number stands in GrpJobs or GrpSubmitJobs. */
bool exception_cancels_count(const struct measure *measure, const struct site_assoc *assoc,
                             const struct site_qos *job_qos, uint64_t count);

#endif
