/* Jobs that could never start under the policy's limits. */
#ifndef STEWARD_OVERSIZE_H
#define STEWARD_OVERSIZE_H

#include "plugins/decide/choice.h"
#include "plugins/decide/verdict.h"

/* If the job fits its limits on none of its partitions, sets the verdict and returns true. Where
 * that is only likely, the verdict lets the job in with a warning. minutes is from default_time_of.
 * Adds to the request's tally. */
bool oversize_submitted(const struct placement *place, const struct assoc_row *assoc,
                        const struct job_request *request, uint32_t minutes,
                        struct verdict *verdict);

/* The same for a new size of a job whose association, partition and QOS are not known. */
bool oversize_updated(const struct snapshot *snap, const struct user_row *user,
                      const struct job_size *size, struct verdict *verdict);

#endif
