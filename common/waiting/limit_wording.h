/* A job's limit in words, for "explain", "waiting" and the job's AdminComment. */
#ifndef STEWARD_LIMIT_WORDING_H
#define STEWARD_LIMIT_WORDING_H

#include "common/waiting/limit_source.h"

struct label limit_name(const struct job_limit *limit);    /* "GrpTRES cpu" */
struct label limit_subject(const struct job_limit *limit); /* "cpu", "running jobs" */
struct label limit_amount(const struct job_limit *limit, uint64_t amount); /* "64G", "1-00:00:00" */

/* "account lab", "pool gpu", "QOS long". */
struct label limit_holder(const struct site *site, const struct job_limit *limit);
/* "GrpTRES cpu of account lab" */
struct label limit_full_name(const struct site *site, const struct job_limit *limit);

/* The pool is what the partition's QOS counts together. Without one, it is the whole cluster. */
struct label limit_pool(const struct site *site, const struct site_partition *partition);

struct label limit_line(const struct origin *origin); /* "account lab, FILE:LINE, until DAY" */

/* That line, or "set by hand". wanted is from limit_in_policy, and
 * is_applied says that the policy's values have reached slurmctld. */
struct label limit_source(const struct site *site, const struct job_limit *limit,
                          struct setting wanted, bool is_applied);

/* "The cap on cpu is 8 (SOURCE), and it needs 4", with no full stop. */
struct error limit_sentence(const struct job_limit *limit, const char *source);

/* What the owner of a job can do about a limit that it never meets. */
struct error limit_cure(const struct job_limit *limit, const struct job *job,
                        const struct view *view);
const char *limit_contact(const struct view *view);

#endif
