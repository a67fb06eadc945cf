/* The two ways in: the local socket, and the port while this controller is active and the policy
 * sets one. On the main thread. */
#ifndef STEWARD_LISTENER_H
#define STEWARD_LISTENER_H

#include "tools/slurm/local.h"

enum listener_kind { LISTENER_LOCAL, LISTENER_PORT, LISTENER_COUNT };

/* Who is calling, so that nobody takes another's share: a uid or, until munge has given one, a hash
 * of the host's address that is above all uids. */
typedef uint64_t party_t;

void entrances_open(const struct local_config *local);

/* Opens, moves and closes listeners as the policy says, and reports those that fail. */
void entrances_follow(void);

/* What to poll; -1 while it is closed. */
int entrance_fd(enum listener_kind entrance);

/* A connection that does not block, or -1. */
int entrance_accept(enum listener_kind entrance, party_t *party);

#endif
