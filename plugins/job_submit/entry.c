/* What slurmctld looks up in job_submit_steward.so. */
#include <string.h>

#include "plugins/job_submit/hook.h"
#include "plugins/job_submit/supervisor.h"

#pragma GCC visibility push(default)
const char plugin_name[] = "steward: enrollment, account choice and caps";
const char plugin_type[] = "job_submit/steward";
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

int init(void);
void fini(void);
int job_submit(job_desc_msg_t *desc, uint32_t submit_uid, char **err_msg);
int job_modify(job_desc_msg_t *desc, void *job_record, uint32_t submit_uid, char **err_msg);
#pragma GCC visibility pop

/* Set before slurmctld takes jobs, and cleared under the lock that it holds around our calls. */
static struct plugin_state *shared;
static struct supervisor *supervisor;

/* Never fails, since that would stop slurmctld. Without a snapshot, every job passes. */
int init(void)
{
	shared = plugin_state_create();
	supervisor = shared ? supervisor_start(shared) : NULL;
	if (!supervisor)
		slurm_error("steward: cannot start, so all jobs pass untouched: %s",
		            strerror(errno));
	return SLURM_SUCCESS;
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
