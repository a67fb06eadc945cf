/* A miss is the hook's report of a job for which it found no association. The agent makes
 * it a request, which goes through these states:
 *
 *   LOOKING_UP -> TO_CHECK -> TO_WRITE -> WRITTEN -> AWAITS_SNAPSHOT -> answered
 *
 * A request that is refused, or needs nothing, goes from TO_CHECK to AWAITS_SNAPSHOT. One that is
 * dropped at any point comes again with the client's next retry. The plugin gets the answers with
 * each heartbeat. */
#ifndef STEWARD_PENDING_ENROLLMENTS_H
#define STEWARD_PENDING_ENROLLMENTS_H

#include "common/wire/heartbeat.h"
#include "tools/agent/scheduler.h"
#include "tools/write/enroll.h"

enum { MAX_REQUESTS = 2048, MAX_LOOKUPS = 256 };

enum request_state {
	REQUEST_LOOKING_UP,      /* TASK_LOOK_UP_USER asks the name service */
	REQUEST_TO_CHECK,        /* TASK_CHECK_GRANTS asks the policy */
	REQUEST_TO_WRITE,        /* TASK_ENROLL adds associations */
	REQUEST_WRITTEN,         /* TASK_CHECK_GRANTS reads them from slurmctld */
	REQUEST_AWAITS_SNAPSHOT, /* so that the client's retry finds what the answer says */
};

/* The jobs that share a wait. */
struct callers {
	int64_t heard_at;
	bool are_several;
};

struct enroll_request {
	struct miss miss;
	int64_t since;
	struct callers callers;
	enum request_state state;
	uint64_t policy_number; /* of the policy that gave the grants */

	/* While a task has the request, these two are the task's. */
	struct enrollment enrollment;
	enum grant_outcome grant_outcome;
};

static inline bool request_is_recheck(const struct enroll_request *request)
{
	return request->miss.wait_id == WAIT_ID_RECHECK;
}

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
	int64_t backlog_until; /* for the heartbeat */
};

void enrollments_add(struct agent *agent, const struct miss *miss);

/* Counts the rechecks, or else the requests for which a job or a client waits. */
size_t enrollments_count(const struct agent *agent, bool rechecks);
bool enrollments_looks_up(const struct agent *agent, uid_t uid);

bool look_up_user(struct task *task);
void finish_look_up_user(struct agent *agent, struct task *task);
bool prepare_check_grants(struct agent *agent, struct task *task);
void finish_check_grants(struct agent *agent, struct task *task);
bool prepare_enroll(struct agent *agent, struct task *task);
void finish_enroll(struct agent *agent, struct task *task);
void answer_requests(struct agent *agent, struct task *task);
void send_heartbeat(struct agent *agent, struct task *task);

#endif
