/* The thread that talks to slurmdbd: it enrolls, keeps limits as the policy says, and notices what
 * others change. */
#ifndef STEWARD_DBD_WORKER_H
#define STEWARD_DBD_WORKER_H

#include "tools/agent/task.h"

bool dbd_worker_start(const struct local_config *config, const struct channel *inbox);

bool poll_database(struct task *task);
bool enroll_users(struct task *task);
bool apply_policy(struct task *task);
bool clean_up_exceptions(struct task *task);
bool resume_moves(struct task *task);
bool repair_difference(struct task *task);
bool repair_missing_uid(struct task *task);

#endif
