/* One run of a job, as slurmdbd has it. Each task of an array and each component of a heterogeneous
 * job is a job of its own. A job that is requeued or resized ends one run and begins the next. */
#ifndef STEWARD_JOB_RUN_H
#define STEWARD_JOB_RUN_H

#include <time.h>

#include "common/site/site.h"

struct job_run {
	const char *cluster;
	uint32_t job_id;
	uint32_t array_id;   /* 0 outside an array */
	uint32_t task_count; /* more than 1 for the tasks of an array that never started */
	uint32_t assoc_id;
	uid_t uid;
	const char *user;       /* NULL if the job had no association */
	const char *account;    /* lower case; may be NULL */
	const char *partitions; /* one name, once it has started; may be NULL */
	const char *qos;        /* NULL if it has been deleted */
	time_t submit_time;     /* or when it was requeued or resized */
	time_t start_time;      /* 0 if it has not started */
	time_t end_time;        /* 0 if it has not ended */
	bool is_continued;      /* it ended because the job was requeued or resized */
	/* The sum so far: slurmdbd does not say when. A suspended job still counts towards limits.
	 */
	uint32_t suspended_seconds;
	uint32_t time_limit; /* minutes, or COUNT_UNSET */
	/* Of one task, without energy. allocated is NULL if it has not started. */
	const struct tres_set *requested, *allocated;
};

struct job_runs {
	const struct job_run *items;
	size_t count;
};

#endif
