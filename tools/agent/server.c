#include "tools/agent/server.h"

#include <stdlib.h>

#include "tools/agent/channel.h"
#include "tools/agent/connection.h"

enum {
	MAX_ACCEPTED_PER_TURN = 32,
	MAX_AT_MUNGED = 2, /* slurmctld needs it too */
	MAX_ANSWERS_HELD = 8,
	MAX_ANSWERS_PER_USER = 2,
	LOAD_SLOTS = 1021,
};

/* Each entrance has its own, so that a flood at one leaves the other alone. */
struct room {
	size_t capacity, count;
	struct connection *connections[MAX_PORT_CONNECTIONS]; /* oldest first */
};

/* How many connections each party has. Two that share a slot only look heavier than they are. */
struct loads {
	uint16_t slots[LOAD_SLOTS];
};

static const struct local_config *config;
static struct channel *errands_done;
static struct room rooms[LISTENER_COUNT] = {
	[LISTENER_LOCAL] = {.capacity = MAX_LOCAL_CONNECTIONS},
	[LISTENER_PORT] = {.capacity = MAX_PORT_CONNECTIONS},
};

void server_open(const struct local_config *local)
{
	config = local;
	errands_done = channel_create();
	entrances_open(config);
}

static struct loads weigh(const struct room *room)
{
	struct loads loads = {0};

	for (size_t i = 0; i < room->count; i++)
		loads.slots[room->connections[i]->party % LOAD_SLOTS]++;
	return loads;
}

static unsigned load_of(const struct loads *loads, const struct connection *connection)
{
	return loads->slots[connection->party % LOAD_SLOTS];
}

static void sweep(struct room *room)
{
	size_t left = 0;

	for (size_t i = 0; i < room->count; i++) {
		if (room->connections[i]->phase == PHASE_OVER)
			connection_destroy(room->connections[i]);
		else
			room->connections[left++] = room->connections[i];
	}
	room->count = left;
}

/* The heaviest party loses its oldest connection. An honest client speaks at once, so within a
 * party those that have not go first. Errands are too few to fill a room. */
static void make_room(struct room *room)
{
	const struct loads loads = weigh(room);
	struct connection *loser = NULL;
	unsigned worst = 0;

	for (size_t i = 0; i < room->count; i++) {
		struct connection *connection = room->connections[i];
		const unsigned rank =
			2 * load_of(&loads, connection) + (connection->phase == PHASE_READING);

		if (rank > worst && !connection->is_on_errand) {
			worst = rank;
			loser = connection;
		}
	}
	if (loser)
		loser->phase = PHASE_OVER;
	sweep(room);
}

static void admit_callers(enum listener_kind entrance)
{
	struct room *room = &rooms[entrance];
	party_t party;

	for (int fd, taken = 0;
	     taken < MAX_ACCEPTED_PER_TURN && (fd = entrance_accept(entrance, &party)) >= 0;
	     taken++) {
		struct connection *connection = connection_create(config, fd, entrance, party);

		connection_step(connection, true);
		if (connection->phase == PHASE_OVER) {
			connection_destroy(connection);
			continue;
		}
		if (room->count == room->capacity)
			make_room(room);
		room->connections[room->count++] = connection;
	}
}

static bool needs_munged(const struct connection *connection)
{
	return connection->phase == PHASE_DECODING || connection->phase == PHASE_ENCODING;
}

/* The errands under way in a room. */
struct work {
	size_t at_munged, answer_count;
	party_t answers[MAX_ANSWERS_HELD];
};

static struct work survey(const struct room *room)
{
	struct work work = {0};

	for (size_t i = 0; i < room->count; i++) {
		const struct connection *connection = room->connections[i];

		work.at_munged += connection->is_on_errand && needs_munged(connection);
		if (connection->holds_answer)
			work.answers[work.answer_count++] = connection->party;
	}
	return work;
}

static bool may_start(const struct work *work, const struct connection *connection)
{
	size_t own = 0;

	if (connection->is_on_errand)
		return false;
	if (needs_munged(connection))
		return work->at_munged < MAX_AT_MUNGED;
	for (size_t i = 0; i < work->answer_count; i++)
		own += work->answers[i] == connection->party;
	return connection->phase == PHASE_ANSWERING && work->answer_count < MAX_ANSWERS_HELD &&
	       own < MAX_ANSWERS_PER_USER;
}

/* The oldest of the lightest party, or NULL. */
static struct connection *next_errand(const struct room *room, const struct loads *loads)
{
	const struct work work = survey(room);
	struct connection *next = NULL;

	for (size_t i = 0; i < room->count; i++) {
		struct connection *connection = room->connections[i];

		if (may_start(&work, connection) &&
		    (!next || load_of(loads, connection) < load_of(loads, next)))
			next = connection;
	}
	return next;
}

static void *run_errand(void *connection)
{
	connection_run_errand(connection);
	channel_put(errands_done, connection);
	return NULL;
}

static void start_errands(const struct room *room)
{
	const struct loads loads = weigh(room);

	/* With no thread to be had, it is tried again until its deadline. */
	for (struct connection *next;
	     (next = next_errand(room, &loads)) && thread_start(run_errand, next);) {
		next->is_on_errand = true;
		next->holds_answer |= next->phase == PHASE_ANSWERING;
	}
}

static void end_errands(void)
{
	const struct batch done = channel_take(errands_done, 0);

	for (size_t i = 0; i < done.count; i++) {
		struct connection *connection = done.items[i];

		connection->is_on_errand = false;
		connection_end_errand(connection);
	}
	free(done.items);
}

void server_note_refusal(uid_t uid)
{
	for (const struct room *room = rooms; room < rooms + LISTENER_COUNT; room++)
		for (size_t i = 0; i < room->count; i++)
			if (room->connections[i]->phase == PHASE_ENROLLING &&
			    room->connections[i]->party == uid)
				room->connections[i]->is_refused = true;
}

size_t server_fds(struct pollfd *fds)
{
	struct pollfd *next = fds;

	*next++ = (struct pollfd){.fd = channel_fd(errands_done), .events = POLLIN};
	for (enum listener_kind entrance = 0; entrance < LISTENER_COUNT; entrance++) {
		for (size_t i = 0; i < rooms[entrance].count; i++) {
			const struct connection *connection = rooms[entrance].connections[i];
			const short events = connection_events(connection);

			*next++ = (struct pollfd){.fd = events ? connection->fd : -1,
			                          .events = events};
		}
		*next++ = (struct pollfd){.fd = entrance_fd(entrance), .events = POLLIN};
	}
	return (size_t)(next - fds);
}

void server_step(const struct pollfd *fds)
{
	/* First, so that whoever is told that the policy is applied finds the port open. */
	entrances_follow();
	if ((fds++)->revents)
		end_errands();
	for (enum listener_kind entrance = 0; entrance < LISTENER_COUNT; entrance++) {
		struct room *room = &rooms[entrance];

		for (size_t i = 0; i < room->count; i++)
			connection_step(room->connections[i], (fds++)->revents != 0);
		sweep(room);
		if ((fds++)->revents)
			admit_callers(entrance);
		start_errands(room);
	}
}
