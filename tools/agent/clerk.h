/* The one thread that talks to slurmdbd: it enrolls, keeps limits as the policy says, and notices
 * what others change. It may hang with slurmdbd; nothing else in the agent waits for it. */
#ifndef STEWARD_CLERK_H
#define STEWARD_CLERK_H

#include "tools/agent/applicant.h"

void clerk_open(const struct local_config *config);
void *clerk_run(void *unused);

/* The rest is for any thread. */
void clerk_submit(struct applicant *applicant);
void clerk_wake(void);

/* Why nobody can be enrolled just now, in words for a user. "" if they can. */
void clerk_trouble(char *buffer, size_t size);

/* Reports a clerk that hangs, and ends the agent if it goes on, so that a new one connects anew. */
void clerk_check_pulse(void);

#endif
