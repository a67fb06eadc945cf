/* What it takes to change the database. The agent has one writer, and so has each verb that
 * writes; a lock in the state folder, held for one batch at a time, makes them take turns. */
#ifndef STEWARD_WRITER_H
#define STEWARD_WRITER_H

#include <signal.h>

#include "common/policy/view.h"
#include "common/state/store.h"
#include "tools/slurm/database.h"
#include "tools/slurm/local.h"

/* How often a writer that waits tries the lock. To let one in, pause for longer than this. */
enum { WRITER_RETRY_MS = 5 };

struct writer {
	const struct local_config *config;
	struct database *db;
	struct store *owned; /* the record of which values steward wrote */
	/* Changes to it that could not be committed, for rows that were added all the same. */
	struct store *overdue;
	struct store *seen; /* see seen.h; read at its first use */

	/* The caller sets these, and may change them between calls. */
	const struct view *view;
	const struct site *cluster; /* from slurmctld, for its layout and TRES; needs no users */
	const char *actor;          /* for the audit log; NULL in the agent */
	/* Unless NULL, called before each batch, without the lock. False stops the work there. */
	bool (*on_progress)(size_t done, size_t total, void *context);
	/* Unless NULL, called while slurmctld is waited for, without the lock. */
	void (*on_waiting)(void);
	/* Unless NULL, told of the rows that an enrollment is about to add. */
	void (*on_adding)(const struct site_assoc *rows, size_t count);
	void *context;

	int lock_fd;
	struct sigaction on_suspension; /* as it was before the lock was taken */
	struct map shadowed;            /* what Mode=shadow has logged of the present plan */
	uint64_t stale_digest;          /* of the values that slurmctld would not take */
};

/* Touches neither the disk nor the network. */
struct writer *writer_create(const struct local_config *config);
void writer_destroy(struct writer *writer);

/* Makes the state folder if need be, waits a while for the lock, commits overdue and
 * refreshes owned. */
bool writer_lock(struct writer *writer, struct error *err);
void writer_unlock(struct writer *writer);

#endif
