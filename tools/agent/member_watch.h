/* Asks the name service, in rounds, about each user to whom a group line gave an association, and
 * records what follows (membership.h). It has a thread of its own, and takes no lock that an
 * enrollment waits for while it asks. The next plan closes or opens the associations. */
#ifndef STEWARD_MEMBER_WATCH_H
#define STEWARD_MEMBER_WATCH_H

#include "tools/agent/scheduler.h"

/* The main loop's. */
struct member_progress {
	uint64_t policy_number; /* whose urgent members have all been asked about */
	bool awaits_plan;
};

/* The task's while it runs. */
struct member_watch {
	struct store *owned;
	struct member *members; /* this round's; those that a new policy puts in question first */
	size_t count, urgent_count, next;
	int64_t round_began;
	uint64_t policy_number, seed;
	bool doubts_are_many;
};

/* Whether the policy in force has closed and opened the associations that it would. */
bool members_are_settled(struct agent *agent);

bool prepare_check_members(struct agent *agent, struct task *task);
bool check_members(struct task *task);
void finish_check_members(struct agent *agent, struct task *task);

#endif
