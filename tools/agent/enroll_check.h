/* What the policy grants a user who waits, decided without slurmdbd. */
#ifndef STEWARD_ENROLL_CHECK_H
#define STEWARD_ENROLL_CHECK_H

#include "tools/agent/enroll_request.h"

/* Sets grant_outcome, the grants and the reason. site is from slurmctld, with the user's rows. */
void enroll_check(struct enroll_request *request, const struct view *view, const struct site *site,
                  const struct store *seen);

/* What Mode=shadow logs in place of the enrollment. Its message is empty if there is nothing. */
struct event enroll_check_event(const struct enroll_request *request);

#endif
