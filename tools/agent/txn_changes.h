/* Follows slurmdbd's transactions. After one that touches only users' rows, as an enrollment does,
 * those users are read again and planned. After any other, or in doubt, all rows are. */
#ifndef STEWARD_TXN_CHANGES_H
#define STEWARD_TXN_CHANGES_H

#include "tools/agent/task.h"

/* TASK_POLL_DATABASE, once it has its changes: fills in the groups and needs_plan, or makes the
 * changes broad. */
void txn_changes_follow(struct writer *writer, struct task *task);

#endif
