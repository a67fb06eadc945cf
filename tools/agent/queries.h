/* The questions that the agent answers, at either entrance. None of them opens a path that a client
 * names, and the only one that writes enrolls the asker. */
#ifndef STEWARD_QUERIES_H
#define STEWARD_QUERIES_H

#include "common/wire/query.h"
#include "common/wire/reports.h"
#include "tools/slurm/local.h"

struct asker {
	uid_t uid;
	bool is_admin; /* anyone else learns about themselves only */
};

enum course {
	COURSE_DONE,
	COURSE_FAILED,
	COURSE_ELSEWHERE,  /* failed, and the agent of another controller may do better */
	COURSE_THREAD,     /* it may wait for Slurm or the name service: call respond_in_full */
	COURSE_ENROLLMENT, /* the asker is to be enrolled, and told when the hook knows them */
};

struct response {
	enum course course;
	uint32_t wait_s; /* how long the last two may take */
	char *output;    /* or NULL; the caller frees it */
	struct error err;
};

void respond_open(const struct local_config *local);

/* On the main thread. Neither waits. */
void respond_note_counters(const struct counters *counters);
void respond(const struct query *query, const struct asker *asker, struct response *response);

/* For a query that respond has sent to a thread. */
void respond_in_full(const struct query *query, const struct asker *asker,
                     struct response *response);

#endif
