/* Asks the agent, for the command and the SPANK plugin alike. It never exits, and no name service,
 * munged or peer can keep it past its time. */
#ifndef STEWARD_CLIENT_H
#define STEWARD_CLIENT_H

#include <sys/types.h>

#include "common/wire/frame.h"
#include "common/wire/query.h"

/* The local socket is tried first, and then the port of each controller in turn. */
struct destination {
	const char *cluster;
	uid_t slurm_uid; /* only this user and root are trusted */
	bool skips_local_socket;

	uint16_t port; /* 0: none */
	char *const *controllers;
	size_t controller_count;
	const char *munge_socket; /* NULL: munge's default */

	/* For the first answer, from all of them together. An agent that then says "wait" may be
	 * silent for as long again, or for four of its keepalives if that is longer. */
	int timeout_ms;
};

/* False if no agent answered. Else the caller frees reply->payload. The reply has "elsewhere" set
 * only if no other agent answered.
 *
 * A thread that is stuck in a library is left behind, with copies of all that it needs and all
 * signals blocked: a plugin that calls this must be linked with -z nodelete. */
bool client_ask(const struct destination *destination, const struct query *query,
                struct reply *reply, struct error *err);

#endif
