/* Where slurmctld differs from slurmdbd. It misses an update that is sent while it starts or cannot
 * be reached. And slurmdbd does not send all that follows from a change to an account: 24.11 stops
 * at the account's own children, later versions forget what a moved account inherits, and all of
 * them lose a QOS+ or QOS- below a list that is replaced. Writing an association's own value once
 * more, or clearing one that it lacks, makes slurmdbd send that association and its children. This
 * finds the associations to repeat. */
#ifndef STEWARD_STALE_H
#define STEWARD_STALE_H

#include "common/plan/plan.h"

/* Zeroed at first, and kept from one search to the next, so that repeating comes to an end. */
struct stale_history {
	struct map repeated;
	size_t pass;
};

struct stale {
	size_t count;           /* values that slurmctld has wrong */
	uint64_t digest;        /* of which they are, and what it has */
	struct label example;   /* "MaxJobs of user ada in bio is 8, not 4" */
	struct changes repeats; /* on associations of stored; the caller frees the items */
};

/* stored is from slurmdbd and in_force from slurmctld, both with all users. QOS lists and default
 * QOS are compared on and below the associations in list_ids, a comma list, or on all if that is
 * NULL. With a NULL history there are no repeats. */
struct stale stale_find(struct site *stored, const struct site *in_force, const char *list_ids,
                        struct stale_history *history);

/* The problem and its cure, as a sentence. */
struct error stale_describe(const struct stale *stale, const struct site_config *config);

#endif
