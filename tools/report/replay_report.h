/* What "steward replay" found, for people and for programs. */
#ifndef STEWARD_REPLAY_REPORT_H
#define STEWARD_REPLAY_REPORT_H

#include "common/replay/above.h"
#include "common/replay/peaks.h"
#include "tools/report/output.h"

struct replay_report {
	const struct history *history;
	struct areas areas;
	struct replayed_limits limits;
	struct names errors; /* lines of the policy that cannot hold */
	size_t runaway_count;

	double percentile;    /* for which to give policy lines; 0 for none */
	enum peak_kind chart; /* to draw for each area; PEAK_KINDS for the cluster's CPUs alone */
	bool all;             /* no list is cut short */
};

/* Errors are left to the caller. */
void replay_print(const struct replay_report *report, FILE *out);
struct json_object *replay_json(const struct replay_report *report);

#endif
