/* What slurmctld has counted against the limits of an association or a QOS. */
#ifndef STEWARD_USAGE_H
#define STEWARD_USAGE_H

#include "common/site/value.h"

struct usage {
	uint64_t running_jobs, submitted_jobs;
	uint64_t wall_minutes;
	const struct tres_set *tres;
	const struct tres_set *booked_minutes; /* that running jobs may still take */
	const struct tres_set *spent_minutes;
};

/* A QOS also counts for each account and each user. At most one of the two is named. */
struct usage_key {
	struct holder holder;
	const char *account;
	bool is_per_user;
	uid_t uid;
};

/* All zero where nothing was counted, or the site was read without usage. */
struct usage usage_find(const struct site *site, struct usage_key key);
/* What counts against that limit. AMOUNT_UNSET for a limit on one job, or where Slurm shows none.
 */
uint64_t usage_of_field(struct usage usage, enum field field, uint32_t tres_id);
/* Zeroed if it is new. It lives as long as the site does. */
struct usage *usage_add(struct site *site, struct usage_key key);

#endif
