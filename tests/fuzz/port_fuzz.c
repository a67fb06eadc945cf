/* What the port and its client read inside a credential keeps its meaning when it is written again,
 * and a frame that goes out in pieces arrives whole. wire_fuzz.c has the frames that come in. */
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/wire/frame.h"
#include "common/wire/query.h"
#include "tests/fuzz/fuzz.h"

static bool same(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

/* A reply quotes the client's nonce, which must not be able to add a field to it. */
static void check_answering(const char *message, size_t size)
{
	struct query query;
	struct reply reply;
	struct error err;

	if (!query_decode(message, size, &query, &err))
		return;

	char *encoded = must_have(reply_encode(
		&(struct reply){.error = query.cluster, .reply_to = query.nonce}, &size));

	assert(reply_decode(encoded, size, &reply, &err));
	assert(same(reply.reply_to, query.nonce) && same(reply.error, query.cluster));
	assert(!reply.output && !reply.wait && !reply.elsewhere);
	free(encoded);
}

static void check_sending(const uint8_t *data, size_t size)
{
	/* Long enough to need several turns. */
	struct frame out = {FRAME_MUNGED_REPLY, must_alloc(size * 16 + 1, 1), size * 16}, in;
	struct frame_reader reader = {0};
	struct error err;
	enum frame_status status = FRAME_PENDING;
	int ends[2];

	for (size_t i = 0; i < out.size; i++)
		out.payload[i] = (char)data[i % size];
	assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
	assert(setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &(int){1}, sizeof(int)) == 0);
	for (size_t sent = 0; status == FRAME_PENDING;) {
		assert(frame_write_some(ends[0], &out, &sent) != FRAME_CLOSED);
		status = frame_read(&reader, ends[1], out.size, &in, &err);
	}
	assert(status == FRAME_WHOLE && in.type == out.type && in.size == out.size);
	assert(memcmp(in.payload, out.payload, out.size) == 0);
	close(ends[0]);
	close(ends[1]);
	free(in.payload);
	free(out.payload);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* munge gives no buffer for an empty message. */
	check_answering(size ? (const char *)data : NULL, size);
	check_sending(data, size);
	return 0;
}
