/* Whom the hook knows, from the snapshot that the plugin has acknowledged. It asks nobody. */
#ifndef STEWARD_ROSTER_H
#define STEWARD_ROSTER_H

#include "common/hook/snapshot.h"

enum standing {
	STANDING_SETTLED,  /* the hook knows the user, or would not have them enrolled */
	STANDING_ARRIVING, /* so it will be, once the plugin has the newest snapshot */
	STANDING_STRANGER,
};

/* For the watcher: takes over the snapshot that it has published. */
void roster_offer(struct snapshot *snap);

/* The hook decides by the snapshot with this checksum. */
void roster_note_receipt(uint64_t checksum);

enum standing roster_standing(uid_t uid);

#endif
