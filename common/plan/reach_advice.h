/* Who can pass their cap, by how much, why, and what cures it. */
#ifndef STEWARD_REACH_ADVICE_H
#define STEWARD_REACH_ADVICE_H

#include "common/plan/reach.h"

/* The cause and the cure, as sentences that name no user, for a measure whose reach is above its
 * total. The caller frees it. */
char *reach_cause(struct totals *totals, struct user_totals *user, size_t measure);

/* One line for each cause, which names at most most_named of its users. */
void advise_reach(struct totals *totals, size_t most_named, struct names *advice);

#endif
