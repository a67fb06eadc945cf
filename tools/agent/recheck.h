/* Asks again about the known users to whom a group line could give a better account than their jobs
 * get now: after an edit of the policy, after such a job, and then at doubling intervals. */
#ifndef STEWARD_RECHECK_H
#define STEWARD_RECHECK_H

#include "tools/agent/scheduler.h"

struct rechecks {
	struct candidate *candidates; /* by uid */
	size_t count;
	struct recheck_list listed; /* by the last snapshot */
	uint64_t policy_number;
	int64_t edited_at;
};

/* For the ctld worker: those users, by a snapshot. The caller frees the uids. */
struct recheck_list users_to_recheck(const struct snapshot *snap);

void recheck_note_job(struct agent *agent, uid_t uid);

void recheck_next(struct agent *agent, struct task *task);

#endif
