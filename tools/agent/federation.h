/* A federation's sibling gets a job from the origin, which neither retries nor passes a message on.
 * The agent does both in its place. */
#ifndef STEWARD_FEDERATION_H
#define STEWARD_FEDERATION_H

#include "tools/agent/task.h"

struct follow_ups {
	struct follow_up *items;
	size_t count;
};

struct agent;

/* With a NULL message, the job comes to the hook again after a second. */
void federation_follow_up(struct agent *agent, uint32_t job_id, const char *message);

bool prepare_follow_sibling_jobs(struct agent *agent, struct task *task);
void follow_sibling_jobs(struct task *task);
void finish_follow_sibling_jobs(struct agent *agent, struct task *task);

#endif
