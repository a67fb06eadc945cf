/* Stands in for stewardd: runs the real one, and spoils the link between it and the plugin in the
 * way that the name of a file in /run/faults says. Each fault holds for as long as its file does.
 *
 *   corrupt     a byte of each snapshot is changed
 *   truncated   each snapshot loses its second half
 *   torn        half a snapshot is sent, and then we end
 *   huge        a snapshot claims to have 4 GiB
 *   garbled     each heartbeat loses its last byte
 *   deaf        nothing that the plugin sends is read */
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/snapshot/snapshot.h"
#include "common/wire/frame.h"

#define FAULT(name) (access("/run/faults/" name, F_OK) == 0)

static void send_torn(const struct frame *frame, uint32_t claimed_size)
{
	const unsigned char header[] = {'S',
	                                'T',
	                                FRAME_VERSION,
	                                FRAME_SNAPSHOT,
	                                claimed_size >> 24,
	                                claimed_size >> 16,
	                                claimed_size >> 8,
	                                claimed_size};

	send(AGENT_SOCKET_FD, header, sizeof(header), 0);
	send(AGENT_SOCKET_FD, frame->payload, frame->size / 2, 0);
}

static void spoil(struct frame *frame)
{
	if (FAULT("corrupt"))
		frame->payload[frame->size / 2] ^= 1;
	if (FAULT("truncated"))
		frame->size /= 2;
	if (FAULT("huge"))
		send_torn(frame, UINT32_MAX);
	if (FAULT("torn")) {
		send_torn(frame, (uint32_t)frame->size);
		_exit(3);
	}
}

static void pass_on(struct frame_reader *reader, int from, int to)
{
	struct frame frame;
	struct error err;
	const enum frame_status status = frame_read(reader, from, SNAPSHOT_MAX_SIZE, &frame, &err);

	if (status == FRAME_PENDING)
		return;
	if (status != FRAME_WHOLE)
		_exit(0);
	if (frame.type == FRAME_SNAPSHOT)
		spoil(&frame);
	if (frame.type == FRAME_HEARTBEAT && FAULT("garbled"))
		frame.size--;
	frame_write(to, frame.type, frame.payload, frame.size);
	free(frame.payload);
}

int main(int argc, char **argv)
{
	struct frame_reader from_agent = {0}, from_plugin = {0};
	int ends[2];

	(void)argc;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return 1;
	if (fork() == 0) {
		dup2(ends[1], AGENT_SOCKET_FD);
		execv("/opt/steward/real/stewardd", argv);
		_exit(1);
	}
	close(ends[1]);
	for (;;) {
		struct pollfd fds[] = {
			{.fd = ends[0], .events = POLLIN},
			{.fd = AGENT_SOCKET_FD, .events = FAULT("deaf") ? 0 : POLLIN},
		};

		poll(fds, COUNT_OF(fds), 100);
		if (fds[0].revents)
			pass_on(&from_agent, ends[0], AGENT_SOCKET_FD);
		if (fds[1].revents && !FAULT("deaf")) /* it may have begun during the poll */
			pass_on(&from_plugin, AGENT_SOCKET_FD, ends[0]);
	}
}
