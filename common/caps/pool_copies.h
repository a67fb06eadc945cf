/* The cap QOS of users whose value in a pool is not the pool's own. Slurm counts all that runs in a
 * job's QOS, on any partition, so each pool has copies of its own. They go before the pool's QOS,
 * and carry only what differs: for every other limit the pool's goes on counting. */
#ifndef STEWARD_POOL_COPIES_H
#define STEWARD_POOL_COPIES_H

#include "common/caps/cap_qos.h"

bool pool_copies_are_needed(const struct totals *totals, const struct user_totals *user);

/* Adds them to the user's copies for the whole cluster, on which they build. Fills in set->lacking.
 */
void pool_copies_add(struct totals *totals, const struct user_totals *user, struct cap_qos **copies,
                     size_t *count, struct cap_qos_set *set);

/* Whether a job that lists partitions in and outside a pool may keep this one outside, although it
 * is in the pool's copy: the copy is let in there, and cancels no limit that would hold. */
bool pool_copy_fits(struct totals *totals, struct user_totals *user, size_t row,
                    const struct site_qos *copy, size_t partition);

#endif
