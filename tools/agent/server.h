/* The agent's two listeners: the local socket, and the port while this controller is active and the
 * policy sets one. No client can make the loop wait. The connections and threads that clients can
 * hold are bounded, and when they run out, the client who has the most gives way. */
#ifndef STEWARD_SERVER_H
#define STEWARD_SERVER_H

#include <poll.h>

#include "tools/agent/connection.h"

/* Together they stay below the usual limit of 1,024 descriptors. */
enum { MAX_LOCAL_CONNECTIONS = 256, MAX_PORT_CONNECTIONS = 512 };
enum { SERVER_MAX_FDS = MAX_LOCAL_CONNECTIONS + MAX_PORT_CONNECTIONS + LISTENER_COUNT };

/* Each listener has its own, so that a flood at one leaves the other alone. */
struct clients {
	size_t capacity, count;
	struct connection *connections[MAX_PORT_CONNECTIONS]; /* oldest first */
};

struct listeners {
	int fds[LISTENER_COUNT];
	uint16_t port;
	int64_t paused_until;
};

struct server {
	struct listeners listeners;
	struct clients clients[LISTENER_COUNT];
};

void server_open(struct server *server);

/* Fills in what to wait for, and gives the count. server_step takes the same array back. */
size_t server_fds(const struct server *server, struct pollfd *fds);
void server_step(struct agent *agent, const struct pollfd *fds);

#endif
