/* A copy of the snapshot in the state folder, for a slurmctld that starts or takes over to use
 * until its agent has a fresh one. It is only a cache, so nothing here fails. For the watcher. */
#ifndef STEWARD_SNAPSHOT_FILE_H
#define STEWARD_SNAPSHOT_FILE_H

#include "common/hook/snapshot.h"

/* Copies the snapshot, for keepsake_save. */
void keepsake_note(const struct snapshot *snap);
/* On the active controller: writes it, but not too often. */
void keepsake_save(const char *state_folder);
/* On a standby: hands the plugin what the active controller saved last. */
void keepsake_follow(const char *state_folder);

#endif
