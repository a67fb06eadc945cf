/* The thread that follows slurmctld and the policy, and publishes snapshots. It needs no slurmdbd.
 */
#ifndef STEWARD_WATCHER_H
#define STEWARD_WATCHER_H

#include "common/site/site.h"
#include "tools/agent/applicant.h"
#include "tools/agent/echo.h"
#include "tools/report/status.h"
#include "tools/slurm/local.h"

struct watcher_state {
	enum agent_role role;
	uint64_t current_checksum; /* 0 unless the published snapshot is up to date */
	int64_t confirmed_at;      /* when it last was; 0 before the first */
	uint64_t layout_number;    /* counts changes of nodes, partitions and configuration */
	int64_t loaded_at;         /* when the last read of all rows began */
	uint64_t edition;          /* that of the snapshot */
	uint64_t settled_edition;  /* the snapshot has this edition, with its values in force */
	size_t users, assocs, snapshot_size;
};

void watcher_open(const struct local_config *local);
void *watcher_run(void *unused);

/* The rest is for any thread. */
struct watcher_state watcher_state(void);

/* Takes an applicant who has been looked up, or whom the clerk has enrolled. */
void watcher_submit(struct applicant *applicant);

/* Something changed in the database. slurmctld may not have it yet. */
void watcher_expect_change(void);
/* The same, where only these users' rows changed. */
void watcher_expect_rows(const struct site_assoc *rows, size_t count, enum echo_kind kind);
/* For the clerk's writer. Call echo_end_write when the write is over. */
void watcher_expect_write(const struct site_assoc *rows, size_t count);
/* slurmctld has something new. */
void watcher_reload(void);
/* Changes go unread for now, so no job is refused for its size until the next whole read. The
 * caller is to ask for one. */
void watcher_defer_read(void);
/* The hook was called, which on a standby means that it has taken over. */
void watcher_note_job(void);

#endif
