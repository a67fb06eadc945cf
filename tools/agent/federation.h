/* A federation's sibling gets a job from the origin, which neither retries nor passes a message on.
 * This thread does both in its place. */
#ifndef STEWARD_AGENT_FEDERATION_H
#define STEWARD_AGENT_FEDERATION_H

#include <stdint.h>

void federation_open(const char *cluster);
void *federation_run(void *unused);

/* For any thread. With a NULL message, the job comes to the hook again after a second. */
void federation_follow_up(uint32_t job_id, const char *message);

#endif
