#include "common/client/conversation.h"

#include <errno.h>
#include <inttypes.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/client/credential.h"

enum { KEEPALIVES_MISSED = 4, MAX_WAIT_S = 24 * 60 * 60 };

static bool is_trusted(const struct conversation *conversation, uid_t uid)
{
	return uid == 0 || uid == conversation->slurm_uid;
}

static int connect_locally(struct conversation *conversation)
{
	struct sockaddr_un address;
	const socklen_t size = local_socket_address(conversation->cluster, &address);
	const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0 || connect(fd, (const struct sockaddr *)&address, size) < 0)
		error_set(&conversation->err, "the agent %s",
		          errno == EAGAIN ? "does not answer" : "is not running on this host");
	else if (!is_trusted(conversation, local_socket_peer(fd)))
		error_set(&conversation->err,
		          "the agent's socket is held by uid %u, not by SlurmUser",
		          local_socket_peer(fd));
	else
		return fd;
	if (fd >= 0)
		close(fd);
	return -1;
}

/* False if memory has run out. */
static bool copy(char **to, const char *text)
{
	return !text || (*to = strdup(text));
}

static bool compose_request(struct conversation *conversation, struct query query)
{
	uint64_t random[2];

	if (getrandom(random, sizeof(random), GRND_NONBLOCK) != sizeof(random))
		return false;
	snprintf(conversation->nonce, NONCE_SIZE, "%016" PRIx64 "%016" PRIx64, random[0],
	         random[1]);
	query.nonce = conversation->nonce;
	query.cluster = conversation->cluster;
	conversation->request.type = conversation->host ? FRAME_MUNGED_QUERY : FRAME_QUERY;
	conversation->request.payload = query_encode(&query, &conversation->request.size);
	return conversation->request.payload != NULL;
}

bool conversation_prepare(struct conversation *conversation, const struct destination *destination,
                          const char *host, const struct query *query)
{
	*conversation = (struct conversation){.port = destination->port,
	                                      .slurm_uid = destination->slurm_uid,
	                                      .fd = -1,
	                                      .timeout_ms = destination->timeout_ms};
	if (!copy(&conversation->host, host) ||
	    !copy(&conversation->cluster, destination->cluster) ||
	    !copy(&conversation->munge_socket, destination->munge_socket) ||
	    !compose_request(conversation, *query))
		return error_set(&conversation->err, "cannot make a request: %s", strerror(errno));
	return host || (conversation->fd = connect_locally(conversation)) >= 0;
}

void conversation_clear(struct conversation *conversation)
{
	if (conversation->fd >= 0)
		close(conversation->fd);
	free(conversation->cluster);
	free(conversation->munge_socket);
	free(conversation->host);
	free(conversation->request.payload);
	free(conversation->frame.payload);
}

/* The limit holds for connect and for each send. */
static int connect_within(const struct addrinfo *address, int64_t limit_ms, struct error *err)
{
	const int64_t ms = limit_ms > 0 ? limit_ms : 1;
	const struct timeval limit = {ms / 1000, ms % 1000 * 1000};
	const int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit)) == 0 &&
	    connect(fd, address->ai_addr, address->ai_addrlen) == 0)
		return fd;
	error_set(err, "%s", strerror(errno == EINPROGRESS ? ETIMEDOUT : errno));
	if (fd >= 0)
		close(fd);
	return -1;
}

static int connect_to_port(struct conversation *conversation)
{
	const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
	struct addrinfo *addresses;
	char service[8];
	int fd = -1;

	snprintf(service, sizeof(service), "%u", conversation->port);

	const int failure = getaddrinfo(conversation->host, service, &hints, &addresses);

	if (failure) {
		error_set(&conversation->err, "%s", gai_strerror(failure));
		return -1;
	}
	for (const struct addrinfo *address = addresses; address && fd < 0;
	     address = address->ai_next)
		fd = connect_within(
			address, (conversation->deadline - clock_ms()) / (address->ai_next ? 2 : 1),
			&conversation->err);
	freeaddrinfo(addresses);
	return fd;
}

static bool receive(struct conversation *conversation)
{
	struct frame_reader reader = {0};
	enum frame_status status = FRAME_PENDING;
	struct error *err = &conversation->err;

	free(conversation->frame.payload);
	conversation->frame = (struct frame){0};
	for (int64_t left;
	     status == FRAME_PENDING && (left = conversation->deadline - clock_ms()) > 0;) {
		poll(&(struct pollfd){.fd = conversation->fd, .events = POLLIN}, 1, (int)left);
		status = frame_read(&reader, conversation->fd, REPLY_MAX_SIZE, &conversation->frame,
		                    err);
	}
	frame_reader_clear(&reader);
	if (status == FRAME_PENDING)
		return error_set(err, "the agent did not answer in %g s",
		                 conversation->timeout_ms / 1000.0);
	return status == FRAME_WHOLE || error_set(err, "the agent did not answer: %s", err->text);
}

static bool decode(struct conversation *conversation)
{
	return reply_decode(conversation->frame.payload, conversation->frame.size,
	                    &conversation->reply, &conversation->err);
}

static bool open_reply(struct conversation *conversation)
{
	const struct reply *reply = &conversation->reply;
	struct error *err = &conversation->err;
	uid_t writer;

	if (!conversation->host)
		return decode(conversation);
	/* An agent that cannot decode our credential replies without one. Anybody could send such a
	 * reply, so its text goes into the error, and is never taken for an answer. */
	if (conversation->frame.type == FRAME_REPLY)
		return decode(conversation) &&
		       error_set(err, "refused, without a credential: %.200s",
		                 reply->error ? reply->error : "no reason");
	if (!credential_decode(conversation->munge_socket, &conversation->frame, &writer, err))
		return false;
	if (!is_trusted(conversation, writer))
		return error_set(err, "the reply is from uid %u, not from SlurmUser", writer);
	return decode(conversation) &&
	       ((reply->reply_to && strcmp(reply->reply_to, conversation->nonce) == 0) ||
	        error_set(err, "the reply belongs to another request"));
}

/* Moves the deadline. A keepalive has no credential, so it can move it only up to the time that an
 * authentic reply has asked us to wait. */
static void extend(struct conversation *conversation)
{
	const int silence_ms =
		MAX(conversation->timeout_ms, KEEPALIVES_MISSED * KEEPALIVE_INTERVAL_MS);
	const int64_t next = clock_ms() + silence_ms;

	conversation->deadline = MIN(next, conversation->promised_by);
	conversation->on_extended(conversation);
}

static bool await_reply(struct conversation *conversation)
{
	while (receive(conversation)) {
		const enum frame_type type = conversation->frame.type;
		uint64_t seconds;

		if (type == FRAME_KEEPALIVE && conversation->promised_by)
			extend(conversation);
		if (type != FRAME_REPLY && type != FRAME_MUNGED_REPLY)
			continue;
		if (!open_reply(conversation))
			return false;
		if (!conversation->reply.wait)
			return true;
		if (!text_to_number(conversation->reply.wait, &seconds) || seconds > MAX_WAIT_S)
			seconds = MAX_WAIT_S;
		conversation->promised_by = clock_ms() + (int64_t)seconds * 1000;
		extend(conversation);
	}
	return false;
}

bool conversation_run(struct conversation *conversation)
{
	struct frame *request = &conversation->request;

	/* munged is asked before connecting, since a busy agent drops connections that are slow to
	 * send. */
	if (conversation->host && !credential_encode(conversation->munge_socket, request,
	                                             conversation->slurm_uid, &conversation->err))
		return false;
	if (conversation->host && (conversation->fd = connect_to_port(conversation)) < 0)
		return false;
	/* A failure here shows in the read, which may also bring the agent's reason for closing. */
	frame_write(conversation->fd, request->type, request->payload, request->size);
	return await_reply(conversation);
}
