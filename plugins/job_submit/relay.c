#include "plugins/job_submit/relay.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/wire/heartbeat.h"
#include "plugins/job_submit/compat.h"

/* So that a flood in one direction cannot starve the other, or a stop. */
enum { MAX_PER_TURN = 1024 };

static void take_snapshot(struct relay *relay, struct frame *frame)
{
	struct error why = {""};

	if (snapshot_check(frame->payload, frame->size, &why))
		frame->payload = cache_publish(&relay->shared->snapshot, frame->payload);
	/* The agent hears when rejections begin, and when they end. */
	relay->rejection_is_new |= !why.text[0] != !relay->rejection.text[0];
	relay->rejection = why;
}

static void act_on_heartbeat(struct relay *relay, const struct heartbeat *heartbeat)
{
	struct plugin_state *shared = relay->shared;
	const struct cache_lease lease = cache_acquire(&shared->snapshot);
	const struct snapshot *snap = lease.value;

	/* A heartbeat that a newer snapshot has overtaken must not end the waits of first jobs. */
	if (snap && snap->checksum == heartbeat->current_checksum) {
		plugin_state_trust(shared);
		relay->has_heartbeat = true;
		relay->owed_receipt = snap->checksum;
	} else if (!heartbeat->current_checksum || relay->rejection.text[0]) {
		plugin_state_distrust(shared);
	}
	cache_release(lease);
	for (size_t i = 0; i < heartbeat->answer_count; i++)
		if (heartbeat->answers[i].kind == ANSWER_DONE)
			waiters_forget(&shared->waiters, heartbeat->answers[i].wait_id);
}

/* Leaves in frame->payload whatever is now to be freed. */
static bool take_frame(struct relay *relay, struct frame *frame, struct error *err)
{
	if (frame->type == FRAME_SNAPSHOT) {
		take_snapshot(relay, frame);
	} else if (frame->type == FRAME_HEARTBEAT) {
		const struct heartbeat *heartbeat =
			heartbeat_check(frame->payload, frame->size, err);

		if (!heartbeat)
			return false;
		frame->payload = cache_publish(&relay->shared->heartbeat, frame->payload);
		act_on_heartbeat(relay, heartbeat);
		relay->heard_at = clock_ms();
	} else if (frame->type == FRAME_LOG_INFO || frame->type == FRAME_LOG_ERROR) {
		text_defuse(frame->payload);
		if (frame->type == FRAME_LOG_INFO)
			slurm_info("steward: %.2000s", frame->payload);
		else
			slurm_error("steward: %.2000s", frame->payload);
	}
	return true;
}

enum frame_status relay_receive(struct relay *relay, int socket, struct error *err)
{
	for (int taken = 0; taken < MAX_PER_TURN; taken++) {
		struct frame frame;
		const enum frame_status status =
			frame_read(&relay->reader, socket, SNAPSHOT_MAX_SIZE, &frame, err);

		if (status != FRAME_WHOLE)
			return status;

		const bool understood = take_frame(relay, &frame, err);

		free(frame.payload);
		if (!understood)
			return FRAME_BROKEN;
	}
	return FRAME_PENDING;
}

/* One round of sending. */
struct sender {
	int socket;
	bool is_broken;
};

/* False if the socket does not take the frame now. */
static bool try_send(struct sender *sender, enum frame_type type, const void *payload, size_t size)
{
	if (sender->socket < 0 || sender->is_broken)
		return false;
	if (frame_write(sender->socket, type, payload, size))
		return true;
	sender->is_broken = errno != EAGAIN;
	return false;
}

static void send_misses(struct sender *sender, struct queue *misses)
{
	const struct miss *miss;

	for (int sent = 0; sent < MAX_PER_TURN && (miss = queue_peek(misses)); sent++) {
		if (!try_send(sender, FRAME_MISS, miss, sizeof(*miss)))
			return;
		queue_pop(misses);
	}
}

/* slurmctld's log gets every event at once; the audit log, those that the socket takes. */
static void send_events(struct sender *sender, struct plugin_state *shared)
{
	const struct event *event;

	for (int sent = 0; sent < MAX_PER_TURN && (event = queue_peek(shared->events)); sent++) {
		slurm_info("steward: %s", event_line(event).text);
		if (!try_send(sender, FRAME_EVENT, event, sizeof(*event)))
			plugin_state_count(shared, COUNTER_DROPPED);
		queue_pop(shared->events);
	}
}

static void send_counters(struct sender *sender, struct relay *relay)
{
	struct counters counters;

	for (size_t i = 0; i < COUNTER_COUNT; i++)
		counters.values[i] =
			atomic_load_explicit(&relay->shared->counters[i], memory_order_relaxed);
	if (memcmp(&counters, &relay->sent_counters, sizeof(counters)) != 0 &&
	    try_send(sender, FRAME_COUNTERS, &counters, sizeof(counters)))
		relay->sent_counters = counters;
}

bool relay_send(struct relay *relay, int socket)
{
	struct sender sender = {.socket = socket};
	const char *rejection = relay->rejection.text;

	send_misses(&sender, relay->shared->misses);
	send_events(&sender, relay->shared);
	send_counters(&sender, relay);
	/* Only after the receipt does the agent tell a user who asked to be enrolled to go on. */
	if (relay->owed_receipt &&
	    try_send(&sender, FRAME_RECEIPT, &relay->owed_receipt, sizeof(relay->owed_receipt)))
		relay->owed_receipt = 0;
	if (relay->rejection_is_new &&
	    try_send(&sender, FRAME_REJECTION, rejection, strlen(rejection)))
		relay->rejection_is_new = false;
	return !sender.is_broken;
}
