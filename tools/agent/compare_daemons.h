/* Compares slurmctld with slurmdbd on a connection of its own, since reading both takes seconds on
 * a large site, and first jobs must not wait for that. */
#ifndef STEWARD_COMPARE_DAEMONS_H
#define STEWARD_COMPARE_DAEMONS_H

#include "tools/agent/task.h"

void compare_daemons(struct task *task);

#endif
