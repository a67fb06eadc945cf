/* One cap QOS: what it must carry, and what it may not cancel. For cap_qos.c and reach.c. */
#ifndef STEWARD_CAP_QOS_DESIGN_H
#define STEWARD_CAP_QOS_DESIGN_H

#include "common/caps/cap_qos.h"

/* Associations of one user whose jobs are to be counted together. The arrays go by measure. */
struct row_group {
	const struct total *totals;
	const bool *has_row_outside; /* the user has an association with no such limit */
	const bool *has_lower_count; /* a member has a job count that the total would cancel */
	const bool *partitions;      /* by partition: those that a member can use */
	bool has_several_rows;
	bool has_every_job; /* the user has no other association and no other QOS */
	bool can_copy;
};

/* Leaves the name and the members to the caller. The purpose is PURPOSE_NONE if no copy is needed,
 * or none can be made. Unless NULL, faults are raised to what the copy leaves unmended. */
struct cap_qos cap_qos_design(struct totals *totals, const struct row_group *group,
                              const struct site_qos *original, enum partition_fault *faults);

/* Why a copy would not behave as the QOS does, as a clause; NULL if it would. With a pool, it is
 * used on those partitions only. */
const char *cap_qos_obstacle(const struct totals *totals, const struct site_qos *original,
                             const struct pool *pool);

#endif
