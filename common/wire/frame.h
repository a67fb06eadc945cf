/* Messages on a stream socket: "ST", a version, a type, a 32-bit big-endian size, the payload. */
#ifndef STEWARD_FRAME_H
#define STEWARD_FRAME_H

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

enum { FRAME_VERSION = 1, FRAME_HEADER_SIZE = 8 };

/* The descriptor on which the plugin hands the agent their socket. */
enum { AGENT_SOCKET_FD = 3 };

/* The numbers are part of the format. A reader skips a type that it does not know. */
enum frame_type {
	/* From the agent to the plugin. */
	FRAME_SNAPSHOT = 1,
	FRAME_HEARTBEAT = 2,
	FRAME_LOG_INFO = 3, /* a line for slurmctld's log */
	FRAME_LOG_ERROR = 4,
	/* From the plugin to the agent: see reports.h. */
	FRAME_MISS = 16,
	FRAME_EVENT = 17,
	FRAME_COUNTERS = 18,
	FRAME_RECEIPT = 19,   /* the 64-bit checksum of the snapshot that the hook now trusts */
	FRAME_REJECTION = 20, /* why the last snapshot was rejected; empty once one is taken */
	/* Between a client and the agent: see query.h. */
	FRAME_QUERY = 32,
	FRAME_REPLY = 33,
	FRAME_MUNGED_QUERY = 34, /* on the port: the same, inside a munge credential */
	FRAME_MUNGED_REPLY = 35,
	FRAME_KEEPALIVE = 36, /* empty: the agent is still at work on the query */
};

struct frame {
	enum frame_type type;
	char *payload; /* from malloc, with a NUL after it */
	size_t size;
};

/* Zeroed before the first read. */
struct frame_reader {
	unsigned char header[FRAME_HEADER_SIZE];
	size_t received;
	struct frame frame;
};

enum frame_status { FRAME_PENDING, FRAME_WHOLE, FRAME_CLOSED, FRAME_BROKEN };

/* Takes what the socket has, and never blocks. On FRAME_WHOLE the caller owns the payload. A frame
 * past the limit is FRAME_BROKEN before any of it is stored. */
enum frame_status frame_read(struct frame_reader *reader, int fd, size_t limit, struct frame *frame,
                             struct error *err);
void frame_reader_clear(struct frame_reader *reader);

/* Blocks unless the socket does not, and raises no SIGPIPE. False, with errno set, unless the whole
 * frame went: EAGAIN means that none of it did. */
bool frame_write(int fd, enum frame_type type, const void *payload, size_t size);

/* Gives the socket what it takes, and never blocks. *sent starts at 0, and keeps the place. */
enum frame_status frame_write_some(int fd, const struct frame *frame, size_t *sent);

#endif
