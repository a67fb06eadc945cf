/* A miss is the hook's report of a job for which it found no association. This is one on its way
 * through the agent:
 *
 *   LOOKING_UP -> TO_CHECK -> TO_WRITE -> WRITTEN -> AWAITS_SNAPSHOT -> answered
 *
 * A request that is refused, or needs nothing, goes from TO_CHECK to AWAITS_SNAPSHOT. One that is
 * dropped at any point comes again with the client's next retry. */
#ifndef STEWARD_ENROLL_REQUEST_H
#define STEWARD_ENROLL_REQUEST_H

#include "common/wire/reports.h"
#include "tools/write/enroll.h"

enum request_state {
	REQUEST_LOOKING_UP,      /* TASK_LOOK_UP_USER asks the name service */
	REQUEST_TO_CHECK,        /* TASK_CHECK_GRANTS reads the user's rows, and asks the policy */
	REQUEST_TO_WRITE,        /* TASK_ENROLL adds the rows */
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
	uint64_t policy_number; /* of the one that gave the grants */

	/* While a task has the request, these two are the task's. */
	struct enrollment enrollment;
	enum grant_outcome grant_outcome;
};

static inline bool request_is_recheck(const struct enroll_request *request)
{
	return request->miss.wait_id == WAIT_ID_RECHECK;
}

#endif
