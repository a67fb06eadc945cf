/* Who can pass their cap, by how much, why, and what cures it. */
#ifndef STEWARD_REACH_ADVICE_H
#define STEWARD_REACH_ADVICE_H

#include "common/caps/cap_qos.h"
#include "common/caps/reach.h"

/* The cause and the cure, as sentences that name no user, for a measure whose reach is above its
 * total. The caller frees it. */
char *reach_cause(struct totals *totals, struct user_totals *user, size_t measure);

/* The same for a copy in a pool that cannot be made. */
char *reach_lacking_copy(const struct cap_qos_set *set);

/* Under CapScope=association, passing the cluster's cap is meant. */
enum reach_scope { REACH_EVERYWHERE, REACH_IN_POOLS };
enum reach_scope reach_promised(const struct view *view);

/* One line for each cause, which names at most most_named of its users. */
void advise_reach(struct totals *totals, enum reach_scope scope, size_t most_named,
                  struct names *advice);

/* pool_advice.c, for advise_reach: values in pools that no cap QOS carries, and accounts whose
 * total there is counted in several. */
void advise_pool_copies(struct totals *totals, struct names *advice);

#endif
