/* A user's reach: the most that Slurm would let them use of something that has a total. It may come
 * out too high, never too low.
 *
 * The pool allows 16 CPUs, and erin has a raise to 32. Her jobs that also list a partition outside
 * the pool stay in her own QOS, and can take the pool's 16. Her exception QOS counts none of those,
 * and lets 32 more start. So her reach is 48. */
#ifndef STEWARD_REACH_H
#define STEWARD_REACH_H

#include "common/caps/exceptions.h"
#include "common/limits/holders.h"

/* One way to run a job: under an association, on a partition, in a QOS. */
struct route {
	size_t assoc, partition;
	struct job_holders job;
	struct tested_limit per_user; /* of whichever QOS counts the user */
	struct tested_limit own;      /* of the association, or of a QOS that replaces that */
	const struct site_qos
		*override; /* the QOS that replaces or scales the association's limit */
	enum field override_field;
};

struct routes {
	struct route *items;
	size_t count;
};

struct reach {
	struct setting total; /* unset where the user has none */
	uint64_t amount;      /* AMOUNT_UNSET: no end */
};

/* For the associations that count towards the total. The caller frees the items. */
struct routes reach_routes(struct totals *totals, struct user_totals *user, size_t measure);

/* By measure, for new jobs on an idle cluster. */
const struct reach *reach_of_user(struct totals *totals, struct user_totals *user);

/* The same with the jobs that the user has now, which keep their QOS whatever has changed since.
 * assocs are this very user's. */
uint64_t reach_with_jobs(struct totals *totals, const struct site_assoc *assocs, size_t count,
                         size_t measure, const struct jobs *jobs);

#endif
