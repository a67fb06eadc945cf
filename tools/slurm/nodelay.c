#include "tools/slurm/nodelay.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "tools/slurm/compat.h"

/* libslurm hides its socket, so it is found by its peer's port. The option harms no other. */
void nodelay_set_on_slurmdbd(void)
{
	for (int fd = 0; compat_link_lags() && fd < FD_SETSIZE; fd++) {
		struct sockaddr_in6 peer = {0}; /* an IPv4 address has its port in the same place */

		if (getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){sizeof(peer)}) == 0 &&
		    (peer.sin6_family == AF_INET || peer.sin6_family == AF_INET6) &&
		    ntohs(peer.sin6_port) == slurm_conf.accounting_storage_port)
			setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	}
}
