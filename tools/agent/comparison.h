/* Compares slurmctld with slurmdbd on a thread and a connection of its own, since reading both
 * takes seconds on a large site, and first jobs must not wait for that. For the clerk. */
#ifndef STEWARD_AGENT_COMPARISON_H
#define STEWARD_AGENT_COMPARISON_H

#include "common/plan/stale.h"

/* Something may have come between the two: compare soon. */
void comparison_hasten(void);

/* Starts one if it is due. True when one has ended, with its outcome in *found. */
bool comparison_step(const char *cluster, struct stale *found);

#endif
