/* Which cap QOS a user needs. Slurm counts a user across associations only in a QOS, so their jobs
 * go into a copy of their own QOS that carries their totals. The planner and the snapshot both ask
 * here, and so agree without a record between them. */
#ifndef STEWARD_CAP_QOS_H
#define STEWARD_CAP_QOS_H

#include "common/caps/totals.h"
#include "common/site/cap_qos_name.h"

enum cap_qos_purpose {
	PURPOSE_NONE,
	PURPOSE_KEEP_LIMIT, /* steward's partition QOS would replace a lower limit of the original
	                     */
	PURPOSE_RAISE,      /* steward's partition QOS would hold the user below their total */
	PURPOSE_POOL,       /* their value in a pool is not the pool's */
	PURPOSE_COUNT,      /* they have several associations */
};

struct cap_qos {
	struct qos_name name;
	const struct site_qos *original;
	struct total *values; /* by measure; unset where it leaves the original's as it is */
	bool over_partition_qos;
	enum cap_qos_purpose purpose;
	const struct origin *origin; /* the nearest line behind a value */
	const struct pool *pool;     /* unless NULL, only jobs there go into it */
	bool is_first_elsewhere; /* those of the same row go before the partition's QOS outside it
	                            too */
	const bool *members;     /* by row of the user */
};

/* What steward's partition QOS does wrong to a user, which no cap QOS can mend. */
enum partition_fault {
	PARTITION_FITS,
	PARTITION_TOO_LOW,
	PARTITION_CANCELS, /* a lower limit of a job QOS or an association */
};

struct cap_qos_set {
	struct cap_qos *items;
	size_t count;
	enum partition_fault *faults; /* by measure */

	/* The first copy for a pool that is needed and cannot be made. */
	struct {
		const struct pool *pool;
		const struct site_qos *original;
		const char *obstacle;
	} lacking;
};

const struct cap_qos_set *cap_qos_of_user(struct totals *totals, struct user_totals *user);

/* The copy of original that the row should list for jobs in that pool, or NULL. With no copy for
 * the pool, and for a NULL one, that is the copy for the whole cluster. */
const struct cap_qos *cap_qos_wanted(struct totals *totals, struct user_totals *user, size_t row,
                                     const struct site_qos *original, const struct pool *pool);

/* The one that a job of the row goes into now, or NULL. Until the row lists the wanted one, that is
 * the one that it had before. */
const struct site_qos *cap_qos_in_effect(struct totals *totals, struct user_totals *user,
                                         size_t row, const struct site_qos *original,
                                         const struct pool *pool);

#endif
