/* Any bytes on a socket give the same frames however they are cut up, and each payload is either
 * refused with a message or safe to use. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/wire/frame.h"
#include "common/wire/heartbeat.h"
#include "common/wire/query.h"
#include "tests/fuzz/fuzz.h"

static void check_query(const char *payload, size_t size)
{
	struct query query, again;
	struct error err = {""};

	if (!query_decode(payload, size, &query, &err)) {
		assert(err.text[0]);
		return;
	}

	char *encoded = must_have(query_encode(&query, &size));

	assert(query_decode(encoded, size, &again, &err) && strcmp(again.verb, query.verb) == 0);
	assert(query.user ? strcmp(again.user, query.user) == 0 : !again.user);
	free(encoded);
}

static void check_reply(const char *payload, size_t size)
{
	struct reply reply;
	struct error err = {""};

	if (!reply_decode(payload, size, &reply, &err))
		assert(err.text[0]);
	else
		assert(span_of(reply.output).length + span_of(reply.error).length <= size);
}

static void check_heartbeat(const char *payload, size_t size)
{
	struct error err = {""};
	const struct heartbeat *heartbeat = heartbeat_check(payload, size, &err);

	assert(heartbeat ? strlen(heartbeat->trouble) < MESSAGE_SIZE : err.text[0]);
	for (size_t i = 0; heartbeat && i < heartbeat->answer_count; i++) {
		const struct answer *answer = &heartbeat->answers[i];

		assert(strlen(heartbeat_find(heartbeat, answer->wait_id, answer->uid)->text) <
		       MESSAGE_SIZE);
	}
}

/* In a block of exactly its size, so that a read past the end is caught. */
static void check_payload(const void *bytes, size_t size)
{
	char *payload = must_have(malloc(MAX(size, 1)));

	memcpy(payload, bytes, size);
	check_query(payload, size);
	check_reply(payload, size);
	check_heartbeat(payload, size);
	free(payload);
}

/* No mutation hits on a size that fits the count, so each input is also tried cut to fit. */
static void check_as_heartbeat(const uint8_t *data, size_t size)
{
	if (size < sizeof(struct heartbeat))
		return;

	const size_t count = (size - sizeof(struct heartbeat)) / sizeof(struct answer);
	const size_t fitted = sizeof(struct heartbeat) + count * sizeof(struct answer);
	struct heartbeat *heartbeat = memcpy(must_alloc(fitted, 1), data, fitted);

	heartbeat->answer_count = count;
	check_heartbeat((const char *)heartbeat, fitted);
	free(heartbeat);
}

static enum frame_status take_frames(struct frame_reader *reader, int fd, uint64_t *digest)
{
	for (;;) {
		struct frame frame;
		struct error err = {""};
		const enum frame_status status =
			frame_read(reader, fd, QUERY_MAX_SIZE, &frame, &err);

		if (status != FRAME_WHOLE) {
			assert(status == FRAME_PENDING || err.text[0]);
			return status;
		}
		assert(frame.size <= QUERY_MAX_SIZE && frame.payload[frame.size] == '\0');
		*digest = hash_bytes(*digest + frame.type, frame.payload, frame.size);
		check_payload(frame.payload, frame.size);
		free(frame.payload);
	}
}

/* A digest of the frames, and of how the stream ended. */
static uint64_t read_in_pieces(const uint8_t *data, size_t size, size_t piece)
{
	struct frame_reader reader = {0};
	enum frame_status status = FRAME_PENDING;
	uint64_t digest = HASH_SEED;
	int ends[2];

	assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	for (size_t at = 0; at < size && status == FRAME_PENDING; at += piece) {
		assert(write(ends[0], data + at, MIN(piece, size - at)) > 0);
		status = take_frames(&reader, ends[1], &digest);
	}
	close(ends[0]);
	if (status == FRAME_PENDING)
		assert(take_frames(&reader, ends[1], &digest) == FRAME_CLOSED);
	close(ends[1]);
	frame_reader_clear(&reader);
	return digest + status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	check_payload(data, size);
	check_as_heartbeat(data, size);
	assert(read_in_pieces(data, size, 4096) == read_in_pieces(data, size, 1 + size / 7));
	return 0;
}
