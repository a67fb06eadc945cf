/* A job with no time limit, on a partition with no DefaultTime, gets from Slurm the longest that
 * its limits on time and TRES-minutes allow. Where that is above the partition's MaxTime, it then
 * waits for ever. So it is given MaxTime, which it would have had without those limits. */
#ifndef STEWARD_DEFAULT_TIME_H
#define STEWARD_DEFAULT_TIME_H

#include "plugins/decide/choice.h"

/* Minutes, or 0 to leave the job as it is. assoc is NULL if it is in doubt. */
uint32_t default_time_limit(const struct placement *place, const struct assoc_row *assoc,
                            const struct job_request *request);

#endif
