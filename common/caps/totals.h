/* What counts towards a user's totals: each association's value of each thing that the policy
 * caps, and the partitions and QOS that it can use. cap_qos.h and reach.h build on this. */
#ifndef STEWARD_TOTALS_H
#define STEWARD_TOTALS_H

#include "common/policy/inheritance.h"
#include "common/site/value.h"

/* One thing that has a total: a TRES, its booked minutes, or a count of jobs. In a pool, any limit
 * that a cap QOS may have to carry. */
struct measure {
	const char *name;                   /* "cpu", "MaxJobs" */
	uint32_t tres_id;                   /* 0 for a job count */
	enum field on_assoc, per_user, grp; /* per_user is the QOS's field, and the policy's key */
	bool no_qos_counts;                 /* on this release */
	const struct pool *pool;            /* NULL: the whole cluster */
};

/* Running or submitted jobs, which a QOS counts in place of the association. */
bool measure_is_job_count(const struct measure *measure);

/* Each gives AMOUNT_UNSET for no limit, also for a NULL QOS. */
uint64_t measure_on_assoc(const struct measure *measure, const struct site_assoc *assoc);
uint64_t measure_per_user(const struct measure *measure, const struct site_qos *qos);
uint64_t measure_grp(const struct measure *measure, struct holder holder);
struct limit measure_in_policy(const struct measure *measure, const struct user_limits *limits);

struct total {
	uint64_t amount; /* AMOUNT_UNSET: outside the total */
	const struct origin *origin;
	bool by_hand; /* the value in force is not that of the line */
};

struct totals {
	const struct view *view;
	const struct site *cluster, *site;
	struct limits *limits;
	bool uses_cap_qos;
	struct measure *measures;
	size_t measure_count, all_count; /* the cluster's, which come first; with the pools' */
	bool has_hook;

	const struct site_qos **partition_qos; /* by partition; NULL for none */
	const struct pool **partition_pools;   /* see totals_pool_at */
	struct map users, accounts, qos;
	struct arena arena;
};

/* Users whose associations are alike share one, so only the values of its rows mean anything. */
struct user_totals {
	const struct site_assoc *rows;
	size_t count;
	const struct total **values;     /* by row, then by measure */
	const bool **admitted;           /* by row, then by partition: may its account run there? */
	const struct site_qos **job_qos; /* those that some row holds */
	size_t job_qos_count;

	const struct cap_qos_set *cap_qos; /* cap_qos.c's and reach.c's, made at first use */
	const struct reach *reach;
};

/* cluster is from slurmctld, for its layout. site has the values in force; the two may be the same.
 * Cap QOS need the hook, so has_hook says whether to count on it. All must outlive the result. */
struct totals *totals_create(const struct view *view, const struct site *cluster,
                             const struct site *site, bool has_hook);
void totals_destroy(struct totals *totals);

/* Whether the hook puts jobs in cap QOS now; and whether it would under Mode=enforce. */
bool totals_hook_acts(const struct view *view, const struct site *cluster);
bool totals_hook_is_loaded(const struct site *cluster);

/* rows are all of one user's. The result lives as long as totals does. */
struct user_totals *totals_of_user(struct totals *totals, const struct site_assoc *rows,
                                   size_t count);

/* The largest value among the rows that are marked in members, or among all for NULL. */
struct total totals_largest(const struct user_totals *user, const bool *members, size_t measure);
bool totals_has_row_outside(const struct user_totals *user, size_t measure);

const struct site_qos *totals_find_qos(const struct totals *totals, const char *name);
/* The pool's QOS, or NULL if that does not exist yet. */
const struct site_qos *totals_pool_qos(const struct totals *totals, const struct pool *pool);

/* The pool that a partition is in, if slurm.conf names the pool's QOS there. */
const struct pool *totals_pool_at(const struct totals *totals, size_t partition);
bool totals_row_is_in_pool(const struct totals *totals, const struct user_totals *user, size_t row,
                           const struct pool *pool);
bool totals_row_holds(const struct totals *totals, const struct site_assoc *row,
                      const struct site_qos *qos);
bool totals_row_can_use(const struct totals *totals, const struct user_totals *user, size_t row,
                        size_t partition);

#endif
