/* The submit path. It runs under slurmctld's locks, in many threads at once: it never blocks, logs
 * or takes a lock, and for an ordinary job it makes no system call. */
#ifndef STEWARD_HOOK_H
#define STEWARD_HOOK_H

#include "plugins/job_submit/compat.h"
#include "plugins/job_submit/plugin_state.h"

/* Both give Slurm's return code. message may be NULL. */
int hook_submit(struct plugin_state *shared, job_desc_msg_t *desc, uid_t asker, char **message);
int hook_update(struct plugin_state *shared, job_desc_msg_t *desc, uid_t asker, char **message);

#endif
