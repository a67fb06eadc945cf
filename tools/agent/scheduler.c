#include "tools/agent/scheduler.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "tools/agent/agent.h"

enum { REST_AFTER_STOP_MS = 100, LONGEST_REST_MS = 10 * 60 * 1000 };

void scheduler_open(struct scheduler *scheduler, const struct schedule *schedule)
{
	*scheduler = (struct scheduler){schedule, .ctld_worker = channel_open(),
	                                .dbd_worker = channel_open(), .finished = channel_open()};
	for (enum task_kind kind = 0; kind < TASK_COUNT; kind++) {
		const struct task_type *type = &schedule->types[kind];

		scheduler->timers[kind].due = type->every_ms ? clock_ms() + type->first_ms : NEVER;
	}
}

static void make_due(struct timer *timer, int64_t delay_ms)
{
	if (delay_ms != NEVER)
		timer->due = MIN(timer->due, clock_ms() + delay_ms);
}

void scheduler_trigger(struct agent *agent, enum trigger trigger)
{
	const struct schedule *schedule = agent->scheduler.schedule;

	agent->scheduler.trigger_counts[trigger]++;
	for (size_t i = 0; i < schedule->consequence_count; i++) {
		const struct consequence *consequence = &schedule->consequences[i];
		struct timer *timer = &agent->scheduler.timers[consequence->task];

		if (consequence->trigger != trigger)
			continue;
		make_due(timer, consequence->delay_ms);
		if (consequence->ends_rest)
			timer->not_before = 0;
	}
}

bool scheduler_is_due(const struct agent *agent, enum task_kind kind)
{
	const struct timer *timer = &agent->scheduler.timers[kind];

	return timer->running || timer->due <= clock_ms();
}

void scheduler_cancel_writes(struct agent *agent)
{
	for (enum task_kind kind = 0; kind < TASK_COUNT; kind++) {
		struct task *task = agent->scheduler.timers[kind].running;

		if (task &&
		    (task->type->place == ON_DBD_WORKER || task->type->place == BETWEEN_BATCHES))
			atomic_store(&task->is_cancelled, true);
	}
}

struct task *task_create(struct agent *agent, enum task_kind kind)
{
	struct task *task = must_alloc(1, sizeof(*task));

	task->kind = kind;
	task->type = &agent->scheduler.schedule->types[kind];
	task->finished = &agent->scheduler.finished;
	task->config = agent->config;
	task->policy = policy_ref_hold(agent->policy);
	task->stage = agent->policy ? agent->policy->stage : STAGE_READ;
	task->saved_stamp = agent->controller.stamps.saved;
	task->layout_number = agent->controller.layout_number;
	task->snapshot = snapshot_ref_hold(agent->link.sent);
	task->stands_by = agent->controller.role == ROLE_STANDBY;
	task->began_at = clock_ms();
	task->again_ms = task->type->every_ms ? task->type->every_ms : NEVER;
	return task;
}

static void task_destroy(struct task *task)
{
	for (enum problem problem = 0; problem < PROBLEM_COUNT; problem++)
		names_clear(&task->problems[problem]);
	names_clear(&task->infos);
	names_clear(&task->errors);
	policy_ref_release(task->policy);
	snapshot_ref_release(task->snapshot);
	free(task);
}

void task_return(struct task *task)
{
	const bool reads_all = task->type->reads_all;

	channel_put(task->finished, task);
	if (reads_all)
		malloc_trim(0);
}

static void *run_on_own_thread(void *argument)
{
	struct task *task = argument;

	task->ok = task->type->run(task);
	task_return(task);
	return NULL;
}

bool task_start(struct task *task)
{
	if (thread_start(run_on_own_thread, task))
		return true;
	task_destroy(task);
	return false;
}

static void plan_next_run(struct agent *agent, struct task *task)
{
	struct timer *timer = &agent->scheduler.timers[task->kind];

	timer->running = NULL;
	make_due(timer, task->again_ms);
	/* What cancelled it, such as a new policy, is not to wait. */
	timer->not_before = atomic_load(&task->is_cancelled)
	                            ? 0
	                            : clock_ms() + MIN(task->rest_ms, LONGEST_REST_MS);
	task_destroy(task);
}

static void finish(struct agent *agent, struct task *task)
{
	const struct task_type *type = task->type;

	for (size_t i = 0; i < task->infos.count; i++)
		plugin_link_log(&agent->link, FRAME_LOG_INFO, task->infos.items[i]);
	for (size_t i = 0; i < task->errors.count; i++)
		plugin_link_log(&agent->link, FRAME_LOG_ERROR, task->errors.items[i]);
	for (enum problem problem = 0; problem < PROBLEM_COUNT; problem++)
		if (task->is_reported[problem])
			health_set_all(&agent->health, problem, &task->problems[problem]);
	if (task->is_outage)
		scheduler_trigger(agent, TRIGGER_DATABASE_FAILED);
	task->rest_ms = type->rest_factor * (clock_ms() - task->began_at);
	if (type->retry_ms && (!task->ok || task->stopped)) {
		task->again_ms = 0;
		task->rest_ms = MAX(task->rest_ms, task->ok ? REST_AFTER_STOP_MS : type->retry_ms);
	}
	if (type->finish)
		type->finish(agent, task);
	plan_next_run(agent, task);
}

void scheduler_finish_tasks(struct agent *agent)
{
	for (struct task *task; (task = channel_take(&agent->scheduler.finished, 0));)
		finish(agent, task);
}

static bool is_busy(const struct scheduler *scheduler, enum task_place place)
{
	for (enum task_kind kind = 0; kind < TASK_COUNT; kind++)
		if (scheduler->timers[kind].running &&
		    scheduler->schedule->types[kind].place == place)
			return true;
	return false;
}

static bool has_free_worker(const struct scheduler *scheduler, enum task_kind kind)
{
	const enum task_place place = scheduler->schedule->types[kind].place;

	if (place == ON_OWN_THREAD)
		return !scheduler->timers[kind].running;
	return !is_busy(scheduler, place) &&
	       !(place == ON_DBD_WORKER && is_busy(scheduler, BETWEEN_BATCHES));
}

static int64_t start_time(const struct timer *timer)
{
	return MAX(timer->due, timer->not_before);
}

static bool goes_before(const struct scheduler *scheduler, enum task_kind a, enum task_kind b)
{
	const struct task_type *types = scheduler->schedule->types;

	if (types[a].priority != types[b].priority)
		return types[a].priority > types[b].priority;
	return scheduler->timers[a].due < scheduler->timers[b].due;
}

/* TASK_COUNT if none can start. */
static enum task_kind next_to_start(struct agent *agent, int64_t now)
{
	const struct scheduler *scheduler = &agent->scheduler;
	const unsigned unmet = ~scheduler->schedule->conditions(agent);
	enum task_kind next = TASK_COUNT;

	for (enum task_kind kind = 0; kind < TASK_COUNT; kind++) {
		const bool can_start = start_time(&scheduler->timers[kind]) <= now &&
		                       !(scheduler->schedule->types[kind].needs & unmet) &&
		                       has_free_worker(scheduler, kind);

		if (can_start && (next == TASK_COUNT || goes_before(scheduler, kind, next)))
			next = kind;
	}
	return next;
}

static void start(struct agent *agent, enum task_kind kind)
{
	struct scheduler *scheduler = &agent->scheduler;
	struct task *task = task_create(agent, kind);
	const struct task_type *type = task->type;

	/* First, so that a trigger during the run makes it run again. */
	scheduler->timers[kind] = (struct timer){NEVER, .running = task};
	if (type->prepare && !type->prepare(agent, task)) {
		plan_next_run(agent, task);
	} else if (type->place == IN_LOOP) {
		finish(agent, task);
	} else if (type->place == ON_CTLD_WORKER) {
		channel_put(&scheduler->ctld_worker, task);
	} else if (type->place != ON_OWN_THREAD) {
		channel_put(&scheduler->dbd_worker, task);
	} else if (!thread_start(run_on_own_thread, task)) {
		error_set(&task->err, "cannot start a thread");
		task_return(task);
	}
}

int scheduler_start_tasks(struct agent *agent, int longest_ms)
{
	const struct timer *timers = agent->scheduler.timers;
	int64_t now = clock_ms(), wait_ms = longest_ms;

	for (enum task_kind kind; (kind = next_to_start(agent, now)) != TASK_COUNT;
	     now = clock_ms())
		start(agent, kind);
	/* A task that is due already waits for something that will wake the loop. */
	for (enum task_kind kind = 0; kind < TASK_COUNT; kind++)
		if (start_time(&timers[kind]) > now)
			wait_ms = MIN(wait_ms, start_time(&timers[kind]) - now);
	return (int)wait_ms;
}
