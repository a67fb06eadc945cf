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

enum offer { OFFER_TAKEN, OFFER_LATER, OFFER_BROKEN };

static enum offer offer(int socket, enum frame_type type, const void *payload, size_t size)
{
	if (socket < 0)
		return OFFER_LATER;
	if (frame_write(socket, type, payload, size))
		return OFFER_TAKEN;
	return errno == EAGAIN ? OFFER_LATER : OFFER_BROKEN;
}

static bool send_queued(struct queue *queue, enum frame_type type, size_t size, int socket)
{
	const void *item;

	for (int sent = 0; sent < MAX_PER_TURN && (item = queue_peek(queue)); sent++) {
		const enum offer result = offer(socket, type, item, size);

		if (result != OFFER_TAKEN)
			return result == OFFER_LATER;
		queue_pop(queue);
	}
	return true;
}

static bool send_events(struct plugin_state *shared, int socket)
{
	const struct event *event;
	enum offer result = OFFER_TAKEN;

	for (int sent = 0;
	     sent < MAX_PER_TURN && result != OFFER_BROKEN && (event = queue_peek(shared->events));
	     sent++) {
		/* slurmctld's log gets every event at once; the audit log, those that fit. */
		slurm_info("steward: %s", event_line(event).text);
		result = offer(socket, FRAME_EVENT, event, sizeof(*event));
		if (result != OFFER_TAKEN)
			plugin_state_count(shared, COUNTER_DROPPED);
		queue_pop(shared->events);
	}
	return result != OFFER_BROKEN;
}

static bool send_counters(struct relay *relay, int socket)
{
	struct counters counters;

	for (size_t i = 0; i < COUNTER_COUNT; i++)
		counters.values[i] =
			atomic_load_explicit(&relay->shared->counters[i], memory_order_relaxed);
	if (memcmp(&counters, &relay->sent_counters, sizeof(counters)) == 0)
		return true;

	const enum offer result = offer(socket, FRAME_COUNTERS, &counters, sizeof(counters));

	if (result == OFFER_TAKEN)
		relay->sent_counters = counters;
	return result != OFFER_BROKEN;
}

/* The agent tells a user who was enrolled ahead of their job to go on only after this. */
static bool send_receipt(struct relay *relay, int socket)
{
	if (!relay->owed_receipt)
		return true;

	const enum offer result =
		offer(socket, FRAME_RECEIPT, &relay->owed_receipt, sizeof(relay->owed_receipt));

	if (result == OFFER_TAKEN)
		relay->owed_receipt = 0;
	return result != OFFER_BROKEN;
}

/* The agent logs it, and counts it against its health. */
static bool send_rejection(struct relay *relay, int socket)
{
	if (!relay->rejection_is_new)
		return true;

	const char *text = relay->rejection.text;
	const enum offer result = offer(socket, FRAME_REJECTION, text, strlen(text));

	relay->rejection_is_new = result != OFFER_TAKEN;
	return result != OFFER_BROKEN;
}

bool relay_send(struct relay *relay, int socket)
{
	return send_queued(relay->shared->misses, FRAME_MISS, sizeof(struct miss), socket) &&
	       send_events(relay->shared, socket) && send_counters(relay, socket) &&
	       send_receipt(relay, socket) && send_rejection(relay, socket);
}
