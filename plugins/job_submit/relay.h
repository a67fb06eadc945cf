/* Carries messages between the shared state and one agent's socket, on the plugin's thread. */
#ifndef STEWARD_RELAY_H
#define STEWARD_RELAY_H

#include "common/wire/frame.h"
#include "plugins/job_submit/plugin_state.h"

/* Zeroed but for the shared state, for each new agent. */
struct relay {
	struct plugin_state *shared;
	struct frame_reader reader;
	int64_t heard_at;       /* the last heartbeat */
	bool has_heartbeat;     /* some heartbeat has named the published snapshot */
	struct error rejection; /* of the last snapshot; empty if it was taken */
	bool rejection_is_new;
	struct counters sent_counters;
	/* The checksum of a snapshot that the hook now uses, until the agent is told so; else 0. */
	uint64_t owed_receipt;
};

/* Publishes what has arrived. FRAME_PENDING unless the agent must be ended. */
enum frame_status relay_receive(struct relay *relay, int socket, struct error *err);

/* Logs the hook's events, and passes on what the socket takes without waiting. With a socket of -1,
 * it only logs. False if the socket is broken. */
bool relay_send(struct relay *relay, int socket);

#endif
