/* Reads the pending jobs from slurmctld, with the limits and use of their owners. */
#ifndef STEWARD_QUEUE_LOAD_H
#define STEWARD_QUEUE_LOAD_H

#include "common/waiting/queue.h"

/* Which pending jobs go into the queue. The fewer they are, the fewer associations are read. */
struct queue_filter {
	uid_t uid;           /* UID_UNKNOWN for everyone's */
	const char *account; /* unless NULL, those in it and below */
	bool only_limited;   /* leaves out those that wait for something else than a limit */
};

struct loaded_queue {
	struct queue queue;
	struct site *site;  /* with its layout; NULL if it was not needed */
	struct jobs jobs;   /* those of the queue, and the running ones */
	struct site *names; /* has the jobs' strings */
};

/* With an empty queue, the site is read only if needs_site. Clear the result, also after a failure.
 */
bool queue_load(struct loaded_queue *loaded, struct queue_filter filter, bool needs_site,
                struct error *err);
void loaded_queue_clear(struct loaded_queue *loaded);

#endif
