/* What follows a plan where there are cap QOS. In this order, so that no job is ever left with a
 * QOS that it may not use: waiting jobs are moved, then the entries go that neither the hook nor a
 * job uses. The QOS itself stays: backfill may still point to it, and slurmctld would crash. */
#ifndef STEWARD_CAP_QOS_CLEANUP_H
#define STEWARD_CAP_QOS_CLEANUP_H

#include "tools/write/writer.h"

struct cleanup_result {
	size_t jobs_moved, entries_removed;
	bool awaits_hook;      /* something stays until the plugin has a newer snapshot */
	bool awaits_jobs;      /* something stays until a job has ended, or may yet be requeued */
	struct names problems; /* the caller clears them */
};

/* Under Mode=enforce only. Adds to the result. */
bool cap_qos_cleanup(struct writer *writer, struct cleanup_result *result, struct error *err);

bool cap_qos_any(const struct site *site);

#endif
