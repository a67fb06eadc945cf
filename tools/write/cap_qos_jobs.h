/* Keeps waiting jobs in the QOS that the hook would give them now. Running ones cannot be moved. */
#ifndef STEWARD_CAP_QOS_JOBS_H
#define STEWARD_CAP_QOS_JOBS_H

#include "common/caps/totals.h"
#include "tools/slurm/jobs.h"
#include "tools/write/writer.h"

struct job_moves {
	size_t moved;  /* job records */
	size_t strays; /* those that are still in another QOS, ended ones too: a requeue would keep
	                  it */
	bool stopped;  /* on_progress said so */
};

/* totals and jobs are from slurmctld, with all users. */
struct job_moves cap_qos_move_jobs(const struct writer *writer, struct totals *totals,
                                   const struct jobs *jobs);

#endif
