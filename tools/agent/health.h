/* What is wrong just now. A problem is logged when it comes and when it goes, and never in between.
 */
#ifndef STEWARD_HEALTH_H
#define STEWARD_HEALTH_H

#include "common/base/names.h"
#include "tools/agent/plugin_link.h"

enum problem {
	PROBLEM_CONTROLLER,
	PROBLEM_CALL_HANGS,
	PROBLEM_SNAPSHOT,
	PROBLEM_ENFORCEMENT,
	PROBLEM_POLICY,
	PROBLEM_SAVED_POLICY,
	PROBLEM_SEEN,
	PROBLEM_DATABASE,
	PROBLEM_STALL,
	PROBLEM_ENROLLING,
	PROBLEM_MOVING,
	PROBLEM_WRITING,
	PROBLEM_LIMITS,
	PROBLEM_BUDGETS,
	PROBLEM_DIFFERENCE,
	PROBLEM_UIDS,
	PROBLEM_MEMBERS,
	PROBLEM_REACH,
	PROBLEM_EXCEPTIONS,
	PROBLEM_AUDIT,
	PROBLEM_SOCKET,
	PROBLEM_COUNT,
};

struct health {
	struct names lines[PROBLEM_COUNT];
	struct plugin_link *log;
};

/* A problem's text says what to do about it. NULL, "" or no lines end the problem. */
void health_set(struct health *health, enum problem problem, const char *text);
void health_set_all(struct health *health, enum problem problem, const struct names *lines);
bool health_has(const struct health *health, enum problem problem);

/* Without details, problems that could name other users are only summed up. A standby no longer
 * checks what it found wrong while it was active, so those problems are left out. */
void health_list(const struct health *health, bool stands_by, bool with_details,
                 struct names *problems);

#endif
