/* Asks again about the known users to whom a group line could give a better account than their jobs
 * get now: after an edit of the policy, after such a job, and then at doubling intervals. */
#ifndef STEWARD_RECHECK_H
#define STEWARD_RECHECK_H

#include "tools/agent/task.h"

struct candidate;

struct rechecks {
	struct candidate *candidates; /* by uid */
	size_t count;
	uid_t *to_recheck; /* of the last snapshot */
	size_t to_recheck_count;
	bool has_new_list;
	uint64_t policy_number;
	int64_t edited_at;
};

struct agent;

void recheck_note_job(struct agent *agent, uid_t uid);

bool recheck_next(struct agent *agent, struct task *task);

#endif
