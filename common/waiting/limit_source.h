/* Where the value of a job's limit comes from, and whether the policy will raise it. */
#ifndef STEWARD_LIMIT_SOURCE_H
#define STEWARD_LIMIT_SOURCE_H

#include "common/plan/limits.h"
#include "common/waiting/job_limits.h"

/* What the policy wants for this limit; with no origin, it says nothing. limits was made of view
 * and the job's site. */
struct limit limit_in_policy(struct limits *limits, const struct view *view,
                             const struct queued_job *queued, const struct job_limit *limit);

/* The first later day on which the policy gives the job room under this limit, or 0. */
day_t limit_lifts_on(const struct view *view, const struct queued_job *queued,
                     const struct job_limit *limit);

/* The row on which a value was set: of those that hand it down to the holder, the highest. */
struct holder limit_set_on(const struct site *site, const struct job_limit *limit);

#endif
