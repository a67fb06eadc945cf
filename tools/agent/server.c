#include "tools/agent/server.h"

#include <poll.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "tools/agent/agent.h"
#include "tools/agent/connection.h"

enum {
	MAX_ACCEPTED_PER_TURN = 32,
	MAX_AT_MUNGED = 2, /* slurmctld needs it too */
	MAX_ANSWERS_HELD = 8,
	MAX_ANSWERS_PER_USER = 2,
	LOAD_SLOTS = 1021,
	QUIET_BIND_MS =
		10000, /* after a reconfigure, the old agent has both listeners for a moment */
};

/* How many connections each peer has. Two that share a slot only look heavier than they are. */
struct loads {
	uint16_t slots[LOAD_SLOTS];
};

void server_open(struct server *server)
{
	server->listeners = (struct listeners){.fds = {-1, -1}};
	server->clients[LISTENER_LOCAL].capacity = MAX_LOCAL_CONNECTIONS;
	server->clients[LISTENER_PORT].capacity = MAX_PORT_CONNECTIONS;
}

static struct loads weigh(const struct clients *clients)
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

static void sweep(struct clients *clients)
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

/* The heaviest peer loses its oldest connection. An honest client speaks at once, so within a
 * peer those that have not go first. Those in a task are too few to fill the list. */
static void drop_one(struct clients *clients)
{
	const struct loads loads = weigh(clients);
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
	sweep(clients);
}

static void admit_callers(struct agent *agent, enum listener_kind kind)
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

static struct work survey(const struct clients *clients)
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

/* The oldest of the lightest peer, or NULL. */
static struct connection *next_to_serve(const struct clients *clients, const struct loads *loads)
{
	const struct work work = survey(clients);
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
	const struct loads loads = weigh(clients);

	for (struct connection *next; (next = next_to_serve(clients, &loads));) {
		struct task *task = task_create(agent, TASK_SERVE_CLIENT);

		task->client.connection = next;
		task->client.daemons_differ = health_has(&agent->health, PROBLEM_DIFFERENCE);
		task->client.controller_answers = controller_current_checksum(agent) != 0;
		task->client.may_ask_database =
			database_is_ready(agent) && !health_has(&agent->health, PROBLEM_STALL);
		/* With no thread to be had, it is tried again until its deadline. */
		if (!task_start(agent, task))
			return;
		next->is_in_task = true;
		next->holds_answer |= next->phase == PHASE_ANSWERING;
	}
}

/* Those who wait for an enrollment that was refused need wait no longer. */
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
		sweep(clients);
		if ((fds++)->revents)
			admit_callers(agent, kind);
		start_tasks(agent, clients);
	}
	agent->enrollments.refused_count = 0;
}
