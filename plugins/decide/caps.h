/* The limits that Slurm would test a job against on one partition and in one QOS. Pure and
 * allocation-free. */
#ifndef STEWARD_CAPS_H
#define STEWARD_CAPS_H

#include "common/snapshot/snapshot.h"

enum cap_holder {
	HOLDER_ASSOC,
	HOLDER_ACCOUNTS,
	HOLDER_FIRST_QOS,
	HOLDER_SECOND_QOS,
	HOLDER_COUNT
};

struct job_caps {
	const struct snapshot *snap;
	struct rows of[HOLDER_COUNT];
	bool scales_limits, scales_time;
};

/* qos is the job's own, or ROW_NONE. Its cap QOS is put in its place. */
struct job_caps caps_for_job(const struct snapshot *snap, const struct assoc_row *assoc,
                             const struct partition_row *partition, uint32_t qos);

/* The row for that field and TRES, or NULL. */
const struct cap_row *caps_find(const struct snapshot *snap, struct rows caps, uint32_t field,
                                uint32_t tres_id);

/* Whether a QOS puts another value in place of this holder's. */
bool caps_is_replaced(const struct job_caps *caps, enum cap_holder holder,
                      const struct cap_row *cap);

#endif
