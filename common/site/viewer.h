/* Who asks, and what they may learn about others. Operators and admins see everything, and a
 * coordinator the members of their accounts. Anyone else sees themselves, and of shared totals what
 * PrivateData leaves open. */
#ifndef STEWARD_VIEWER_H
#define STEWARD_VIEWER_H

#include "common/site/job.h"

/* PrivateData. */
struct privacy {
	bool jobs, usage, users, nodes;
	bool jobs_go_by_label; /* MCSParameters=privatedata: a coordinator has no special right */
};

struct viewer {
	uid_t uid;
	bool sees_all;
	struct names accounts; /* those that they coordinate, and the ones below */
	struct privacy privacy;
};

bool viewer_coordinates(const struct viewer *viewer, const char *account);
bool viewer_sees_job(const struct viewer *viewer, const struct job *job);

/* For a user whom the viewer may ask about: whether Slurm shows the viewer that user's associations
 * and jobs in every account, and not only in those that the viewer coordinates. */
bool viewer_sees_all_of(const struct viewer *viewer, uid_t uid);

/* What is in use on an association of either kind, and its limits. */
bool viewer_sees_usage(const struct viewer *viewer, const struct site_assoc *assoc);
bool viewer_sees_limits(const struct viewer *viewer, const struct site_assoc *assoc);

void viewer_clear(struct viewer *viewer);

#endif
