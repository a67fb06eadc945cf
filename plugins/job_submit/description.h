/* Reads and writes Slurm's job description, and adds up those of a heterogeneous job. */
#ifndef STEWARD_DESCRIPTION_H
#define STEWARD_DESCRIPTION_H

#include "plugins/decide/request.h"
#include "plugins/job_submit/compat.h"

/* The result points into desc. */
struct job_request description_read(const job_desc_msg_t *desc);

/* Whether the job came without an account, and a plugin has given it one. */
bool description_got_account(const job_desc_msg_t *desc);

/* Only for a job that names no account. */
void description_set_account(job_desc_msg_t *desc, const char *account);
void description_set_qos(job_desc_msg_t *desc, const char *qos);

/* Adds to AdminComment, after what is there. */
void description_add_note(job_desc_msg_t *desc, const char *note);

/* Slurm shows the hook a heterogeneous job's components one at a time, in order, on one thread. The
 * first call gives what the earlier components need, which is the caller's until the second. Nobody
 * waits: where two threads meet it gives NULL, and the components are then judged on their own. */
struct tally *components_enter(uid_t uid, uint32_t offset);
void components_leave(struct tally *tally); /* accepts NULL */

#endif
