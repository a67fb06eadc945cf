/* The users who wait to be enrolled, each from state to state of enroll_request.h, and the answers
 * that the plugin gets for them with each heartbeat. */
#ifndef STEWARD_PENDING_ENROLLMENTS_H
#define STEWARD_PENDING_ENROLLMENTS_H

#include "common/wire/heartbeat.h"
#include "tools/agent/task.h"

enum { MAX_REQUESTS = 2048, MAX_LOOKUPS = 256 };

struct kept_answer {
	struct answer answer;
	struct callers callers;
	int64_t until;
	uint64_t policy_number;
};

struct pending_enrollments {
	struct enroll_request *requests[MAX_REQUESTS];
	size_t count;
	struct kept_answer answers[MAX_ANSWERS - MAX_LOOKUPS];
	size_t answer_count;
	uid_t *refused_clients; /* who asked before sending a job; for the server to take */
	size_t refused_count;
};

struct agent;

void enrollments_add(struct agent *agent, const struct miss *miss);

/* Those for whom a job or a client waits, or the rechecks. */
size_t enrollments_count(const struct agent *agent, bool rechecks);
bool enrollments_looks_up(const struct agent *agent, uid_t uid);

void look_up_user(struct task *task);
void finish_look_up_user(struct agent *agent, struct task *task);
bool prepare_check_grants(struct agent *agent, struct task *task);
void finish_check_grants(struct agent *agent, struct task *task);
bool prepare_enroll(struct agent *agent, struct task *task);
void finish_enroll(struct agent *agent, struct task *task);
bool answer_requests(struct agent *agent, struct task *task);

#endif
