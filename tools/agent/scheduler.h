/* Starts each kind of task when it is due, has what it needs and finds its worker free, and hands
 * finished tasks back. It knows no kind by name: the rules are a struct schedule (schedule.c).
 *
 * No task starts another. It says what has happened, with scheduler_trigger, and the schedule says
 * what is out of date then. */
#ifndef STEWARD_SCHEDULER_H
#define STEWARD_SCHEDULER_H

#include "tools/agent/task.h"

#define NEVER INT64_MAX

struct agent;

enum trigger {
	TRIGGER_NEW_POLICY,
	TRIGGER_NEW_LAYOUT,   /* nodes, partitions, reservations or slurm.conf */
	TRIGGER_RECONFIGURED, /* or started: nothing that was read from slurmctld counts any more */
	TRIGGER_BECAME_ACTIVE,
	TRIGGER_STANDING_BY,

	TRIGGER_ASSOCS_CHANGED, /* slurmctld may have others than the ctld worker, for anyone */
	TRIGGER_USERS_CHANGED,  /* likewise, for the users in controller_state.refreshes */
	TRIGGER_UID_STILL_UNKNOWN,
	TRIGGER_ASSOCS_READ,
	TRIGGER_UID_MISSING,

	TRIGGER_SNAPSHOT_BUILT,
	TRIGGER_SNAPSHOT_SENT, /* since it differs from the last */
	TRIGGER_SNAPSHOT_REJECTED,
	TRIGGER_NEWS_FOR_HOOK, /* an answer, or that the snapshot can be trusted again */

	TRIGGER_DATABASE_CHANGED,
	TRIGGER_DATABASE_CAME_OR_WENT,
	TRIGGER_DATABASE_FAILED,
	TRIGGER_PLAN_OUTDATED, /* the database may lack something that the policy asks for */
	TRIGGER_POLICY_APPLIED,
	TRIGGER_DAEMONS_DIFFER,
	TRIGGER_BALANCES_CHANGED,

	TRIGGER_REQUEST_ADVANCED,
	TRIGGER_RECHECK_POSSIBLE,
	TRIGGER_AUDIT_EVENT,
	TRIGGER_SIBLING_JOB,
	TRIGGER_COUNT
};

/* After the trigger, the task is due within the delay. */
struct consequence {
	enum trigger trigger;
	enum task_kind task;
	int delay_ms;
	bool ends_rest; /* see rest_ms in struct task */
};

enum task_place {
	ON_CTLD_WORKER,
	ON_DBD_WORKER,
	BETWEEN_BATCHES, /* on the dbd worker, which interrupts its other tasks for these */
	ON_OWN_THREAD,   /* since it may hang */
	IN_LOOP,         /* has only a finish */
};

/* One for each kind. prepare and finish run in the main loop and never wait. Either may be NULL. */
struct task_type {
	enum task_place place;
	bool (*prepare)(struct agent *agent, struct task *task); /* false if it finds no work */
	bool (*run)(struct task *task);                          /* gives task->ok */
	void (*finish)(struct agent *agent, struct task *task);

	unsigned needs; /* it stays due until the schedule's conditions have all these bits */
	int priority;   /* the highest starts first, and of equals the one that is due longest */
	int every_ms;   /* unless 0, it is due after first_ms, and this long after each run */
	int first_ms;   /* from the agent's start */
	int retry_ms;   /* unless 0, it is run again after this if it fails, and soon if it stops */
	int rest_factor; /* it rests this many times as long as it took, to spare the daemons */
	bool reads_all;  /* so it takes much memory, which is given back afterwards */

	/* On the dbd worker. Unless slurmdbd is away, a failure is this problem, in these words. */
	enum problem problem;
	const char *failure;
};

struct schedule {
	const struct task_type *types; /* by kind */
	const struct consequence *consequences;
	size_t consequence_count;
	unsigned (*conditions)(struct agent *agent);
};

struct timer {
	int64_t due, not_before;
	struct task *running;
};

struct scheduler {
	const struct schedule *schedule;
	struct timer timers[TASK_COUNT];
	uint64_t trigger_counts[TRIGGER_COUNT]; /* how often each has been given */
	struct channel ctld_worker, dbd_worker, finished;
};

void scheduler_open(struct scheduler *scheduler, const struct schedule *schedule);

void scheduler_trigger(struct agent *agent, enum trigger trigger);

/* Whether the task runs, or would if it had not to wait or rest: its last result is out of date. */
bool scheduler_is_due(const struct agent *agent, enum task_kind kind);

/* Asks the dbd worker's tasks to stop at their next batch. */
void scheduler_cancel_writes(struct agent *agent);

/* Gives the milliseconds until the next task is due, at most longest_ms. */
int scheduler_start_tasks(struct agent *agent, int longest_ms);
void scheduler_finish_tasks(struct agent *agent);

/* For the kinds of which many run at once, each on its own thread, and that no trigger starts. The
 * task goes with the second call, which gives false if no thread was to be had. */
struct task *task_create(struct agent *agent, enum task_kind kind);
bool task_start(struct task *task);

/* For the thread that has run the task: hands it back to the main loop. */
void task_return(struct task *task);

#endif
