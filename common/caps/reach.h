/* A user's reach: the most that Slurm would let them use of something that has a total. It may come
 * out too high, never too low. */
#ifndef STEWARD_REACH_H
#define STEWARD_REACH_H

#include "common/caps/totals.h"

/* One way to run a job: under a row, on a partition, in a QOS. */
struct route {
	size_t row, partition;
	const struct site_qos *asked, *job_qos; /* the second is the first or its cap QOS */
	const struct site_qos *partition_qos;
	const struct site_qos *counter;  /* the QOS whose limit for each user applies, or NULL */
	uint64_t by_assoc, by_counter;   /* what each lets through; AMOUNT_UNSET: anything */
	const struct site_qos *override; /* the QOS that replaces or scales the row's limit */
	const char *override_key;
	bool is_pooled; /* by_assoc is a limit of override, with a count of its own */
};

struct reach {
	struct total total;
	uint64_t amount;  /* AMOUNT_UNSET: no end */
	uint64_t by_rows; /* what the associations' limits allow together */
};

/* For rows that count towards the total. The caller frees them. */
struct route *reach_routes(struct totals *totals, struct user_totals *user, size_t measure,
                           size_t *count);

/* By measure. The total is unset where the user has none. */
const struct reach *reach_of_user(struct totals *totals, struct user_totals *user);

/* The reach while jobs run outside the QOS that a new job would get, and use this much. */
uint64_t reach_with_strays(const struct reach *reach, uint64_t stray_amount);

#endif
