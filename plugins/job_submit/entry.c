/* The entry points of job_submit_steward_impl.so, which plugins/loader/job_submit.c calls. The
 * loaders of steward and of steward_early open this same file, and so share one agent and one
 * snapshot. */
#include <string.h>

#include "plugins/job_submit/hook.h"
#include "plugins/job_submit/supervisor.h"

#pragma GCC visibility push(default)
const uint32_t plugin_version = SLURM_VERSION_NUMBER;

void init(uint32_t slurm_version);
void init_early(uint32_t slurm_version);
void fini(void);
int job_submit(job_desc_msg_t *desc, uint32_t submit_uid, char **err_msg);
int job_submit_early(job_desc_msg_t *desc, uint32_t submit_uid, char **err_msg);
int job_modify(job_desc_msg_t *desc, void *job_record, uint32_t submit_uid, char **err_msg);
#pragma GCC visibility pop

/* Set before slurmctld takes jobs, and cleared under the lock that it holds around our calls. */
static struct plugin_state *shared;
static struct supervisor *supervisor;
static unsigned loader_count;

/* Without a snapshot, every job passes. */
static void start(uint32_t slurm_version)
{
	if (loader_count++)
		return;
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

void init(uint32_t slurm_version)
{
	start(slurm_version);
}

/* Slurm starts plugins in the order of their list. Behind steward, steward_early does nothing. */
void init_early(uint32_t slurm_version)
{
	start(slurm_version);
	if (shared && loader_count == 1)
		shared->has_early = true;
}

void fini(void)
{
	if (--loader_count)
		return;
	supervisor_stop(supervisor);
	plugin_state_destroy(shared);
	supervisor = NULL;
	shared = NULL;
}

int job_submit_early(job_desc_msg_t *desc, uint32_t submit_uid, char **err_msg)
{
	if (!shared || !shared->has_early)
		return SLURM_SUCCESS;
	return hook_submit_early(shared, desc, submit_uid, err_msg);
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
