/* All that differs between Slurm versions inside slurmctld, and the symbols that it exports to
 * plugins but declares in no public header. */
#ifndef STEWARD_PLUGIN_COMPAT_H
#define STEWARD_PLUGIN_COMPAT_H

#include <errno.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/spank.h>

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
/* libslurm retries this one itself, and prints nothing. */
#define COMPAT_TRY_AGAIN SLURMCTLD_COMMUNICATIONS_BACKOFF
#define COMPAT_RETRY_IS_SILENT true
#define COMPAT_LAST_RETRY_MS(is_batch) INT64_MAX
#define COMPAT_MODIFY_HAS_MESSAGE true
#else
#define COMPAT_TRY_AGAIN EAGAIN
#define COMPAT_RETRY_IS_SILENT false
/* Just before sbatch's attempt at 105 s and srun's at 45 s. After one more they give up unasked. */
#define COMPAT_LAST_RETRY_MS(is_batch) ((is_batch) ? 104000 : 44000)
#define COMPAT_MODIFY_HAS_MESSAGE false
#endif

/* These changed in a point release, so they take the version that runs, not that of the build. */

/* Whether Slurm has made sure that the asker may change the job before it calls job_modify. */
#define COMPAT_MODIFY_IS_VETTED(version) ((version) >= SLURM_VERSION_NUM(23, 2, 4))
/* Whether clients sleep 1 s before each retry, and not 1 s, then 2 s, and so on. */
#define COMPAT_RETRIES_EACH_SECOND(version)                                                        \
	((version) >= SLURM_VERSION_NUM(23, 2, 0) && (version) < SLURM_VERSION_NUM(23, 11, 5))

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
#define COMPAT_JOB_ID(desc) ((desc)->step_id.job_id)
#else
#define COMPAT_JOB_ID(desc) ((desc)->job_id)
#endif

extern slurm_conf_t slurm_conf;

/* slurmctld frees a job's strings and the message with its own allocator. */
void slurm_xstrcat(char **text, const char *more);
void slurm_xstrfmtcat(char **text, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
