/* The hook's part of CapScope=user: it puts off the job that opens another association until the
 * user's cap is divided. A job of a user with work under one association costs no system call. */
#ifndef STEWARD_ADMISSION_H
#define STEWARD_ADMISSION_H

#include "plugins/job_submit/board.h"
#include "plugins/job_submit/compat.h"

/* For a job that Slurm is about to get, with the account that the verdict chose. False if the
 * client is to try again. It may give the job a begin time instead. */
bool admission_submit(struct board *board, const struct snapshot *snap, enum freshness freshness,
                      const struct job_request *request, const struct verdict *verdict,
                      job_desc_msg_t *desc);

/* An update can release a job, or move it to another association. It is never put off. */
void admission_update(struct board *board, const struct snapshot *snap,
                      const struct job_request *request);

#endif
