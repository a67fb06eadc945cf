/* Older releases write a message in two parts, and Nagle's algorithm holds the second back until
 * the first is acknowledged, which the peer delays. TCP_NODELAY cures our requests. For slurmdbd's
 * replies we must acknowledge at once, but Linux forgets TCP_QUICKACK whenever we send, and the
 * caller is inside libslurm from then until the reply is whole. So a thread keeps setting it. */
#include "tools/slurm/hasten.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <signal.h>

#include "common/base/clock.h"
#include "tools/slurm/compat.h"

enum {
	DESCRIPTORS_TRIED = 1024,
	MOST_SOCKETS = 8,
	NUDGES_PER_SEARCH = 20,
	NUDGES_PER_REVIEW = 200
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t begun = PTHREAD_COND_INITIALIZER;
static unsigned callers;

/* libslurm hides its sockets, and reconnects unasked, so they are found by their peer's port. */
static size_t find_sockets(int sockets[MOST_SOCKETS])
{
	size_t count = 0;

	for (int fd = 0; fd < DESCRIPTORS_TRIED && count < MOST_SOCKETS; fd++) {
		struct sockaddr_in6 peer = {0}; /* an IPv4 address has its port in the same place */
		socklen_t size = sizeof(peer);

		if (getpeername(fd, (struct sockaddr *)&peer, &size) == 0 &&
		    (peer.sin6_family == AF_INET || peer.sin6_family == AF_INET6) &&
		    ntohs(peer.sin6_port) == slurm_conf.accounting_storage_port) {
			setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
			sockets[count++] = fd;
		}
	}
	return count;
}

static void await_caller(void)
{
	pthread_mutex_lock(&lock);
	while (!callers)
		pthread_cond_wait(&begun, &lock);
	pthread_mutex_unlock(&lock);
}

/* A descriptor may be closed and used again meanwhile. The option harms no socket. */
static void *keep_nudging(void *unused)
{
	int sockets[MOST_SOCKETS];
	size_t count = 0;

	for (unsigned nudges = 0;; nudges++) {
		await_caller();
		if (nudges % (count ? NUDGES_PER_REVIEW : NUDGES_PER_SEARCH) == 0)
			count = find_sockets(sockets);
		for (size_t i = 0; i < count; i++)
			setsockopt(sockets[i], IPPROTO_TCP, TCP_QUICKACK, &(int){1}, sizeof(int));
		clock_sleep_ms(1);
	}
	return unused;
}

/* Without the thread, requests are only slower. */
static void start_thread(void)
{
	sigset_t all, before;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	if (compat_link_lags() && pthread_create(&thread, NULL, keep_nudging, NULL) == 0)
		pthread_detach(thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void hasten_begin(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start_thread);
	pthread_mutex_lock(&lock);
	callers++;
	pthread_cond_signal(&begun);
	pthread_mutex_unlock(&lock);
}

void hasten_end(void)
{
	pthread_mutex_lock(&lock);
	callers--;
	pthread_mutex_unlock(&lock);
}
