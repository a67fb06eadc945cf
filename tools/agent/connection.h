/* One query and its reply. The main thread takes it from phase to phase, and never waits; the
 * phases that may are errands, which the server gives to threads. */
#ifndef STEWARD_CONNECTION_H
#define STEWARD_CONNECTION_H

#include "common/wire/frame.h"
#include "tools/agent/listener.h"
#include "tools/agent/queries.h"

enum phase {
	PHASE_READING,
	PHASE_DECODING,  /* an errand to munged */
	PHASE_ANSWERING, /* an errand to slurmctld, the name service or the state folder */
	PHASE_ENROLLING,
	PHASE_ENCODING, /* an errand to munged */
	PHASE_WRITING,
	PHASE_OVER,
};

struct connection {
	int fd;
	enum listener_kind entrance;
	party_t party;
	enum phase phase, phase_after_writing;
	int64_t deadline,
		keepalive_due; /* the second is 0 unless the client has been told to wait */
	int64_t untroubled_at;
	bool is_on_errand;
	bool holds_answer; /* from the errand on, since a long reply takes memory until it is read
	                    */
	bool is_refused;

	/* The errand's, while there is one. */
	struct asker asker;
	struct frame_reader reader;
	struct frame request, reply;
	struct query query;
	struct response response;
	bool errand_succeeded;
	size_t sent;
};

struct connection *connection_create(const struct local_config *local, int fd,
                                     enum listener_kind entrance, party_t party);
void connection_destroy(struct connection *connection); /* not while it is on an errand */

/* What to poll for; 0 for nothing. */
short connection_events(const struct connection *connection);
void connection_step(struct connection *connection, bool is_ready);

/* The first runs on a thread of its own, and the second on the main thread after it. */
void connection_run_errand(struct connection *connection);
void connection_end_errand(struct connection *connection);

#endif
