/* The jobs of a user who is being moved. */
#ifndef STEWARD_MOVE_JOBS_H
#define STEWARD_MOVE_JOBS_H

#include "common/access/grant.h"
#include "tools/write/move.h"

/* Gives the new account to each pending job that can run under it. Counts the jobs that stay, and
 * replaces the move's notes with the reasons for those that are pending. live is from slurmctld,
 * with the user's associations. */
bool move_jobs(const struct writer *writer, struct site *live, struct move *move,
               struct error *err);

/* For a user who has just got an account: their waiting jobs that were sent since then without one
 * get the account that they would get now. */
bool move_recent_jobs(const struct writer *writer, const struct identity *who, time_t since,
                      struct error *err);

#endif
