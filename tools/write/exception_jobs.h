/* Moves waiting jobs into an exception QOS that has just begun. Running jobs cannot change their
 * QOS. No job is ever moved out of a copy: backfill may undo an update and keep a pointer to the
 * old QOS, and slurmctld crashes if that QOS is later deleted. */
#ifndef STEWARD_EXCEPTION_JOBS_H
#define STEWARD_EXCEPTION_JOBS_H

#include "common/site/job.h"
#include "tools/write/writer.h"

struct job_moves {
	size_t moved; /* job records */
	bool stopped; /* on_progress said so */
};

/* site is from slurmctld, with its layout and all users. assocs are the jobs'. */
struct job_moves exception_move_jobs(const struct writer *writer, const struct site *site,
                                     const struct jobs *jobs, const struct site_assoc **assocs);

#endif
