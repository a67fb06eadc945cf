#include "tools/agent/connection.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/client/credential.h"
#include "tools/agent/agent.h"
#include "tools/client/agent_socket.h"

enum {
	IO_TIMEOUT_MS = 5000, /* for the client to write or read, and for munged */
	/* If slurmdbd is in trouble for this long, the client stops waiting and sends its job. The
	 * hook waits too, and can tell the user why. */
	TROUBLE_MS = 5000,
	MAX_NONCE_LENGTH = 64,
};

struct connection *connection_create(const struct local_config *local, int fd,
                                     enum listener_kind listener, peer_t peer)
{
	struct connection *connection = must_alloc(1, sizeof(*connection));

	*connection = (struct connection){
		.fd = fd,
		.listener = listener,
		.peer = peer,
		.deadline = clock_ms() + IO_TIMEOUT_MS,
		.asker.uid = UID_UNKNOWN,
	};
	/* On the port, even root has only the rights that slurmctld would give. */
	if (listener == LISTENER_LOCAL)
		connection->asker = (struct asker){(uid_t)peer, local_is_admin(local, (uid_t)peer)};
	return connection;
}

void connection_destroy(struct connection *connection)
{
	close(connection->fd);
	frame_reader_clear(&connection->reader);
	free(connection->request.payload);
	free(connection->reply.payload);
	free(connection->response.output);
	free(connection);
}

short connection_events(const struct connection *connection)
{
	if (connection->phase == PHASE_READING)
		return POLLIN;
	return connection->phase == PHASE_WRITING ? POLLOUT : 0;
}

static void set_reply(struct connection *connection, struct reply reply)
{
	reply.reply_to = connection->query.nonce;
	free(connection->reply.payload);
	connection->reply.payload = must_have(reply_encode(&reply, &connection->reply.size));
}

static void send_reply(struct connection *connection, struct reply reply, enum phase next)
{
	const bool needs_credential =
		connection->listener == LISTENER_PORT && connection->asker.uid != UID_UNKNOWN;

	set_reply(connection, reply);
	if (connection->reply.size > (needs_credential ? CREDENTIAL_MAX_SIZE : REPLY_MAX_SIZE))
		set_reply(connection,
		          (struct reply){.error = "the answer is too long: ask for less"});
	connection->reply.type = needs_credential ? FRAME_MUNGED_REPLY : FRAME_REPLY;
	connection->sent = 0;
	connection->phase = needs_credential ? PHASE_ENCODING : PHASE_WRITING;
	connection->phase_after_writing = next;
	connection->deadline = clock_ms() + IO_TIMEOUT_MS;
}

static void send_error(struct connection *connection, const char *why)
{
	send_reply(connection, (struct reply){.error = why}, PHASE_OVER);
}

static void send_response(struct connection *connection)
{
	struct response *response = &connection->response;
	char wait[24];

	if (response->kind == RESPONSE_SLOW || response->kind == RESPONSE_ENROLLMENT) {
		snprintf(wait, sizeof(wait), "%u", response->wait_s + IO_TIMEOUT_MS / 1000);
		send_reply(connection, (struct reply){.wait = wait},
		           response->kind == RESPONSE_SLOW ? PHASE_ANSWERING : PHASE_ENROLLING);
		return;
	}
	send_reply(
		connection,
		(struct reply){.output = response->output,
	                       .error = response->kind == RESPONSE_DONE ? NULL : response->err.text,
	                       .elsewhere = response->kind == RESPONSE_ELSEWHERE ? "" : NULL},
		PHASE_OVER);
	free(response->output);
	response->output = NULL;
}

/* A credential made for Slurm, or for another cluster's agent, is not a request to this agent. */
static bool is_addressed_here(const struct local_config *config, struct connection *connection,
                              struct error *err)
{
	struct query *query = &connection->query;

	if (query->nonce && strlen(query->nonce) > MAX_NONCE_LENGTH)
		query->nonce = NULL;
	if (connection->listener == LISTENER_LOCAL)
		return true;
	if (!query->nonce || !query->cluster)
		return error_set(err, "the request lacks a nonce or a cluster");
	return strcasecmp(query->cluster, config->cluster) == 0 ||
	       error_set(err, "this port is cluster %s's, not %.64s's", config->cluster,
	                 query->cluster);
}

static void take_query(struct agent *agent, struct connection *connection)
{
	const struct frame *request = &connection->request;
	struct error err;

	if (query_decode(request->payload, request->size, &connection->query, &err) &&
	    is_addressed_here(agent->config, connection, &err)) {
		query_answer(agent, &connection->query, &connection->asker, &connection->response);
		send_response(connection);
	} else {
		send_error(connection, err.text);
	}
}

static void read_request(struct agent *agent, struct connection *connection)
{
	const bool is_local = connection->listener == LISTENER_LOCAL;
	struct error err;
	const enum frame_status status = frame_read(&connection->reader, connection->fd,
	                                            QUERY_MAX_SIZE, &connection->request, &err);

	if (status == FRAME_CLOSED)
		connection->phase = PHASE_OVER;
	else if (status == FRAME_BROKEN)
		send_error(connection, err.text);
	else if (status == FRAME_PENDING)
		return;
	else if (connection->request.type != (is_local ? FRAME_QUERY : FRAME_MUNGED_QUERY))
		send_error(connection, is_local ? "that is not a request"
		                                : "a request on the port needs a munge credential");
	else if (is_local)
		take_query(agent, connection);
	else
		connection->phase = PHASE_DECODING;
}

/* The request is made again with each keepalive, since it may have been dropped. If it was not, the
 * repeat is ignored. */
static void follow_enrollment(struct agent *agent, struct connection *connection, bool requests)
{
	const enum user_state state = plugin_link_user_state(&agent->link, connection->asker.uid);
	const char *trouble = database_trouble(agent);

	if (!*trouble)
		connection->untroubled_at = clock_ms();
	if (state == USER_KNOWN)
		send_reply(connection, (struct reply){0}, PHASE_OVER);
	else if (state == USER_EXCLUDED || (state == USER_ENROLLABLE && connection->is_refused))
		send_error(connection, "you are not enrolled; \"steward explain\" says why");
	else if (clock_ms() - connection->untroubled_at > TROUBLE_MS)
		send_error(connection, trouble);
	else if (state == USER_ENROLLABLE && requests)
		enrollments_add(agent, &(struct miss){.wait_id = WAIT_ID_CLIENT,
		                                      .uid = connection->asker.uid});
}

static void write_reply(struct agent *agent, struct connection *connection)
{
	const enum frame_status status =
		frame_write_some(connection->fd, &connection->reply, &connection->sent);

	if (status == FRAME_PENDING)
		return;
	connection->phase = status == FRAME_WHOLE ? connection->phase_after_writing : PHASE_OVER;
	connection->deadline = clock_ms() + connection->response.wait_s * INT64_C(1000);
	connection->keepalive_due = clock_ms() + KEEPALIVE_INTERVAL_MS;
	connection->untroubled_at = clock_ms();
	if (connection->phase == PHASE_ENROLLING)
		follow_enrollment(agent, connection, true);
}

/* So a client can tell an agent that is at work from one that is frozen. */
static void keep_alive(struct connection *connection)
{
	if (!connection->keepalive_due || clock_ms() < connection->keepalive_due)
		return;
	connection->keepalive_due = clock_ms() + KEEPALIVE_INTERVAL_MS;
	if (!frame_write(connection->fd, FRAME_KEEPALIVE, NULL, 0) && !connection->is_in_task)
		connection->phase = PHASE_OVER;
}

static void give_up(struct connection *connection)
{
	if (connection->phase == PHASE_ANSWERING || connection->phase == PHASE_ENROLLING)
		send_error(connection, "the agent is busy; try again");
	else
		connection->phase = PHASE_OVER;
}

void connection_step(struct agent *agent, struct connection *connection, bool is_ready)
{
	const bool is_late = clock_ms() >= connection->deadline;

	if (is_late && connection->is_in_task)
		shutdown(connection->fd, SHUT_RDWR); /* it is freed once the thread is back */
	else if (is_late)
		give_up(connection);
	else if (connection->phase == PHASE_READING && is_ready)
		read_request(agent, connection);
	else if (connection->phase == PHASE_ENROLLING)
		follow_enrollment(agent, connection, clock_ms() >= connection->keepalive_due);

	if (connection->phase == PHASE_WRITING)
		write_reply(agent, connection);
	else if (connection->phase != PHASE_OVER)
		keep_alive(connection);
}

bool serve_client(struct task *task)
{
	const char *munge_socket = task->config->munge_socket;
	struct connection *connection = task->client.connection;
	struct error *err = &connection->response.err;
	uid_t writer;

	if (connection->phase == PHASE_ANSWERING) {
		query_answer_slowly(task, &connection->query, &connection->asker,
		                    &connection->response);
		return true;
	}
	if (connection->phase == PHASE_ENCODING)
		return credential_encode(munge_socket, &connection->reply, connection->asker.uid,
		                         err);
	/* munge names the writer of an expired or replayed credential too. */
	if (!credential_decode(munge_socket, &connection->request, &writer, err))
		return false;
	connection->asker.uid = writer;
	return true;
}

void finish_serve_client(struct agent *agent, struct task *task)
{
	struct connection *connection = task->client.connection;

	connection->is_in_task = false;
	if (connection->phase == PHASE_ANSWERING) {
		send_response(connection);
	} else if (connection->phase == PHASE_ENCODING) {
		connection->phase = task->ok ? PHASE_WRITING : PHASE_OVER;
	} else if (task->ok) {
		connection->peer = connection->asker.uid;
		take_query(agent, connection);
	} else {
		send_error(connection, connection->response.err.text);
	}
}
