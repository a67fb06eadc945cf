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

struct policy_news {
	struct policy *policy;
	struct view *view; /* NULL if the policy in force stays */
	struct policy_stamps stamps;
	bool is_being_applied; /* by "steward apply" */
};

/* Fills in task->poll_policy. site is from slurmctld, with all users. False while there is no
 * first policy yet, since the file is being written. */
struct task;
bool policy_watch_step(struct policy_watch *watch, const struct site *site, struct task *task);

bool policy_was_edited(const struct policy_stamps *stamps);
/* Whether "steward apply" has saved a policy since. */
bool policy_was_approved(const struct local_config *config, uint64_t saved_stamp);

/* Differs whenever the file has changed. */
uint64_t stamp_in_folder(const char *folder, const char *name);

#endif
