/* Which snapshot the plugin was sent and which it has taken, and so which users the hook knows. */
#ifndef STEWARD_HOOK_STATE_H
#define STEWARD_HOOK_STATE_H

#include "common/snapshot/snapshot.h"
#include "common/wire/reports.h"

/* Held and released by the main loop alone. */
struct snapshot_ref {
	struct snapshot *snap;
	size_t holders;
};

struct snapshot_ref *snapshot_ref_hold(struct snapshot_ref *ref);
void snapshot_ref_release(struct snapshot_ref *ref);

struct hook_state {
	struct snapshot_ref *sent, *received; /* the same, once the plugin has acknowledged it */
	struct counters counters;
};

/* Takes the snapshot over. */
void hook_state_note_sent(struct hook_state *hook, struct snapshot *snap);
void hook_state_note_receipt(struct hook_state *hook, uint64_t checksum);

enum user_state {
	USER_KNOWN,
	USER_ARRIVING,   /* in a snapshot that the plugin has not acknowledged yet */
	USER_ENROLLABLE, /* whose job would make the hook ask for an enrollment */
	USER_EXCLUDED,   /* whose job would not */
};

enum user_state hook_state_of_user(const struct hook_state *hook, uid_t uid);

#endif
