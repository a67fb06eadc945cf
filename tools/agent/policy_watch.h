/* Decides which policy is in force: the file once it is still and sound, else the last good one. */
#ifndef STEWARD_POLICY_WATCH_H
#define STEWARD_POLICY_WATCH_H

#include "common/site/site.h"
#include "tools/slurm/local.h"

/* What tells, with a stat of each file, that there is something new to read. */
struct policy_stamps {
	struct names files;
	uint64_t checked; /* of those files, when they were last read */
	uint64_t saved;   /* of the last good policy in the state folder */
};

/* Zeroed before the first step. */
struct policy_watch {
	struct policy_stamps stamps;
	uint64_t last_stamp;
	int64_t still_since, save_due, first_step_at;
	bool has_checked;
};

/* TASK_POLL_POLICY. site is from slurmctld, with all users. The task fails while the first policy
 * is not settled, since the file is being written. */
struct task;
void policy_watch_step(struct policy_watch *watch, const struct site *site, struct task *task);

/* The file was edited; "steward apply" has saved a policy. */
bool policy_was_edited(const struct policy_stamps *stamps);
bool policy_was_approved(const struct local_config *config, uint64_t saved_stamp);

#endif
