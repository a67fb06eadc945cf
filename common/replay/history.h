/* The jobs of one cluster over a span of time, in 28 bytes each, and a walk through what they did.
 * The walk goes from the present into the past, which is the order in which slurmdbd's jobs are
 * read, so the whole history is never sorted or copied. */
#ifndef STEWARD_HISTORY_H
#define STEWARD_HISTORY_H

#include "common/site/job_run.h"

/* All that decides which limits hold a job. Each member but user may be NULL. */
struct job_class {
	const char *user, *account, *partitions, *qos;
};

struct job_size {
	const struct tres_set *tres; /* as allocated; as requested if it never started */
	uint64_t cpus;
	uint32_t time_limit, task_count;
};

struct past_run {
	uint32_t submit_time, start_time, end_time; /* start_time is 0 if it never started */
	uint32_t job_id, array_id;
	uint32_t class, size; /* indexes into the history's arrays */
};

struct history {
	time_t since, until;
	time_t first_submit_time; /* where slurmdbd's jobs begin; 0 if it has none */
	bool has_ended_run;
	uint64_t cpu_seconds; /* between since and until */
	uint64_t job_count;

	struct past_run *runs; /* the latest end first; one that has not ended ends at until */
	size_t run_count;
	struct job_class *classes;
	size_t class_count;
	struct job_size *sizes;
	size_t size_count;

	struct site *interned;
	struct map class_indexes, size_indexes;
	struct map first_submit_times; /* of the jobs that have several runs, by id */
};

struct history *history_create(const char *cluster, time_t since, time_t until);
void history_destroy(struct history *history);

/* Each run must have a user. None may have ended later than a run of an earlier call. */
void history_add(struct history *history, struct job_runs runs);

/* False for a run that began when its job was requeued or resized. */
bool history_is_first_run(const struct history *history, const struct past_run *run);

/* The id that sbatch printed. */
uint32_t past_run_submitted_id(const struct past_run *run);

enum run_moment { RUN_ENDS, RUN_STARTS, RUN_IS_SUBMITTED };

struct run_event {
	const struct past_run *run;
	enum run_moment moment;
	time_t time; /* no earlier than since */
};

/* The latest event first. Within a second, jobs are taken to end before others are submitted or
 * start, and to be submitted in the order of their ids. */
typedef void event_visitor(void *context, const struct run_event *event);
void history_walk(const struct history *history, event_visitor *visit, void *context);

/* What some jobs hold together, at the time that a walk has reached. */
struct counter {
	uint64_t in_use;
	uint64_t cpus; /* of the running jobs that take some of it */
	time_t time;
};

/* A stretch of time in which a counter stood still. */
struct stretch {
	uint64_t in_use, cpus, seconds;
};

/* Takes in an event of a run that holds amount while it runs and, with counts_waiting, while it
 * waits. Returns the stretch from this event to the counter's last one, which may be empty. */
struct stretch counter_step(struct counter *counter, const struct history *history,
                            const struct run_event *event, uint64_t amount, bool counts_waiting);

#endif
