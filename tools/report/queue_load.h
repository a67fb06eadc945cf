/* Reads the pending jobs from slurmctld, with the limits and use of their owners. */
#ifndef STEWARD_QUEUE_LOAD_H
#define STEWARD_QUEUE_LOAD_H

#include "common/waiting/queue.h"

struct loaded_queue {
	struct queue queue;
	struct site *site; /* with its layout; NULL if it was not needed */
	struct jobs jobs;
	struct site *names; /* has the jobs' strings */
};

/* One user's jobs or, for UID_UNKNOWN, everyone's. With no pending job, the site is read only if
 * needs_site. Clear the result, also after a failure. */
bool queue_load(struct loaded_queue *loaded, uid_t uid, bool needs_site, struct error *err);
void loaded_queue_clear(struct loaded_queue *loaded);

#endif
