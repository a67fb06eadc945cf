/* The one way by which steward changes the database:
 *
 *   lock, read again, record the intent, write, read back, audit, confirm in slurmctld.
 *
 * Wherever this is cut short, the record of ownership covers each value that may have been written.
 * slurmdbd can report success for what it did not do, so only what is read back counts. */
#ifndef STEWARD_COMMIT_H
#define STEWARD_COMMIT_H

#include "common/plan/plan.h"
#include "tools/write/writer.h"

enum step_outcome {
	STEP_UNTRIED,
	STEP_DONE,
	STEP_OUTDATED, /* the row is no longer as it was planned from, so nothing was written */
	STEP_REFUSED,
	STEP_HAS_JOBS, /* slurmdbd removes nothing that a job still uses */
};

/* The changes of one row that are made together. If the first adds a user's row, the row is added
 * as its holder has it, and the others say which of its values are steward's. */
struct step {
	const struct change *changes;
	size_t count;
	struct error *why; /* unless NULL, gets the cause of a refusal, and is else emptied */
	enum step_outcome outcome;
};

struct commit_options {
	const struct site *site;  /* whose TRES the changes go by */
	const struct site *fresh; /* unless NULL, the rows as they were read under the lock */
	const char *actor;        /* in place of the writer's */
	bool adopt;               /* overwrite values that were set by hand */
	bool keeps_no_record;     /* and leave them so */
	bool confirms_no_rows;    /* the caller waits for new users' rows itself */
};

/* What commits add to. */
struct commit_result {
	size_t written, outdated, refused; /* changes */
	struct error refusal;              /* the first */
	struct error audit_failure;        /* empty if there was none */
	int64_t waited_ms;                 /* for slurmctld, in the last commit */
};

/* Makes the steps in their order; neighbours that write the same share a call. A step that slurmdbd
 * refuses is only counted: false means that a daemon or the state folder failed. The caller may
 * hold the writer's lock; if not, slurmctld is waited for without it. */
bool commit(struct writer *writer, struct step *steps, size_t count,
            const struct commit_options *options, struct commit_result *result, struct error *err);

/* The same with one step for each run of changes to an association or QOS. */
bool commit_each(struct writer *writer, const struct changes *changes,
                 const struct commit_options *options, struct commit_result *result,
                 struct error *err);

/* For a caller that fails if slurmdbd refused a change, or the audit log lacks one. */
bool commit_was_whole(const struct writer *writer, const struct commit_result *result,
                      struct error *err);

#endif
