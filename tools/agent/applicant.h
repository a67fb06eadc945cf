/* One miss of the hook on its way through the agent: from the desk to a look-up thread, the
 * watcher, the clerk, the watcher again, and back. Whoever holds it owns it, but for the first
 * part. */
#ifndef STEWARD_APPLICANT_H
#define STEWARD_APPLICANT_H

#include <stdatomic.h>

#include "common/wire/reports.h"
#include "tools/write/enroll.h"

enum applicant_end {
	APPLICANT_DROPPED, /* the client's next retry brings it again */
	APPLICANT_SERVED,
	APPLICANT_REFUSED, /* with enrollment.reason, which may be empty */
};

/* The jobs that share a wait. They are the desk's own. */
struct callers {
	int64_t heard_at;
	bool are_several;
};

struct applicant {
	struct miss miss;
	int64_t since;
	struct callers callers;
	atomic_bool is_looking_up;

	struct enrollment enrollment;
	uint64_t edition_number; /* of the policy that gave the grants */
	enum applicant_end end;
};

static inline bool applicant_is_recheck(const struct applicant *applicant)
{
	return applicant->miss.wait_id == WAIT_ID_RECHECK;
}

#endif
