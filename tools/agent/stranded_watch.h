/* Finds the pending jobs that can never start, as when a raised cap has ended, and says so in their
 * AdminComment. Slurm itself would leave them waiting in silence. Reading the queue is costly, so
 * it is done when the limits may have changed, while there are such jobs, and else rarely. */
#ifndef STEWARD_STRANDED_WATCH_H
#define STEWARD_STRANDED_WATCH_H

#include "tools/agent/scheduler.h"

bool find_stranded(struct task *task);
void finish_find_stranded(struct agent *agent, struct task *task);

#endif
