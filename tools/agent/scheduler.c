#include "tools/agent/scheduler.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "tools/agent/agent.h"

#define NEVER INT64_MAX

void scheduler_open(struct scheduler *scheduler, const struct task_type *types)
{
	*scheduler =
		(struct scheduler){types, .ctld_worker = channel_create(),
	                           .dbd_worker = channel_create(), .finished = channel_create()};
	for (enum task_kind kind = 0; kind < TASK_COUNT; kind++)
		scheduler->timers[kind].due = NEVER;
}

void timer_set(struct agent *agent, enum task_kind kind, int64_t delay_ms)
{
	struct timer *timer = &agent->scheduler.timers[kind];
	const int64_t due = clock_ms() + delay_ms;

	timer->due = MIN(timer->due, due);
}

void timer_clear(struct agent *agent, enum task_kind kind)
{
	agent->scheduler.timers[kind].due = NEVER;
}

void timer_rest(struct agent *agent, enum task_kind kind, int64_t rest_ms)
{
	agent->scheduler.timers[kind].not_before = clock_ms() + rest_ms;
}

bool timer_is_pending(const struct agent *agent, enum task_kind kind)
{
	return agent->scheduler.timers[kind].due != NEVER || agent->scheduler.timers[kind].running;
}

struct task *task_create(struct agent *agent, enum task_kind kind)
{
	struct task *task = must_alloc(1, sizeof(*task));

	task->kind = kind;
	task->config = agent->config;
	task->policy = policy_ref_hold(agent->policy);
	task->stage = agent->policy ? agent->policy->stage : STAGE_READ;
	task->saved_stamp = agent->controller.stamps.saved;
	task->layout_number = agent->controller.layout_number;
	task->snapshot = snapshot_ref_hold(agent->hook.sent);
	task->stands_by = agent->controller.role == ROLE_STANDBY;
	task->began_at = clock_ms();
	return task;
}

static void task_destroy(struct task *task)
{
	for (size_t i = 0; i < task->report_count; i++)
		names_clear(&task->reports[i].lines);
	free(task->reports);
	names_clear(&task->infos);
	names_clear(&task->errors);
	policy_ref_release(task->policy);
	snapshot_ref_release(task->snapshot);
	free(task);
}

struct own_thread {
	struct task *task;
	void (*run)(struct task *task);
	struct channel *finished;
};

static void *run_on_own_thread(void *argument)
{
	const struct own_thread thread = *(struct own_thread *)argument;

	free(argument);
	thread.run(thread.task);
	channel_put(thread.finished, thread.task);
	return NULL;
}

static bool start_own_thread(const struct scheduler *scheduler, struct task *task)
{
	struct own_thread *thread = must_alloc(1, sizeof(*thread));

	*thread = (struct own_thread){task, scheduler->types[task->kind].run, scheduler->finished};
	if (thread_start(run_on_own_thread, thread))
		return true;
	free(thread);
	return error_set(&task->err, "cannot start a thread");
}

bool task_start(struct agent *agent, struct task *task)
{
	if (start_own_thread(&agent->scheduler, task))
		return true;
	task_destroy(task);
	return false;
}

static bool is_busy(const struct scheduler *scheduler, enum task_place place)
{
	for (enum task_kind kind = 0; kind < TASK_COUNT; kind++)
		if (scheduler->types[kind].place == place && scheduler->timers[kind].running)
			return true;
	return false;
}

static bool has_free_worker(const struct scheduler *scheduler, enum task_kind kind)
{
	const enum task_place place = scheduler->types[kind].place;

	if (place == ON_OWN_THREAD || place == IN_LOOP)
		return !scheduler->timers[kind].running;
	return !is_busy(scheduler, place) &&
	       !(place == ON_DBD_WORKER && is_busy(scheduler, BETWEEN_BATCHES));
}

static void try_to_start(struct agent *agent, enum task_kind kind)
{
	struct scheduler *scheduler = &agent->scheduler;
	const struct task_type *type = &scheduler->types[kind];
	struct task *task = task_create(agent, kind);

	if (type->prepare && !type->prepare(agent, task)) {
		task_destroy(task);
		return;
	}
	scheduler->timers[kind].due = NEVER;
	scheduler->timers[kind].running = task;
	if (type->place == ON_CTLD_WORKER)
		channel_put(scheduler->ctld_worker, task);
	else if (type->place != ON_OWN_THREAD)
		channel_put(scheduler->dbd_worker, task);
	else if (!start_own_thread(scheduler, task))
		channel_put(scheduler->finished, task);
}

int scheduler_start_tasks(struct agent *agent, int longest_ms)
{
	const struct timer *timers = agent->scheduler.timers;
	const int64_t now = clock_ms();
	int64_t next = now + longest_ms;

	for (enum task_kind kind = 0; kind < TASK_COUNT; kind++)
		if (MAX(timers[kind].due, timers[kind].not_before) <= now &&
		    has_free_worker(&agent->scheduler, kind))
			try_to_start(agent, kind);
	/* One that is due already waits for something that will wake the loop. */
	for (enum task_kind kind = 0; kind < TASK_COUNT; kind++)
		if (MAX(timers[kind].due, timers[kind].not_before) > now)
			next = MIN(next, MAX(timers[kind].due, timers[kind].not_before));
	return (int)(next - now);
}

void scheduler_cancel_writes(struct agent *agent)
{
	for (enum task_kind kind = 0; kind < TASK_COUNT; kind++)
		if ((kind == TASK_ENROLL || agent->scheduler.types[kind].place == ON_DBD_WORKER) &&
		    agent->scheduler.timers[kind].running)
			atomic_store(&agent->scheduler.timers[kind].running->is_cancelled, true);
}

void scheduler_finish_tasks(struct agent *agent)
{
	for (struct task *task; (task = channel_take(agent->scheduler.finished, 0));
	     task_destroy(task)) {
		agent->scheduler.timers[task->kind].running = NULL;
		for (size_t i = 0; i < task->infos.count; i++)
			plugin_link_log(&agent->link, FRAME_LOG_INFO, task->infos.items[i]);
		for (size_t i = 0; i < task->errors.count; i++)
			plugin_link_log(&agent->link, FRAME_LOG_ERROR, task->errors.items[i]);
		for (size_t i = 0; i < task->report_count; i++) {
			const struct problem_report *report = &task->reports[i];

			if (report->is_list || !report->lines.count)
				health_set_all(&agent->health, report->problem, &report->lines);
			else
				health_set(&agent->health, report->problem, report->lines.items[0]);
		}
		agent->scheduler.types[task->kind].finish(agent, task);
	}
}
