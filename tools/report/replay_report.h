/* What "steward replay" found, for people and for programs. */
#ifndef STEWARD_REPLAY_REPORT_H
#define STEWARD_REPLAY_REPORT_H

#include "common/replay/above.h"
#include "common/replay/budgets.h"
#include "common/replay/peaks.h"
#include "tools/report/output.h"

struct replay_report {
	const struct history *history;
	struct areas areas;
	struct replayed_limits limits;
	struct replayed_budgets *budgets; /* NULL if the policy has none */
	struct names errors;              /* lines of the policy that cannot hold */
	size_t runaway_count;

	double percentile;    /* for which to give policy lines; 0 for none */
	enum peak_kind chart; /* to draw for each area; PEAK_KINDS for the cluster's CPUs alone */
	bool all;             /* no list is cut short */
};

/* Errors are left to the caller. */
void replay_print(const struct replay_report *report, FILE *out);
struct json_object *replay_json(const struct replay_report *report);

/* Their parts in replay_limits.c. */
void replay_print_limits(const struct replay_report *report, FILE *out);
void replay_print_budgets(const struct replay_report *report, FILE *out);
void replay_put_limits(struct json_object *document, const struct replay_report *report);
void replay_put_budgets(struct json_object *document, const struct replay_report *report);
void replay_put_cpu_time(struct json_object *parent, double cpu_seconds, uint64_t whole);

static inline double in_hours(double seconds)
{
	return seconds / 3600;
}

static inline double share_of(double part, uint64_t whole)
{
	return whole ? part / (double)whole : 0;
}

#endif
