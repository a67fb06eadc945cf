/* Who goes into the next batch. A commit stalls slurmctld, so a batch must be short; much of its
 * cost is fixed, so it must not be small. */
#ifndef STEWARD_ENROLL_PACE_H
#define STEWARD_ENROLL_PACE_H

#include "tools/write/enroll.h"

/* Fits a pace that is still zeroed to a site of this many users. version is as in site_config. */
void enroll_pace_begin(struct enroll_pace *pace, size_t site_users, uint32_t version);

/* Moves the batch to the front of the list, and gives its size. */
struct enroll_pace enroll_pace_choose(struct enroll_pace *pace, struct enrollment **list,
                                      size_t count);

/* A batch of this size took write_ms in slurmdbd, and then stall_ms until slurmctld had it. */
void enroll_pace_learn(struct enroll_pace *pace, struct enroll_pace size, int64_t write_ms,
                       int64_t stall_ms);

#endif
