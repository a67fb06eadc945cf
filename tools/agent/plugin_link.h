/* The agent's end of its socket to the plugin: the frames that wait to go, and which snapshot the
 * plugin has. Sending never blocks, even if slurmctld is frozen. */
#ifndef STEWARD_PLUGIN_LINK_H
#define STEWARD_PLUGIN_LINK_H

#include "common/snapshot/snapshot.h"
#include "common/wire/frame.h"
#include "common/wire/reports.h"

/* Held and released by the main loop alone. Both functions take NULL. */
struct snapshot_ref {
	struct snapshot *snap;
	size_t holders;
	size_t user_count, assoc_count;
};

struct snapshot_ref *snapshot_ref_hold(struct snapshot_ref *ref);
void snapshot_ref_release(struct snapshot_ref *ref);

struct plugin_link {
	struct frame *frames;
	size_t count;
	size_t bytes_sent; /* of the first frame */
	bool is_closed;
	struct snapshot_ref *sent, *received; /* the same, once the plugin has acknowledged it */
	struct counters counters;             /* as the plugin last reported them */
};

/* Copies the payload. */
void plugin_link_send(struct plugin_link *link, enum frame_type type, const void *payload,
                      size_t size);

/* Takes the snapshot over. */
void plugin_link_send_snapshot(struct plugin_link *link, struct snapshot *snap);
void plugin_link_note_receipt(struct plugin_link *link, uint64_t checksum);

/* One line in slurmctld's log. type is FRAME_LOG_INFO or FRAME_LOG_ERROR. */
void plugin_link_log(struct plugin_link *link, enum frame_type type, const char *line);

/* Writes as much as the socket takes. */
void plugin_link_flush(struct plugin_link *link);
bool plugin_link_has_queued(const struct plugin_link *link, enum frame_type type);

enum user_state {
	USER_KNOWN,
	USER_ARRIVING,   /* in a snapshot that the plugin has not acknowledged yet */
	USER_ENROLLABLE, /* whose job would make the hook ask for an enrollment */
	USER_EXCLUDED,   /* whose job would not */
};

/* As the hook sees them. */
enum user_state plugin_link_user_state(const struct plugin_link *link, uid_t uid);

#endif
