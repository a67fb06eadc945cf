#include "tools/agent/server.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/wire/frame.h"
#include "tools/agent/channel.h"
#include "tools/agent/health.h"
#include "tools/agent/respond.h"
#include "tools/engine/agent_socket.h"

enum {
	PATIENCE_S = 5,
	MAX_WORKERS = 16,
	QUIET_BIND_MS = 10000, /* after a reconfigure, the old agent has the name for a moment */
};

struct connection {
	int fd;
	int64_t since;
	struct asker asker;
	struct frame_reader reader;
	struct frame frame;
	struct query query;
};

static const struct local_config *config;
static int listener = -1;
static int64_t opened_at;
static struct connection *connections[MAX_CONNECTIONS]; /* oldest first */
static size_t connection_count;
static atomic_size_t worker_count; /* a bound; it orders nothing */

static void listen_if_need_be(void)
{
	struct error err;

	if (listener < 0)
		listener = agent_socket_listen(config, &err);
	if (listener >= 0)
		health_clear(CONCERN_SOCKET);
	else if (clock_ms() - opened_at > QUIET_BIND_MS)
		health_set(CONCERN_SOCKET, "%s", err.text);
}

void server_open(const struct local_config *local)
{
	config = local;
	opened_at = clock_ms();
	listen_if_need_be();
}

static void hang_up(struct connection *connection)
{
	close(connection->fd);
	frame_reader_clear(&connection->reader);
	free(connection->frame.payload);
	free(connection);
}

static void send_reply(struct connection *connection, char *reply, size_t size)
{
	frame_write(connection->fd, FRAME_REPLY, reply, size);
	free(reply);
	hang_up(connection);
}

static void answer(struct connection *connection)
{
	size_t size;
	char *reply = respond(&connection->query, &connection->asker, &size);

	send_reply(connection, reply, size);
}

static void turn_down(struct connection *connection, const char *why)
{
	size_t size;
	char *reply = must_have(reply_encode(&(struct reply){.error = why}, &size));

	send_reply(connection, reply, size);
}

static void *answer_in_thread(void *argument)
{
	struct connection *connection = argument;

	/* A long reply may wait for its reader here, where that holds up nobody else. */
	fcntl(connection->fd, F_SETFL, 0);
	setsockopt(connection->fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = PATIENCE_S},
	           sizeof(struct timeval));
	answer(connection);
	atomic_fetch_sub(&worker_count, 1);
	return NULL;
}

static void dispatch(struct connection *connection)
{
	const struct frame *frame = &connection->frame;
	struct error err;

	if (frame->type != FRAME_QUERY) {
		turn_down(connection, "that is not a request");
	} else if (!query_decode(frame->payload, frame->size, &connection->query, &err)) {
		turn_down(connection, err.text);
	} else if (respond_is_quick(&connection->query)) {
		answer(connection);
	} else if (atomic_fetch_add(&worker_count, 1) >= MAX_WORKERS ||
	           !thread_start(answer_in_thread, connection)) {
		atomic_fetch_sub(&worker_count, 1);
		turn_down(connection, "the agent is busy; try again");
	}
}

/* False once the connection is no longer the caller's. */
static bool serve(struct connection *connection, bool is_readable)
{
	struct error err;
	const enum frame_status status =
		is_readable ? frame_read(&connection->reader, connection->fd, QUERY_MAX_SIZE,
	                                 &connection->frame, &err)
			    : FRAME_PENDING;

	if (status == FRAME_PENDING && clock_ms() - connection->since < PATIENCE_S * INT64_C(1000))
		return true;
	if (status == FRAME_WHOLE)
		dispatch(connection);
	else if (status == FRAME_BROKEN)
		turn_down(connection, err.text);
	else
		hang_up(connection);
	return false;
}

static void admit(int fd)
{
	struct connection *connection = must_alloc(1, sizeof(*connection));
	const uid_t uid = agent_socket_peer(fd);

	*connection = (struct connection){
		.fd = fd, .since = clock_ms(), .asker = {uid, local_is_admin(config, uid)}};
	if (!serve(connection, true))
		return;
	/* An honest client speaks at once, so the oldest is the one to lose. */
	if (connection_count == MAX_CONNECTIONS) {
		hang_up(connections[0]);
		memmove(connections, connections + 1,
		        --connection_count * sizeof(struct connection *));
	}
	connections[connection_count++] = connection;
}

size_t server_fds(struct pollfd *fds)
{
	for (size_t i = 0; i < connection_count; i++)
		fds[i] = (struct pollfd){.fd = connections[i]->fd, .events = POLLIN};
	fds[connection_count] = (struct pollfd){.fd = listener, .events = POLLIN};
	return connection_count + 1;
}

void server_step(const struct pollfd *fds)
{
	const bool has_callers = fds[connection_count].revents != 0;
	size_t left = 0;

	for (size_t i = 0; i < connection_count; i++)
		if (serve(connections[i], fds[i].revents != 0))
			connections[left++] = connections[i];
	connection_count = left;
	for (size_t taken = 0; has_callers && taken < MAX_CONNECTIONS / 4; taken++) {
		const int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

		if (fd < 0)
			break;
		admit(fd);
	}
	listen_if_need_be();
}
