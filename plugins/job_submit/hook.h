/* The submit path. It runs under slurmctld's locks, in many threads at once: it never blocks, logs
 * or takes a lock, and for an ordinary job it makes no system call.
 *
 * With JobSubmitPlugins=steward_early,lua,steward a job comes here twice:
 *
 *   hook_submit_early  enrolls its user, and chooses its account
 *   the site's filter  judges that account, and sees the QOS that the user asked for
 *   hook_submit        changes no account; it advises, refuses, and sets the QOS
 *
 * Without steward_early, hook_submit does it all. */
#ifndef STEWARD_HOOK_H
#define STEWARD_HOOK_H

#include "plugins/job_submit/compat.h"
#include "plugins/job_submit/plugin_state.h"

/* Each gives Slurm's return code. message may be NULL. */
int hook_submit_early(struct plugin_state *shared, job_desc_msg_t *desc, uid_t asker,
                      char **message);
int hook_submit(struct plugin_state *shared, job_desc_msg_t *desc, uid_t asker, char **message);
int hook_update(struct plugin_state *shared, job_desc_msg_t *desc, uid_t asker, char **message);

#endif
