#include "tools/slurm/job_updates.h"

#include <errno.h>
#include <stdlib.h>

#include "tools/slurm/compat.h"
#include "tools/slurm/failure.h"

/* The scheduler holds the job lock from its test of a limit until it has counted the job. Reading
 * associations does not take that lock. Asking for a job does, even for one that cannot exist. */
bool jobs_await_scheduler(struct error *err)
{
	job_info_msg_t *reply = NULL;

	errno = 0;
	if (compat_load_job(&reply, NO_VAL - 1, SHOW_ALL | SHOW_LOCAL) != SLURM_SUCCESS &&
	    errno != ESLURM_INVALID_JOB_ID)
		return failure_of_controller(err, errno, "show a job");
	if (reply)
		slurm_free_job_info_msg(reply);
	return true;
}

static bool update(uint32_t job_id, const char *admin_comment, time_t begin, struct error *err)
{
	job_desc_msg_t request;

	slurm_init_job_desc_msg(&request);
	compat_address_job(&request, job_id);
	request.admin_comment = must_strdup(admin_comment);
	request.begin_time = begin;
	errno = 0;

	const bool done = slurm_update_job(&request) == SLURM_SUCCESS ||
	                  failure_of_controller(err, errno, "update a job");

	free(request.admin_comment);
	return done;
}

bool jobs_wake_scheduler(uint32_t job_id, struct error *err)
{
	return update(job_id, NULL, 0, err);
}

bool job_lift(const struct job *job, const char *admin_comment, bool begin_now, struct error *err)
{
	return update(job->id, admin_comment, begin_now ? time(NULL) : 0, err);
}
