/* The hook finds a user by the uid that slurmctld has for them, so that must be there and right. */
#ifndef STEWARD_UID_WATCH_H
#define STEWARD_UID_WATCH_H

#include "tools/agent/scheduler.h"

/* Holds slurmctld's uids against the name service, a few users at a time. */
struct uid_watch {
	char *to_repair; /* the main loop's: a user whose uid slurmctld is to look up again */

	/* The task's while it runs. */
	struct map uids;              /* by user, as the round found them */
	const struct map_entry *next; /* NULL once the round is over */
	int64_t round_began;
	struct names suspects;
};

bool prepare_check_uids(struct agent *agent, struct task *task);
bool check_uids(struct task *task);
void finish_check_uids(struct agent *agent, struct task *task);
bool prepare_repair_uids(struct agent *agent, struct task *task);
void finish_repair_uids(struct agent *agent, struct task *task);

/* Under use_client_ids the controller may have no user directory. slurmctld then learns a user's
 * uid from their first request, and forgets it when it restarts or is reconfigured. This records
 * the site's uids in the store, and gives each user without a uid the one that they had last. */
void client_uids_recall(struct store *uids, struct site *site);

#endif
