/* The two ways in: the local socket, and the port while this controller is active and the policy
 * sets one. */
#ifndef STEWARD_LISTENER_H
#define STEWARD_LISTENER_H

#include <stdint.h>

#include "common/base/names.h"

enum listener_kind { LISTENER_LOCAL, LISTENER_PORT, LISTENER_COUNT };

/* Who is calling, so that nobody takes another's share: a uid or, until munge has given one, a hash
 * of the host's address that is above all uids. */
typedef uint64_t peer_t;

struct listeners {
	int fds[LISTENER_COUNT];
	uint16_t port;
	int64_t rested_at;
};

/* Opens, moves and closes them; 0 is no port. Adds a line to problems for each that fails. */
void listeners_follow(struct listeners *listeners, const char *cluster, uint16_t port,
                      struct names *problems);

/* What to poll; -1 while it is closed. */
int listener_fd(const struct listeners *listeners, enum listener_kind kind);

/* A connection that does not block, or -1. */
int listener_accept(struct listeners *listeners, enum listener_kind kind, peer_t *peer);

#endif
