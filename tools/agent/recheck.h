/* Asks again about the known users to whom a group line could give a better account than their jobs
 * get now: after an edit of the policy, after such a job, and then at doubling intervals. For the
 * main thread. */
#ifndef STEWARD_AGENT_RECHECK_H
#define STEWARD_AGENT_RECHECK_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

void recheck_note_job(uid_t uid);

/* Hands the desk whoever is due. Gives the milliseconds until it has more to do. */
int64_t recheck_step(void);

/* Whether the users whom this policy may concern have been asked about, or that takes long. */
bool recheck_has_covered(uint64_t edition_number);

#endif
