/* When an exception QOS that lowers a count may get OverPartQOS.
 *
 * The pool allows 16 CPUs, dave runs 16, and a new line gives him 8. His running jobs cannot change
 * their QOS, so the copy counts none of them. With the flag he could start 8 more, and have 24.
 * Without it the pool's 16 holds. So the copy gets the flag once his older jobs are down to 8. */
#ifndef STEWARD_LOWERING_H
#define STEWARD_LOWERING_H

#include "common/caps/exceptions.h"

/* Whether jobs outside the copy could matter: it has a count below that of the partitions' QOS. */
bool lowering_may_wait(const struct totals *totals, const struct exception *exception);

/* Adds the name of each copy that has to wait to a map. jobs are all of the cluster's. */
void lowering_find_waiting(struct totals *totals, const struct jobs *jobs, struct map *waiting);

#endif
