#include "tools/agent/server.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/client/credential.h"
#include "tools/agent/agent.h"

enum {
	MAX_ACCEPTED_PER_TURN = 32,
	MAX_AT_MUNGED = 2, /* calls at once; slurmctld needs munged too */
	MAX_ANSWERS_HELD = 8,
	MAX_ANSWERS_PER_USER = 2,
	LOAD_SLOTS = 1021,
	/* After a reconfigure, the old agent has both listeners for a moment. */
	QUIET_BIND_MS = 10000,
	/* With no descriptor to be had a listener stays readable, and the loop would spin. */
	ACCEPT_PAUSE_MS = 100,
};

/* How many connections each peer has. Two that share a slot only seem to have more than they do. */
struct loads {
	uint16_t slots[LOAD_SLOTS];
};

static bool set_option(int fd, int level, int name, int value)
{
	return setsockopt(fd, level, name, &value, sizeof(value)) == 0;
}

/* -1, with errno set, on failure. */
static int listen_at(const void *address, socklen_t size)
{
	const int family = ((const struct sockaddr *)address)->sa_family;
	const int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0)
		return -1;
	if ((family == AF_UNIX || (set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1) &&
	                           set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1))) &&
	    (family != AF_INET6 || set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0)) &&
	    bind(fd, address, size) == 0 && listen(fd, SOMAXCONN) == 0)
		return fd;

	const int cause = errno;

	close(fd);
	errno = cause;
	return -1;
}

static int listen_locally(const char *cluster, struct names *problems)
{
	struct sockaddr_un address;
	const socklen_t size = local_socket_address(cluster, &address);
	const int fd = listen_at(&address, size);

	if (fd < 0)
		names_add_line(problems, "cannot listen on @%s: %s. \"ss -xlp\" shows who does",
		               address.sun_path + 1, strerror(errno));
	return fd;
}

static int listen_on_port(uint16_t port, struct names *problems)
{
	const struct sockaddr_in6 both = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
	const struct sockaddr_in four = {.sin_family = AF_INET, .sin_port = htons(port)};
	int fd = listen_at(&both, sizeof(both));

	if (fd < 0 && errno == EAFNOSUPPORT)
		fd = listen_at(&four, sizeof(four));
	if (fd < 0)
		names_add_line(
			problems,
			"cannot listen on port %u: %s. Give each cluster of this host a free "
			"Port above 1023",
			port, strerror(errno));
	return fd;
}

/* Opens, moves and closes them; 0 is no port. Adds a line to problems for each that fails. */
static void listeners_follow(struct listeners *listeners, const char *cluster, uint16_t port,
                             struct names *problems)
{
	int *fds = listeners->fds;

	if (port != listeners->port && fds[LISTENER_PORT] >= 0) {
		close(fds[LISTENER_PORT]);
		fds[LISTENER_PORT] = -1;
	}
	listeners->port = port;
	if (port && fds[LISTENER_PORT] < 0)
		fds[LISTENER_PORT] = listen_on_port(port, problems);
	if (fds[LISTENER_LOCAL] < 0)
		fds[LISTENER_LOCAL] = listen_locally(cluster, problems);
}

/* What to poll; -1 while it is closed or paused. */
static int listener_fd(const struct listeners *listeners, enum listener_kind kind)
{
	return clock_ms() < listeners->paused_until ? -1 : listeners->fds[kind];
}

union address {
	struct sockaddr any;
	struct sockaddr_in four;
	struct sockaddr_in6 six;
};

static peer_t peer_at(const union address *address)
{
	const uint64_t hash =
		address->any.sa_family == AF_INET
			? hash_bytes(HASH_SEED, &address->four.sin_addr, sizeof(struct in_addr))
			: hash_bytes(HASH_SEED, &address->six.sin6_addr, sizeof(struct in6_addr));

	return hash | UINT64_C(1) << 63;
}

/* A connection that does not block, or -1. */
static int listener_accept(struct listeners *listeners, enum listener_kind kind, peer_t *peer)
{
	union address address = {0};
	const int fd = accept4(listeners->fds[kind], &address.any, &(socklen_t){sizeof(address)},
	                       SOCK_CLOEXEC | SOCK_NONBLOCK);

	if (fd >= 0)
		*peer = kind == LISTENER_LOCAL ? local_socket_peer(fd) : peer_at(&address);
	else if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM)
		listeners->paused_until = clock_ms() + ACCEPT_PAUSE_MS;
	return fd;
}

void server_open(struct server *server)
{
	server->listeners = (struct listeners){.fds = {-1, -1}};
	server->clients[LISTENER_LOCAL].capacity = MAX_LOCAL_CONNECTIONS;
	server->clients[LISTENER_PORT].capacity = MAX_PORT_CONNECTIONS;
}

static struct loads count_by_peer(const struct clients *clients)
{
	struct loads loads = {0};

	for (size_t i = 0; i < clients->count; i++)
		loads.slots[clients->connections[i]->peer % LOAD_SLOTS]++;
	return loads;
}

static unsigned load_of(const struct loads *loads, const struct connection *connection)
{
	return loads->slots[connection->peer % LOAD_SLOTS];
}

static void remove_finished(struct clients *clients)
{
	size_t left = 0;

	for (size_t i = 0; i < clients->count; i++) {
		if (clients->connections[i]->phase == PHASE_OVER)
			connection_destroy(clients->connections[i]);
		else
			clients->connections[left++] = clients->connections[i];
	}
	clients->count = left;
}

/* The peer with the most connections loses its oldest, and first one that has sent no request: an
 * honest client sends at once. Connections in a task stay; they are too few to fill the list. */
static void drop_one(struct clients *clients)
{
	const struct loads loads = count_by_peer(clients);
	struct connection *loser = NULL;
	unsigned worst = 0;

	for (size_t i = 0; i < clients->count; i++) {
		struct connection *connection = clients->connections[i];
		const unsigned rank =
			2 * load_of(&loads, connection) + (connection->phase == PHASE_READING);

		if (rank > worst && !connection->is_in_task) {
			worst = rank;
			loser = connection;
		}
	}
	if (loser)
		loser->phase = PHASE_OVER;
	remove_finished(clients);
}

static void accept_clients(struct agent *agent, enum listener_kind kind)
{
	struct clients *clients = &agent->server.clients[kind];
	peer_t peer;

	for (int fd, taken = 0; taken < MAX_ACCEPTED_PER_TURN &&
	                        (fd = listener_accept(&agent->server.listeners, kind, &peer)) >= 0;
	     taken++) {
		struct connection *connection = connection_create(agent->config, fd, kind, peer);

		connection_step(agent, connection, true);
		if (connection->phase == PHASE_OVER) {
			connection_destroy(connection);
			continue;
		}
		if (clients->count == clients->capacity)
			drop_one(clients);
		clients->connections[clients->count++] = connection;
	}
}

static bool needs_munged(const struct connection *connection)
{
	return connection->phase == PHASE_DECODING || connection->phase == PHASE_ENCODING;
}

/* The tasks under way for one listener's clients. */
struct work {
	size_t at_munged, answer_count;
	peer_t answers[MAX_ANSWERS_HELD];
};

static struct work count_work(const struct clients *clients)
{
	struct work work = {0};

	for (size_t i = 0; i < clients->count; i++) {
		const struct connection *connection = clients->connections[i];

		work.at_munged += connection->is_in_task && needs_munged(connection);
		if (connection->holds_answer)
			work.answers[work.answer_count++] = connection->peer;
	}
	return work;
}

static bool may_start(const struct work *work, const struct connection *connection)
{
	size_t own = 0;

	if (connection->is_in_task)
		return false;
	if (needs_munged(connection))
		return work->at_munged < MAX_AT_MUNGED;
	for (size_t i = 0; i < work->answer_count; i++)
		own += work->answers[i] == connection->peer;
	return connection->phase == PHASE_ANSWERING && work->answer_count < MAX_ANSWERS_HELD &&
	       own < MAX_ANSWERS_PER_USER;
}

/* The oldest connection of the peer with the fewest, or NULL. */
static struct connection *next_to_serve(const struct clients *clients, const struct loads *loads)
{
	const struct work work = count_work(clients);
	struct connection *next = NULL;

	for (size_t i = 0; i < clients->count; i++) {
		struct connection *connection = clients->connections[i];

		if (may_start(&work, connection) &&
		    (!next || load_of(loads, connection) < load_of(loads, next)))
			next = connection;
	}
	return next;
}

static void start_tasks(struct agent *agent, const struct clients *clients)
{
	const struct loads loads = count_by_peer(clients);

	for (struct connection *next; (next = next_to_serve(clients, &loads));) {
		struct task *task = task_create(agent, TASK_SERVE_CLIENT);

		task->client.connection = next;
		task->client.daemons_differ = health_has(&agent->health, PROBLEM_DIFFERENCE);
		task->client.controller_answers = controller_current_checksum(agent) != 0;
		task->client.may_ask_database =
			database_is_ready(agent) && !health_has(&agent->health, PROBLEM_STALL);
		/* With no thread to be had, it is tried again until its deadline. */
		if (!task_start(task))
			return;
		next->is_in_task = true;
		next->holds_answer |= next->phase == PHASE_ANSWERING;
	}
}

/* Marks the clients that wait for an enrollment which has just been refused. */
static void note_refusals(const struct pending_enrollments *pending, const struct clients *clients)
{
	for (size_t i = 0; i < pending->refused_count; i++)
		for (size_t j = 0; j < clients->count; j++)
			if (clients->connections[j]->phase == PHASE_ENROLLING &&
			    clients->connections[j]->peer == pending->refused_clients[i])
				clients->connections[j]->is_refused = true;
}

size_t server_fds(const struct server *server, struct pollfd *fds)
{
	struct pollfd *next = fds;

	for (enum listener_kind kind = 0; kind < LISTENER_COUNT; kind++) {
		for (size_t i = 0; i < server->clients[kind].count; i++) {
			const struct connection *connection = server->clients[kind].connections[i];
			const short events = connection_events(connection);

			*next++ = (struct pollfd){.fd = events ? connection->fd : -1,
			                          .events = events};
		}
		*next++ = (struct pollfd){.fd = listener_fd(&server->listeners, kind),
		                          .events = POLLIN};
	}
	return (size_t)(next - fds);
}

static void follow_listeners(struct agent *agent)
{
	const uint16_t port =
		agent->controller.role == ROLE_ACTIVE ? agent->policy->view->settings.port : 0;
	struct names problems = {0};

	listeners_follow(&agent->server.listeners, agent->config->cluster, port, &problems);
	if (clock_ms() - agent->controller.started_at > QUIET_BIND_MS)
		health_set_all(&agent->health, PROBLEM_SOCKET, &problems);
	names_clear(&problems);
}

void server_step(struct agent *agent, const struct pollfd *fds)
{
	/* First, so that whoever is told that the policy is applied finds the port open. */
	follow_listeners(agent);
	for (enum listener_kind kind = 0; kind < LISTENER_COUNT; kind++) {
		struct clients *clients = &agent->server.clients[kind];

		note_refusals(&agent->enrollments, clients);
		for (size_t i = 0; i < clients->count; i++)
			connection_step(agent, clients->connections[i], (fds++)->revents != 0);
		remove_finished(clients);
		if ((fds++)->revents)
			accept_clients(agent, kind);
		start_tasks(agent, clients);
	}
	agent->enrollments.refused_count = 0;
}
