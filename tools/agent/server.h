/* The local socket and the port, on the main thread. No client can make it wait, what clients can
 * make it hold is bounded, and where there is too little, whoever has the most goes short. */
#ifndef STEWARD_SERVER_H
#define STEWARD_SERVER_H

#include <poll.h>

#include "tools/slurm/local.h"

/* Together they stay below the usual limit of 1,024 descriptors. */
enum { MAX_LOCAL_CONNECTIONS = 256, MAX_PORT_CONNECTIONS = 512 };
enum { SERVER_MAX_FDS = MAX_LOCAL_CONNECTIONS + MAX_PORT_CONNECTIONS + 3 };

void server_open(const struct local_config *local);

/* Fills in what to wait for, and gives the count. server_step takes the same array back. */
size_t server_fds(struct pollfd *fds);
void server_step(const struct pollfd *fds);

/* For the desk: the clients that wait for this user's enrollment need wait no longer. */
void server_note_refusal(uid_t uid);

#endif
