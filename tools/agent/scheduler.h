/* The agent's timers, one for each kind of task, and the starting and finishing of tasks. */
#ifndef STEWARD_SCHEDULER_H
#define STEWARD_SCHEDULER_H

#include "tools/agent/channel.h"
#include "tools/agent/task.h"

struct agent;

enum task_place {
	ON_CTLD_WORKER,
	ON_DBD_WORKER,
	BETWEEN_BATCHES, /* on the dbd worker, which interrupts its other tasks for these */
	ON_OWN_THREAD,   /* since it may hang */
	IN_LOOP,         /* does its work in prepare, and returns false */
};

/* One for each kind. prepare and finish run in the main loop, and never wait. */
struct task_type {
	enum task_place place;
	/* False if the task cannot start now. Its timer then stays due, unless prepare sets it
	 * anew. */
	bool (*prepare)(struct agent *agent, struct task *task);
	void (*finish)(struct agent *agent, struct task *task);
	/* Only with ON_OWN_THREAD: ctld_worker.c and dbd_worker.c run their own kinds. */
	void (*run)(struct task *task);
};

struct timer {
	int64_t due, not_before;
	struct task *running;
};

struct scheduler {
	const struct task_type *types;
	struct timer timers[TASK_COUNT];
	struct channel *ctld_worker, *dbd_worker, *finished;
};

void scheduler_open(struct scheduler *scheduler, const struct task_type *types);

/* The task is to start within the delay, or as soon after as it can. */
void timer_set(struct agent *agent, enum task_kind kind, int64_t delay_ms);
void timer_clear(struct agent *agent, enum task_kind kind);

/* But not within this time, however it is set. */
void timer_rest(struct agent *agent, enum task_kind kind, int64_t rest_ms);

/* Whether it is set, or its task runs. */
bool timer_is_pending(const struct agent *agent, enum task_kind kind);

/* For the kinds without a timer. The task goes with the call; false if no thread was to be had. */
struct task *task_create(struct agent *agent, enum task_kind kind);
bool task_start(struct agent *agent, struct task *task);

/* Asks the tasks that write to stop at their next batch. */
void scheduler_cancel_writes(struct agent *agent);

void scheduler_finish_tasks(struct agent *agent);

/* Gives the milliseconds until the next timer is due, at most longest_ms. */
int scheduler_start_tasks(struct agent *agent, int longest_ms);

#endif
