/* The thread that reads slurmctld and the policy, and builds snapshots. It needs no slurmdbd. */
#ifndef STEWARD_CTLD_WORKER_H
#define STEWARD_CTLD_WORKER_H

#include "tools/agent/task.h"

bool ctld_worker_start(const struct local_config *config, const struct channel *inbox);

bool poll_controller(struct task *task);
bool poll_policy(struct task *task);
bool read_all_users(struct task *task);
bool read_some_users(struct task *task);
bool check_grants(struct task *task);
bool build_snapshot(struct task *task);
bool save_snapshot(struct task *task);

#endif
