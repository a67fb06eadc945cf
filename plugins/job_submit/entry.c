/* The entry points of job_submit_steward_impl.so, which plugins/loader/job_submit.c calls. */
#include <string.h>

#include "plugins/job_submit/hook.h"
#include "plugins/job_submit/supervisor.h"

#pragma GCC visibility push(default)
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

void init(uint32_t slurm_version);
void fini(void);
int job_submit(job_desc_msg_t *desc, uint32_t submit_uid, char **err_msg);
int job_modify(job_desc_msg_t *desc, void *job_record, uint32_t submit_uid, char **err_msg);
#pragma GCC visibility pop

/* Set before slurmctld takes jobs, and cleared under the lock that it holds around our calls. */
static struct plugin_state *shared;
static struct supervisor *supervisor;

/* Without a snapshot, every job passes. */
void init(uint32_t slurm_version)
{
	shared = plugin_state_create();
	if (shared) {
		shared->slurm_version = slurm_version;
		shared->waiters.retries_each_second = COMPAT_RETRIES_EACH_SECOND(slurm_version);
	}
	supervisor = shared ? supervisor_start(shared) : NULL;
	if (!supervisor)
		slurm_error("steward: cannot start, so all jobs pass untouched: %s",
		            strerror(errno));
}

void fini(void)
{
	supervisor_stop(supervisor);
	plugin_state_destroy(shared);
	supervisor = NULL;
	shared = NULL;
}

int job_submit(job_desc_msg_t *desc, uint32_t submit_uid, char **err_msg)
{
	return shared ? hook_submit(shared, desc, submit_uid, err_msg) : SLURM_SUCCESS;
}

int job_modify(job_desc_msg_t *desc, void *job_record, uint32_t submit_uid, char **err_msg)
{
	(void)job_record; /* its type is private to Slurm */
	/* Where Slurm passes three arguments, the fourth is garbage. */
	char **message = COMPAT_MODIFY_HAS_MESSAGE ? err_msg : NULL;

	return shared ? hook_update(shared, desc, submit_uid, message) : SLURM_SUCCESS;
}
