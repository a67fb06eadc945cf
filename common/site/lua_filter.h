/* What a site's job_submit.lua does with a job, as far as its text shows. The script is never run,
 * and files that it loads are not read. Any table's field counts, since helpers give the job other
 * names. */
#ifndef STEWARD_LUA_FILTER_H
#define STEWARD_LUA_FILTER_H

#include <stdbool.h>
#include <sys/types.h>

struct lua_filter {
	/* Outside slurm_job_modify. NULL if there is none. */
	const char *account_field; /* one that it reads, and that depends on the account */
	const char
		*routing_field;  /* one that it sets, and on which the choice of account depends */
	bool reads_only_default; /* default_account, and never account */

	/* slurm_job_modify can return an error, and nothing singles out SlurmUser. */
	bool refuses_updates;
};

struct lua_filter lua_filter_scan(const char *script, uid_t slurm_uid);

#endif
