/* The values that the policy gives each user, beside the partitions and QOS that the user can use.
 * The rest of common/caps builds on this. Take this policy, and ada with the accounts a and b:
 *
 *   ClusterName=c1  UserCap=cpu=32
 *   PoolName=gpu    Partition=gpu UserCap=gres/gpu=4
 *   UserName=ada    Pool=gpu UserCap=gres/gpu=8
 *
 * It has two measures: cpu on the cluster, and gres/gpu in pool gpu. ada's totals are 32 and 8.
 * Slurm can count her in three places:
 *
 *   each association   GrpTRES=cpu=32                      enough if she had only one
 *   partition's QOS    steward-c1, or steward-c1-gpu       all her accounts and job QOS together
 *   exception QOS      steward-c1.gpu.user-ada.normal      her 8 in place of the pool's 4
 */
#ifndef STEWARD_TOTALS_H
#define STEWARD_TOTALS_H

#include "common/policy/inheritance.h"
#include "common/site/job.h"
#include "common/site/value.h"

/* One limit that the policy sets. On the cluster it is a limit for each user: a TRES, its booked
 * minutes, or a count of jobs. In a pool it may be any limit of a QOS. */
struct measure {
	const char *name;                   /* "cpu", "MaxJobs" */
	uint32_t tres_id;                   /* 0 for a job count */
	enum field on_assoc, per_user, grp; /* per_user is the QOS's field, and the policy's key */
	bool no_qos_counts;                 /* this release of Slurm has no such field on a QOS */
	const struct pool *pool;            /* NULL: the whole cluster */
};

/* Each gives AMOUNT_UNSET for no limit, also for a NULL QOS. */
uint64_t measure_on_assoc(const struct measure *measure, const struct site_assoc *assoc);
uint64_t measure_per_user(const struct measure *measure, const struct site_qos *qos);
struct setting measure_in_policy(const struct measure *measure, const struct user_limits *limits);

/* Whether Slurm tests it on a partition's QOS. */
bool measure_fits_partition_qos(const struct measure *measure);
/* What a job adds to the count while it runs. */
uint64_t measure_of_job(const struct measure *measure, const struct job *job);

struct totals {
	const struct view *view;
	const struct site *cluster, *site;
	struct limits *limits;
	struct measure *measures;
	size_t measure_count, all_count; /* the cluster's, which come first; with the pools' */

	bool has_hook;   /* without the hook, no job is put in an exception QOS */
	bool is_planned; /* the caller sets this to count on exception QOS that are yet to be made
	                  */
	bool has_cluster_qos;   /* see totals_need_cluster_qos */
	bool names_cluster_qos; /* some partition names steward-CLUSTER */
	bool pools_take_totals; /* the pools' QOS carry the cluster's values too */

	const struct site_qos **partition_qos; /* by partition; NULL for none */
	const struct pool *
		*partition_pools; /* likewise, if slurm.conf names the pool's QOS there */
	struct map users, accounts, qos;
	struct site *scratch; /* interns the values of exception QOS */
	struct arena arena;
};

/* Users whose associations are alike share one, so the names and ids in assocs are of any of them.
 */
struct user_totals {
	const struct site_assoc *assocs;
	size_t count;
	const struct setting **values;   /* by association, then by measure */
	const bool **admitted;           /* by association, then by partition */
	const struct site_qos **job_qos; /* that some association holds; no copy and no pause */
	size_t job_qos_count;

	const struct exceptions *exceptions; /* made at first use */
	const struct reach *reach;           /* likewise */
};

/* Whether steward keeps steward-CLUSTER: under CapQOS=yes, and by default where there are totals.
 */
bool totals_need_cluster_qos(const struct view *view);

/* cluster is from slurmctld, for its layout. site has the values in force; the two may be the same.
 * All must outlive the result. */
struct totals *totals_create(const struct view *view, const struct site *cluster,
                             const struct site *site, bool has_hook);
void totals_destroy(struct totals *totals);

/* Whether the hook puts jobs in exception QOS now; and whether it would under Mode=enforce. */
bool totals_hook_acts(const struct view *view, const struct site *cluster);
bool totals_hook_is_loaded(const struct site *cluster);

/* Whether a user's own value on the cluster can go into an exception QOS. */
bool totals_have_exceptions(const struct totals *totals);

/* assocs are all of one user's. The result lives as long as totals does. */
struct user_totals *totals_of_user(struct totals *totals, const struct site_assoc *assocs,
                                   size_t count);
/* The same from one association of totals->site. Sets *at to its index among the user's. */
struct user_totals *totals_of_assoc(struct totals *totals, const struct site_assoc *assoc,
                                    size_t *at);

/* The user's total: the largest value among their associations that have one. */
struct setting totals_largest(const struct user_totals *user, size_t measure);
/* The value that a QOS should have for the jobs of association number at. A QOS has one count for
 * each user, so that is the user's total. Only 0 and "unlimited" stay the association's own. */
struct setting totals_in_qos(const struct user_totals *user, size_t at, size_t measure);

const struct site_qos *totals_find_qos(const struct totals *totals, const char *name);
/* The pool's QOS or, for NULL, the cluster's. NULL if it does not exist yet. */
const struct site_qos *totals_pool_qos(const struct totals *totals, const struct pool *pool);

bool totals_assoc_holds(const struct totals *totals, const struct site_assoc *assoc,
                        const struct site_qos *qos);
/* at is an index of user->assocs. A NULL qos stands for any. */
bool totals_can_run(const struct totals *totals, const struct user_totals *user, size_t at,
                    const struct site_qos *qos, size_t partition);
bool totals_can_run_in_pool(const struct totals *totals, const struct user_totals *user, size_t at,
                            const struct pool *pool);

#endif
