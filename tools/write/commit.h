/* The one way by which steward changes the database:
 *
 *   lock, read again, record the intent, write, read back, audit, confirm in slurmctld.
 *
 * Wherever this is cut short, the record of ownership covers each value that may have been written.
 * slurmdbd can report success for what it did not do, so only what is read back counts. */
#ifndef STEWARD_COMMIT_H
#define STEWARD_COMMIT_H

#include "common/plan/steps.h"
#include "tools/write/writer.h"

struct commit_options {
	const struct site *site;  /* whose TRES the changes go by */
	const struct site *fresh; /* unless NULL, the associations as read under the lock */
	const char *actor;        /* in place of the writer's */
	bool adopt;               /* overwrite values that were set by hand, and own them */
	bool keeps_no_record;     /* overwrite them, but leave them the admin's */
	bool confirms_no_assocs;  /* the caller waits for new users' associations itself */
};

/* Each commit adds to it. */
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
