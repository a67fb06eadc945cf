/* What is wrong just now, and the agent's tallies. Any thread may call. A problem is logged when it
 * comes and when it goes, and never in between. */
#ifndef STEWARD_HEALTH_H
#define STEWARD_HEALTH_H

#include "common/base/names.h"
#include "tools/report/status.h"

/* Each is set by one thread. */
enum concern {
	CONCERN_CONTROLLER,
	CONCERN_SNAPSHOT,
	CONCERN_ENFORCEMENT,
	CONCERN_POLICY,
	CONCERN_SAVED_POLICY,
	CONCERN_SEEN,
	CONCERN_DATABASE,
	CONCERN_STALL,
	CONCERN_ENROLLING,
	CONCERN_MOVING,
	CONCERN_WRITING,
	CONCERN_LIMITS,
	CONCERN_DIFFERENCE,
	CONCERN_UIDS,
	CONCERN_REACH,
	CONCERN_CAP_QOS,
	CONCERN_AUDIT,
	CONCERN_SOCKET,
	CONCERN_COUNT,
};

/* A problem's text says what to do about it. One that only changes its words is not logged again.
 */
void health_set(enum concern concern, const char *format, ...) PRINTF_LIKE(2);
/* Each line is a problem of its own. */
void health_set_all(enum concern concern, const struct names *problems);
void health_clear(enum concern concern);
bool health_has(enum concern concern);

/* A standby does not look after what it found wrong while it was active, so that is not listed. */
void health_set_standby(bool stands_by);

/* Without details, those that could name other users are only summed up. */
void health_list(struct names *problems, bool with_details);

void health_tally(enum tally tally, uint64_t added);
uint64_t health_tallied(enum tally tally);

#endif
