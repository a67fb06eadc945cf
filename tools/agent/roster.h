/* Whom the hook knows, from the snapshot that the plugin has acknowledged. It asks nobody. */
#ifndef STEWARD_ROSTER_H
#define STEWARD_ROSTER_H

#include "common/hook/snapshot.h"

enum standing {
	STANDING_KNOWN,
	STANDING_ARRIVING, /* in a snapshot that the plugin has not acknowledged yet */
	STANDING_STRANGER, /* whose job would make the hook ask for an enrollment */
	STANDING_OUTSIDER, /* whose job would not */
};

/* For the watcher: takes over the snapshot that it has published. */
void roster_offer(struct snapshot *snap);

/* The hook decides by the snapshot with this checksum. */
void roster_note_receipt(uint64_t checksum);

enum standing roster_standing(uid_t uid);

/* In the newest snapshot. */
size_t roster_count_assocs(uid_t uid);

/* The users in the newest snapshot for whom a plain job on some partition would ask for a recheck.
 * The caller frees the array. */
uid_t *roster_list_improvable(size_t *count);

/* That of the last receipt. */
uint64_t roster_received_checksum(void);

#endif
