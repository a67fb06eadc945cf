/* Who can pass their cap, by how much, and why. It is a problem only where a cure exists that keeps
 * the site's rules. The rest is how Slurm counts, and is a note. */
#ifndef STEWARD_REACH_ADVICE_H
#define STEWARD_REACH_ADVICE_H

#include "common/caps/reach.h"

/* Why the reach of this measure is above the total, as sentences that name no user. The caller
 * frees them. */
char *reach_cause(struct totals *totals, struct user_totals *user, size_t measure);

/* One line for each cause, which names at most most_named of its users. Once every problem's cure
 * has been followed, none is left. notes may be NULL. */
void advise_reach(struct totals *totals, size_t most_named, struct names *problems,
                  struct names *notes);

#endif
