/* Where the value of a job's limit comes from, and whether the policy will raise it. */
#ifndef STEWARD_LIMIT_SOURCE_H
#define STEWARD_LIMIT_SOURCE_H

#include "common/limits/job_limits.h"
#include "common/policy/inheritance.h"

/* The policy, today and on the later days at which it changes, for the jobs of one site. */
struct limit_sources;

/* Both must outlive the result. */
struct limit_sources *limit_sources_create(const struct view *view, const struct site *site);
void limit_sources_destroy(struct limit_sources *sources);

/* The line behind the limit or, if none has its value, the nearest that speaks of it. Without an
 * origin, the policy says nothing. */
struct setting limit_in_policy(struct limit_sources *sources, const struct queued_job *queued,
                               const struct job_limit *limit);

/* The first later day on which the policy gives the job room under this limit, or 0. */
day_t limit_lifts_on(struct limit_sources *sources, const struct queued_job *queued,
                     const struct job_limit *limit);

/* Where an inherited value was set: the highest account that has the same value as the holder. */
struct holder limit_set_on(const struct site *site, const struct job_limit *limit);

#endif
