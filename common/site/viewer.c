#include "common/site/viewer.h"

bool viewer_coordinates(const struct viewer *viewer, const char *account)
{
	return account && names_has(&viewer->accounts, account);
}

bool viewer_sees_job(const struct viewer *viewer, const struct job *job)
{
	return viewer->sees_all || job->uid == viewer->uid ||
	       (viewer_coordinates(viewer, job->account) && !viewer->privacy.jobs_go_by_label);
}

bool viewer_sees_all_of(const struct viewer *viewer, uid_t uid)
{
	const struct privacy *privacy = &viewer->privacy;

	return viewer->sees_all || uid == viewer->uid ||
	       !(privacy->jobs || privacy->usage || privacy->users);
}

bool viewer_sees_usage(const struct viewer *viewer, const struct site_assoc *assoc)
{
	return viewer->sees_all || !viewer->privacy.usage ||
	       (assoc->user && assoc->uid == viewer->uid) ||
	       viewer_coordinates(viewer, assoc->account);
}

/* "scontrol show assoc_mgr" shows limits unless usage is private, and sacctmgr unless users are. */
bool viewer_sees_limits(const struct viewer *viewer, const struct site_assoc *assoc)
{
	return viewer_sees_usage(viewer, assoc) || !viewer->privacy.users;
}

void viewer_clear(struct viewer *viewer)
{
	names_clear(&viewer->accounts);
}
