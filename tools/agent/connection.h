/* One query and its reply. The main loop takes it from phase to phase, and never waits; the
 * phases that may are each a TASK_SERVE_CLIENT. */
#ifndef STEWARD_CONNECTION_H
#define STEWARD_CONNECTION_H

#include "common/wire/frame.h"
#include "tools/agent/queries.h"

enum listener_kind { LISTENER_LOCAL, LISTENER_PORT, LISTENER_COUNT };

/* Who is calling, so that nobody takes another's share: a uid or, until munge has given one, a hash
 * of the host's address that is above all uids. */
typedef uint64_t peer_t;

enum phase {
	PHASE_READING,
	PHASE_DECODING,  /* a task for munged */
	PHASE_ANSWERING, /* a task for slurmctld, the name service or the state folder */
	PHASE_ENROLLING,
	PHASE_ENCODING, /* a task for munged */
	PHASE_WRITING,
	PHASE_OVER,
};

struct connection {
	int fd;
	enum listener_kind listener;
	peer_t peer;
	enum phase phase, phase_after_writing;
	int64_t deadline;
	int64_t keepalive_due; /* 0 unless the client has been told to wait */
	int64_t untroubled_at; /* when slurmdbd was last fit to enroll them */
	bool is_in_task;
	bool holds_answer; /* from its task on: a long reply takes memory until it is read */
	bool is_refused;   /* the enrollment that it waits for */

	/* The task's, while there is one. */
	struct asker asker;
	struct frame_reader reader;
	struct frame request, reply;
	struct query query;
	struct response response;
	size_t sent;
};

struct connection *connection_create(const struct local_config *local, int fd,
                                     enum listener_kind listener, peer_t peer);
void connection_destroy(struct connection *connection); /* not while it is in a task */

/* What to poll for; 0 for nothing. */
short connection_events(const struct connection *connection);
void connection_step(struct agent *agent, struct connection *connection, bool is_ready);

bool serve_client(struct task *task);
void finish_serve_client(struct agent *agent, struct task *task);

#endif
