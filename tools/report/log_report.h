/* The audit log, for people and for programs. */
#ifndef STEWARD_LOG_REPORT_H
#define STEWARD_LOG_REPORT_H

#include <stdio.h>
#include <sys/types.h>

#include "common/site/viewer.h"
#include "common/wire/query.h"

struct log_query {
	const char *user, *account; /* NULL: any */
	time_t since;
	const struct viewer *viewer; /* NULL: every record is visible */
	const char *viewer_name;
	bool rejected; /* only refusals and advice */
	size_t last;   /* only so many of the newest; 0: all */
	bool json;
};

bool log_query_of(const struct query *query, struct log_query *wanted, struct error *err);

/* Oldest first. Prints nothing if the log cannot be read. */
bool log_report(FILE *out, const char *state_folder, const struct log_query *query,
                struct error *err);

/* For the agent: as much as fits in a reply, of what the viewer may see. */
bool log_answer(FILE *out, const char *state_folder, const struct query *query,
                const struct viewer *viewer, struct error *err);

#endif
