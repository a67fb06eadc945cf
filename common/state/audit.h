/* The audit log: what steward changed or refused. Its size is bounded, and any process may add. */
#ifndef STEWARD_AUDIT_H
#define STEWARD_AUDIT_H

#include <stddef.h>
#include <time.h>

#include "common/base/error.h"

/* Changes and refusals each keep this many files. A file ends with the line that fills it. */
enum { AUDIT_FILE_COUNT = 8, AUDIT_FILE_SIZE = 2 * 1024 * 1024 };

enum audit_kind {
	AUDIT_CHANGED,  /* a value */
	AUDIT_ADDED,    /* an association, account or QOS */
	AUDIT_REMOVED,  /* an association */
	AUDIT_REFUSED,  /* a job or an enrollment, by steward */
	AUDIT_ADVISED,  /* a job that was left for Slurm to refuse */
	AUDIT_SHADOWED, /* what Mode=enforce would have done */
	AUDIT_BUDGET,   /* 90% or all of one is spent */
};

/* Any string may be NULL. */
struct audit_record {
	time_t time; /* 0: now */
	enum audit_kind kind;
	const char *user, *account, *partition;
	const char *what; /* the value's name, or the message */
	const char *before, *after;
	const char *cause; /* the policy's FILE:LINE */
	const char *actor; /* the admin who ran a verb; NULL for the agent */
};

bool audit_append(const char *folder, const struct audit_record *records, size_t count,
                  struct error *err);

/* Oldest first. The record lives only during the call. */
typedef void audit_visitor(const struct audit_record *record, void *context);
bool audit_read(const char *folder, audit_visitor *visit, void *context, struct error *err);

const char *audit_kind_name(enum audit_kind kind);

#endif
