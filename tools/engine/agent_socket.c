#include "tools/engine/agent_socket.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"

enum { STATUS_PATIENCE_MS = 3000, PATIENCE_MS = 15000 };

static socklen_t address_of(const struct local_config *config, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){.sun_family = AF_UNIX};
	snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1, "steward/%s",
	         config->cluster);
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 +
	                   strlen(address->sun_path + 1));
}

int agent_socket_listen(const struct local_config *config, struct error *err)
{
	struct sockaddr_un address;
	const socklen_t size = address_of(config, &address);
	const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd >= 0 && bind(fd, (const struct sockaddr *)&address, size) == 0 &&
	    listen(fd, SOMAXCONN) == 0)
		return fd;
	error_set(err, "cannot listen on @%s: %s. \"ss -xlp\" shows who does", address.sun_path + 1,
	          strerror(errno));
	if (fd >= 0)
		close(fd);
	return -1;
}

uid_t agent_socket_peer(int fd)
{
	struct ucred peer = {.uid = (uid_t)-1};

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)});
	return peer.uid;
}

bool local_is_admin(const struct local_config *config, uid_t uid)
{
	return uid == 0 || uid == config->slurm_uid;
}

static bool exchange(int fd, const struct query *query, struct frame *frame, struct error *err)
{
	const int patience = strcmp(query->verb, "status") == 0 ? STATUS_PATIENCE_MS : PATIENCE_MS;
	const int64_t deadline = clock_ms() + patience;
	struct frame_reader reader = {0};
	size_t size;
	char *request = must_have(query_encode(query, &size));
	enum frame_status status = FRAME_PENDING;

	/* If this fails, so does the read, or it brings the agent's reason. */
	frame_write(fd, FRAME_QUERY, request, size);
	free(request);
	for (int64_t left; status == FRAME_PENDING && (left = deadline - clock_ms()) > 0;) {
		poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, (int)left);
		status = frame_read(&reader, fd, REPLY_MAX_SIZE, frame, err);
	}
	frame_reader_clear(&reader);
	if (status == FRAME_PENDING)
		return error_set(err, "the agent did not answer in %d s", patience / 1000);
	return status == FRAME_WHOLE || error_set(err, "the agent did not answer: %s", err->text);
}

bool agent_socket_ask(const struct local_config *config, const struct query *query,
                      struct frame *frame, struct reply *reply, struct error *err)
{
	struct sockaddr_un address;
	const socklen_t size = address_of(config, &address);
	const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	bool answered = false;

	*frame = (struct frame){0};
	if (fd < 0 || connect(fd, (const struct sockaddr *)&address, size) < 0)
		error_set(err, "the agent %s",
		          errno == EAGAIN ? "does not answer" : "is not running on this host");
	else if (!local_is_admin(config, agent_socket_peer(fd)))
		error_set(err, "the agent's socket is held by uid %u, not by SlurmUser",
		          agent_socket_peer(fd));
	else
		answered = exchange(fd, query, frame, err) &&
		           reply_decode(frame->payload, frame->size, reply, err);
	if (fd >= 0)
		close(fd);
	if (!answered) {
		free(frame->payload);
		frame->payload = NULL;
	}
	return answered;
}
