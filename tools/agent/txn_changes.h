/* What a change in slurmdbd costs. One that touches only users' rows, as every enrollment does, has
 * those users read again and planned. Any other, and any doubt, has everything. */
#ifndef STEWARD_TXN_CHANGES_H
#define STEWARD_TXN_CHANGES_H

#include "tools/agent/task.h"

/* TASK_POLL_DATABASE, once it has its changes: fills in the groups and needs_plan, or makes the
 * changes broad. */
void txn_changes_follow(struct writer *writer, struct task *task);

#endif
