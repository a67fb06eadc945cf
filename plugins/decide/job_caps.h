/* The limits in a snapshot that Slurm would test a job against, and the time limit that they leave
 * a job without -t. common/limits/rule.h decides which of them hold. Nothing here allocates. */
#ifndef STEWARD_JOB_CAPS_H
#define STEWARD_JOB_CAPS_H

#include "common/limits/rule.h"
#include "plugins/decide/choice.h"

/* For one association, on one partition and in one QOS. */
struct job_caps {
	const struct snapshot *snap;
	struct rows at[LIMIT_LEVELS];
	struct qos_order order;
	double time_factor; /* of the job's QOS, for need_minutes */
	bool scales_limits, denies_on_limit;
};

/* Each QOS is a row of TABLE_QOS, or ROW_NONE. */
struct job_caps caps_with_qos(const struct snapshot *snap, const struct assoc_row *assoc,
                              uint32_t partition_qos, uint32_t job_qos);
/* The same, with the copy that the hook would put in place of the job's QOS. */
struct job_caps caps_for_job(const struct placement *place, const struct assoc_row *assoc,
                             const struct partition_row *partition, uint32_t qos);

/* Steps through all that the holders have, tested or not. The cursor starts zeroed. */
struct cap_cursor {
	enum limit_level level;
	uint32_t index;
};

static inline const struct cap_row *caps_next(const struct job_caps *caps, struct cap_cursor *at)
{
	for (; at->level < LIMIT_LEVELS; at->level++, at->index = 0)
		if (at->index < caps->at[at->level].count)
			return snapshot_row(caps->snap, TABLE_CAPS,
			                    caps->at[at->level].first + at->index++);
	return NULL;
}

/* The value that Slurm tests, or AMOUNT_UNSET if a QOS replaces the limit. */
uint64_t caps_tested(const struct job_caps *caps, enum limit_level level,
                     const struct cap_row *cap);

/* Whether it is a user's UserCap. */
static inline bool cap_is_user_cap(enum limit_level level, const struct cap_row *cap)
{
	return level == AT_ASSOC && cap->field == FIELD_GRP_TRES;
}

struct default_time {
	uint32_t to_set; /* minutes, for a job without -t; 0 leaves the job as it is */
	/* The least that the job will then have; 0 if unknown, UINT32_MAX for no end. */
	uint32_t minutes;
};

/* assoc is NULL if it is in doubt. */
struct default_time default_time_of(const struct placement *place, const struct assoc_row *assoc,
                                    const struct job_request *request);

#endif
