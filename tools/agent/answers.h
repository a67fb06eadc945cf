/* The heartbeat, which tells the plugin the outcome for each job that waits for an enrollment. */
#ifndef STEWARD_ANSWERS_H
#define STEWARD_ANSWERS_H

#include "tools/agent/task.h"

struct agent;

/* Keeps the outcome of a request that the hook made, until its clients have heard it. */
void answers_keep(struct agent *agent, const struct enroll_request *request, bool is_refused);

bool send_heartbeat(struct agent *agent, struct task *task);

#endif
