/* What it takes to change the database. The agent has one writer, and so has each verb that
 * writes; a lock in the state folder, held for one batch at a time, makes them take turns. */
#ifndef STEWARD_WRITER_H
#define STEWARD_WRITER_H

#include <signal.h>

#include "common/budget/balances.h"
#include "common/state/store.h"
#include "tools/slurm/database.h"
#include "tools/slurm/local.h"

/* How often a writer that waits tries the lock. To let one in, pause for longer than this. */
enum { WRITER_RETRY_MS = 5 };

struct writer {
	const struct local_config *config;
	struct database *db;
	struct store *owned; /* the record of which values steward wrote */
	/* Changes to it that could not be committed, for associations that were added all the same.
	 */
	struct store *overdue;
	struct store *seen; /* see seen.h; read at its first use */

	/* The caller sets these, and may change them between calls. */
	const struct view *view;
	const struct site *cluster; /* from slurmctld, for its layout and TRES; needs no users */
	const char *actor;          /* for the audit log; NULL in the agent */
	/* Unless NULL, called without the lock: before each batch, and with no total while
	 * slurmctld is waited for. False stops the work at the next batch. */
	bool (*on_progress)(size_t done, size_t total, void *context);
	void *context;
	bool needs_no_records; /* a state folder that cannot be written stops nothing */

	struct balances *balances; /* for the planner, or NULL: reconcile.c keeps them */
	struct map answers;        /* of the name service, for the planner: see access.h */

	unsigned lock_depth;
	int lock_fd;
	struct sigaction on_suspension; /* as it was before the lock was taken */
	struct map shadowed;            /* what Mode=shadow has logged of the present plan */
	uint64_t stale_digest;          /* of the values that slurmctld would not take */
	struct map unused_since;        /* when it first saw an entry for an exception QOS unused */

	/* See restore.h. */
	bool has_checked_log;
	uint32_t watched_txn; /* the record's position after the last check */
	bool is_previewing;   /* in reconcile_preview */
	bool is_polling;      /* in writer_follow_log */
};

/* Touches neither the disk nor the network. */
struct writer *writer_create(const struct local_config *config);
void writer_destroy(struct writer *writer);

/* Makes the state folder if need be, waits a while for the lock, commits overdue, refreshes owned
 * and holds it against slurmdbd's log. The lock may be taken again by its holder. Until it is let
 * go, reads of slurmdbd share one view. */
bool writer_lock(struct writer *writer, struct error *err);
void writer_unlock(struct writer *writer);

/* From slurmdbd: these users' associations, with all accounts and QOS. NULL on failure. */
struct site *writer_load_users(const struct writer *writer, const char *const *users, size_t count,
                               struct error *err);

/* Commits owned. */
bool writer_save_records(struct writer *writer, struct error *err);

/* Into the record of associations seen (seen.h). */
bool writer_note_seen(const struct writer *writer, const struct site_assoc *assocs, size_t count,
                      struct error *err);

/* For the agent, when slurmdbd's log has moved: takes the lock only if it is free, to bring the
 * record up to date. False if that is still to be done. */
bool writer_follow_log(struct writer *writer);

/* Calls on_progress, if there is one. */
bool writer_may_go_on(const struct writer *writer, size_t done, size_t total);

#endif
