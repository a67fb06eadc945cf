/* Inheritance: the limits that a policy gives one association, in Slurm's units. */
#ifndef STEWARD_INHERITANCE_H
#define STEWARD_INHERITANCE_H

#include "common/policy/pools.h"
#include "common/policy/units.h"

/* Each has the field whose entry in fields.def has the key: MaxTRESPerUser for a UserCap. A number
 * of shares may be SHARES_PARENT. */
struct user_limits {
	const struct setting *caps; /* by field and TRES */
	size_t cap_count;
};

struct limits;

/* cluster is from slurmctld, and gives the tracked TRES and the nodes. tree gives the accounts'
 * parents, where the policy names none; it may be the same site. All three must outlive the
 * result, which one thread at a time may use. */
struct limits *limits_create(const struct view *view, const struct site *cluster,
                             const struct site *tree);
void limits_destroy(struct limits *limits);

/* Lives as long as limits does. All users of an account who have no line of their own get the
 * same pointer. The account need not exist yet: then parent, unless NULL, says where it will.
 * A NULL user stands for any who has no line. */
const struct user_limits *limits_for(struct limits *limits, const char *user, const char *account,
                                     const char *parent);

/* The pools, and the same inheritance within one of them, which starts at the pool's own lines. */
const struct pools *limits_pools(const struct limits *limits);
struct limits *limits_of_pool(const struct limits *limits, const struct pool *pool);

/* What the pool's QOS carries for a field. It has no origin if no line of the pool speaks of it. */
struct setting limits_on_pool_qos(const struct limits *limits, const struct pool *pool,
                                  enum field field, uint32_t tres_id);

/* The total on an account's own association: that of its own lines, or else the AccountCap above
 * it. */
struct setting limits_on_account(struct limits *limits, const struct site_assoc *account,
                                 enum field field, uint32_t tres_id);

/* What the cluster's lines give, or a pool's, before any account's. */
const struct user_limits *limits_of_cluster(const struct limits *limits);

/* Without an origin if no line speaks of it. */
struct setting limits_get(const struct user_limits *limits, enum field field, uint32_t tres_id);

/* Rules that cannot hold on this cluster, each as "FILE:LINE: cause and cure": a TRES that is not
 * tracked, core= on unlike nodes. */
const struct names *limits_problems(const struct limits *limits);
/* Those of the problems that leave a value in doubt, and whether this is such a value's origin. */
const struct names *limits_errors(const struct limits *limits);

bool limits_is_in_doubt(const struct limits *limits, const struct origin *origin);

/* Whether some line names a TRES that the cluster does not track. */
bool limits_lack_tres(const struct limits *limits);

#endif
