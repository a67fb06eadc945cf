/* Reads and writes Slurm's job description. */
#ifndef STEWARD_DESCRIPTION_H
#define STEWARD_DESCRIPTION_H

#include "plugins/decide/request.h"
#include "plugins/job_submit/compat.h"

/* The result points into desc. */
struct job_request description_read(const job_desc_msg_t *desc);

/* Only for a job that names no account. */
void description_set_account(job_desc_msg_t *desc, const char *account);
void description_set_qos(job_desc_msg_t *desc, const char *qos);

/* Adds to AdminComment, after what is there. */
void description_add_note(job_desc_msg_t *desc, const char *note);

#endif
