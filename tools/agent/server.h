/* The local socket, on the main thread: one query and one reply a connection. No client can make it
 * wait, and what clients can make it hold is bounded. */
#ifndef STEWARD_SERVER_H
#define STEWARD_SERVER_H

#include <poll.h>

#include "tools/slurm/local.h"

enum { MAX_CONNECTIONS = 256, SERVER_MAX_FDS = MAX_CONNECTIONS + 1 };

void server_open(const struct local_config *local);

/* Fills in what to wait for, and gives the count. server_step takes the same array back. */
size_t server_fds(struct pollfd *fds);
void server_step(const struct pollfd *fds);

#endif
