/* The questions that the agent answers, on either listener. None of them opens a path that a client
 * names, and the only one that writes enrolls the asker. */
#ifndef STEWARD_QUERIES_H
#define STEWARD_QUERIES_H

#include "common/wire/query.h"
#include "tools/agent/scheduler.h"

struct asker {
	uid_t uid;
	bool is_admin; /* root or SlurmUser */
};

enum response_kind {
	RESPONSE_DONE,
	RESPONSE_FAILED,
	RESPONSE_ELSEWHERE, /* failed, and the agent of another controller may do better */
	RESPONSE_SLOW, /* it may wait for Slurm or the name service: call query_answer_slowly */
	RESPONSE_ENROLLMENT, /* the asker is to be enrolled, and told when the hook knows them */
};

struct response {
	enum response_kind kind;
	uint32_t wait_s; /* how long RESPONSE_SLOW or RESPONSE_ENROLLMENT may take */
	char *output;    /* or NULL; the caller frees it */
	struct error err;
};

/* Never waits. */
void query_answer(struct agent *agent, const struct query *query, const struct asker *asker,
                  struct response *response);

/* For TASK_SERVE_CLIENT. */
void query_answer_slowly(const struct task *task, const struct query *query,
                         const struct asker *asker, struct response *response);

#endif
