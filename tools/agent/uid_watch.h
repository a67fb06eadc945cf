/* Holds slurmctld's uids against the name service, a few users at a time. */
#ifndef STEWARD_UID_WATCH_H
#define STEWARD_UID_WATCH_H

#include "tools/agent/task.h"

/* A task has it while it runs. */
struct uid_watch {
	struct site *site; /* as the round found it */
	size_t next;
	int64_t round_began;
	struct names suspects;
};

struct agent;

bool prepare_check_uids(struct agent *agent, struct task *task);
void check_uids(struct task *task);
void finish_check_uids(struct agent *agent, struct task *task);

#endif
