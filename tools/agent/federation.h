/* A federation's sibling gets a job from the origin, which neither retries nor passes a message on.
 * The agent does both in its place. */
#ifndef STEWARD_FEDERATION_H
#define STEWARD_FEDERATION_H

#include "tools/agent/scheduler.h"

/* Puts the message into the job's AdminComment. With NULL, has the job sent to the hook again
 * after a second. */
void federation_follow_up(struct agent *agent, uint32_t job_id, const char *message);

bool prepare_follow_sibling_jobs(struct agent *agent, struct task *task);
bool follow_sibling_jobs(struct task *task);
void finish_follow_sibling_jobs(struct agent *agent, struct task *task);

#endif
