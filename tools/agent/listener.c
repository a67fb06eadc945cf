#include "tools/agent/listener.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/client/credential.h"

enum { REST_MS = 100 };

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

void listeners_follow(struct listeners *listeners, const char *cluster, uint16_t port,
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

int listener_fd(const struct listeners *listeners, enum listener_kind kind)
{
	return clock_ms() < listeners->rested_at ? -1 : listeners->fds[kind];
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

int listener_accept(struct listeners *listeners, enum listener_kind kind, peer_t *peer)
{
	union address address = {0};
	const int fd = accept4(listeners->fds[kind], &address.any, &(socklen_t){sizeof(address)},
	                       SOCK_CLOEXEC | SOCK_NONBLOCK);

	if (fd >= 0)
		*peer = kind == LISTENER_LOCAL ? local_socket_peer(fd) : peer_at(&address);
	else if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM)
		listeners->rested_at =
			clock_ms() + REST_MS; /* the listener stays readable, and we would spin */
	return fd;
}
