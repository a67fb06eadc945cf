#include "common/wire/frame.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

static bool begin_payload(struct frame_reader *reader, size_t limit, struct error *err)
{
	const unsigned char *header = reader->header;
	uint32_t size;

	memcpy(&size, header + 4, sizeof(size));
	size = ntohl(size);
	if (header[0] != 'S' || header[1] != 'T')
		return error_set(err, "the message is not in steward's format");
	if (header[2] != FRAME_VERSION)
		return error_set(err, "the message has format version %d, not %d", header[2],
		                 FRAME_VERSION);
	if (size > limit)
		return error_set(err, "the message has %u bytes, past the limit of %zu", size,
		                 limit);
	reader->frame = (struct frame){header[3], malloc((size_t)size + 1), size};
	if (!reader->frame.payload)
		return error_set(err, "no memory for a message of %u bytes", size);
	reader->frame.payload[size] = '\0';
	return true;
}

static ssize_t receive(struct frame_reader *reader, int fd)
{
	if (reader->received < FRAME_HEADER_SIZE)
		return recv(fd, reader->header + reader->received,
		            FRAME_HEADER_SIZE - reader->received, MSG_DONTWAIT);

	const size_t stored = reader->received - FRAME_HEADER_SIZE;

	return recv(fd, reader->frame.payload + stored, reader->frame.size - stored, MSG_DONTWAIT);
}

enum frame_status frame_read(struct frame_reader *reader, int fd, size_t limit, struct frame *frame,
                             struct error *err)
{
	while (reader->received < FRAME_HEADER_SIZE + reader->frame.size) {
		const ssize_t got = receive(reader, fd);

		if (got < 0 && (errno == EAGAIN || errno == EINTR))
			return FRAME_PENDING;
		if (got <= 0) {
			error_set(err, "the connection was closed");
			return FRAME_CLOSED;
		}
		reader->received += (size_t)got;
		if (reader->received == FRAME_HEADER_SIZE && !begin_payload(reader, limit, err))
			return FRAME_BROKEN;
	}
	*frame = reader->frame;
	*reader = (struct frame_reader){0};
	return FRAME_WHOLE;
}

void frame_reader_clear(struct frame_reader *reader)
{
	free(reader->frame.payload);
	*reader = (struct frame_reader){0};
}

/* One call of sendmsg, for what follows the first *sent bytes of the frame. */
static bool send_rest(int fd, enum frame_type type, const void *payload, size_t size, size_t *sent,
                      int flags)
{
	unsigned char header[FRAME_HEADER_SIZE] = {'S', 'T', FRAME_VERSION, type};
	const uint32_t size_on_wire = htonl((uint32_t)size);
	const size_t of_header = *sent < sizeof(header) ? *sent : sizeof(header);
	const size_t of_payload = *sent - of_header;
	const union {
		const void *given;
		char *for_iovec;
	} body = {payload};
	struct iovec parts[] = {{header + of_header, sizeof(header) - of_header},
	                        {size ? body.for_iovec + of_payload : NULL, size - of_payload}};
	const struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};

	memcpy(header + 4, &size_on_wire, sizeof(size_on_wire));

	const ssize_t taken = sendmsg(fd, &message, MSG_NOSIGNAL | flags);

	if (taken > 0)
		*sent += (size_t)taken;
	return taken >= 0 || errno == EINTR;
}

bool frame_write(int fd, enum frame_type type, const void *payload, size_t size)
{
	for (size_t sent = 0; sent < FRAME_HEADER_SIZE + size;) {
		if (send_rest(fd, type, payload, size, &sent, 0))
			continue;
		if (sent && errno == EAGAIN)
			errno = ETIMEDOUT;
		return false;
	}
	return true;
}

enum frame_status frame_write_some(int fd, const struct frame *frame, size_t *sent)
{
	if (!send_rest(fd, frame->type, frame->payload, frame->size, sent, MSG_DONTWAIT))
		return errno == EAGAIN ? FRAME_PENDING : FRAME_CLOSED;
	return *sent == FRAME_HEADER_SIZE + frame->size ? FRAME_WHOLE : FRAME_PENDING;
}
