/* What follows a plan where there are exception QOS, and depends on the jobs: waiting jobs are
 * moved into an exception that has begun, and each association lists a copy for as long as
 * slurmctld knows a job in it. No QOS is deleted here: see prune.h. */
#ifndef STEWARD_EXCEPTION_CLEANUP_H
#define STEWARD_EXCEPTION_CLEANUP_H

#include "tools/write/writer.h"

/* slurmctld saves its jobs up to 5 s late, so after a crash one that it had forgotten is back. */
enum { ENTRY_UNUSED_FOR_MS = 30000 };

struct cleanup_result {
	size_t jobs_moved, entries_removed;
	bool entries_staying; /* of exceptions that have ended */
	bool needs_plan;      /* a copy can have its flag now, or a value stood only for an entry */
	bool awaits_jobs;     /* so it is to be run again */
	bool has_unused;      /* an entry that no job needs, and that goes in a while */
	int64_t cpu_ms;       /* that the last call took */
};

/* Under Mode=enforce only. Adds to the counts. An entry goes once this writer has seen it unused
 * for ENTRY_UNUSED_FOR_MS or, with at_once, as soon as it is. */
bool exception_cleanup(struct writer *writer, bool at_once, struct cleanup_result *result,
                       struct error *err);

#endif
