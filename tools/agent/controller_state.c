#include "tools/agent/controller_state.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "tools/agent/agent.h"

enum {
	POLL_MS = 1000,
	QUICK_POLL_MS = 200, /* of files, and after a failure */
	RETRY_MS = 2000,
	RESEND_MS = 3000,       /* a snapshot that the plugin rejected */
	CURRENT_MS = 10000,     /* how long rows count as up to date with no word from slurmctld */
	QUIET_START_MS = 30000, /* slurmctld loads its plugins long before it answers */
	/* slurmctld finds missing uids by itself every hour, and tells nobody. */
	ROUTINE_READ_MS = 10 * 60 * 1000,
	SAVE_REST_FACTOR = 20, /* saving may take a twentieth of the worker's time */
};

/* slurmctld gets a commit after slurmdbd does, so what changed is read again after these pauses. */
static const int64_t reread_ms[] = {500, 1500, 6000};

uint64_t controller_current_checksum(const struct agent *agent)
{
	const bool is_current = agent->controller.role == ROLE_ACTIVE &&
	                        clock_ms() - agent->controller.confirmed_at <= CURRENT_MS;

	return is_current ? agent->hook.sent->snap->checksum : 0;
}

void controller_expect_uid(struct agent *agent, uid_t uid)
{
	enum { SAME_UID_MS = 5000 }; /* for one who has no association, and keeps trying */
	struct controller_state *state = &agent->controller;
	const struct snapshot *snap = agent->hook.sent ? agent->hook.sent->snap : NULL;

	if (!snap || !snapshot_has(snap, SNAPSHOT_CLIENT_IDS) || snapshot_find_user(snap, uid))
		return;
	timer_set(agent, TASK_READ_ALL_USERS,
	          uid == state->sought_uid && clock_ms() - state->sought_uid_at < SAME_UID_MS
	                  ? SAME_UID_MS
	                  : 0);
	state->sought_uid = uid;
	state->sought_uid_at = clock_ms();
}

void controller_expect_change(struct agent *agent)
{
	agent->controller.rereads_left = COUNT_OF(reread_ms);
	timer_set(agent, TASK_READ_ALL_USERS, 0);
}

void controller_expect_rows(struct agent *agent, struct site *rows, bool are_new)
{
	struct assoc_refresh *refresh = must_alloc(1, sizeof(*refresh));

	*refresh = (struct assoc_refresh){rows, .are_new = are_new};
	*ARRAY_ADD(agent->controller.refreshes, agent->controller.refresh_count) = refresh;
	timer_set(agent, TASK_READ_SOME_USERS, 0);
}

/* A slurmctld that shuts down or executes itself anew drops a question, and that is no fault. */
static void note_failure(struct agent *agent, struct task *task)
{
	const struct controller_state *state = &agent->controller;

	error_set(&task->err, "%s. Check slurmctld and munge", task->err.text);
	if (state->role == ROLE_STARTING ? clock_ms() - state->started_at > QUIET_START_MS
	                                 : clock_ms() - state->confirmed_at > CURRENT_MS)
		health_set(&agent->health, PROBLEM_CONTROLLER, task->err.text);
	timer_set(agent, task->kind, QUICK_POLL_MS);
}

static void note_success(struct agent *agent)
{
	if (!controller_current_checksum(agent))
		timer_set(agent, TASK_HEARTBEAT, 0);
	agent->controller.confirmed_at = clock_ms();
	health_set(&agent->health, PROBLEM_CONTROLLER, NULL);
}

static void stand_by(struct agent *agent)
{
	struct controller_state *state = &agent->controller;

	if (state->role != ROLE_STANDBY) {
		plugin_link_log(&agent->link, FRAME_LOG_INFO,
		                "this controller stands by, and so does its agent");
		state->layout_number++;
	}
	state->role = ROLE_STANDBY;
	state->has_rows = state->has_policy = false;
	state->confirmed_at = 0;
	scheduler_cancel_writes(agent);
	health_set(&agent->health, PROBLEM_CONTROLLER, NULL);
	timer_clear(agent, TASK_READ_ALL_USERS);
	timer_set(agent, TASK_SAVE_SNAPSHOT, 0);
	timer_set(agent, TASK_POLL_CONTROLLER, QUICK_POLL_MS);
}

bool prepare_poll_controller(struct agent *agent, struct task *task)
{
	task->poll_controller.saw_job = agent->controller.saw_job;
	agent->controller.saw_job = false;
	return true;
}

void finish_poll_controller(struct agent *agent, struct task *task)
{
	struct controller_state *state = &agent->controller;
	const enum layout_result result = task->poll_controller.result;

	if (result == LAYOUT_FAILED) {
		state->saw_job |= task->poll_controller.saw_job;
		note_failure(agent, task);
		return;
	}
	if (result == LAYOUT_STANDBY) {
		stand_by(agent);
		return;
	}
	if (state->role == ROLE_STANDBY) {
		plugin_link_log(&agent->link, FRAME_LOG_INFO,
		                "this controller has taken over, and its agent is active");
		state->role = ROLE_STARTING;
	}
	if (result != LAYOUT_SAME) {
		state->layout_number++;
		timer_set(agent, TASK_BUILD_SNAPSHOT, 0);
		timer_set(agent, TASK_APPLY_POLICY, 0);
		timer_set(agent, TASK_COMPARE_DAEMONS, POLL_MS);
	}
	if (!state->has_rows || result == LAYOUT_RECONFIGURED) {
		timer_rest(agent, TASK_READ_ALL_USERS, 0);
		timer_set(agent, TASK_READ_ALL_USERS, 0);
	} else if (!state->read_failed) {
		note_success(agent);
	}
	timer_set(agent, TASK_POLL_CONTROLLER, POLL_MS);
}

bool prepare_read_all_users(struct agent *agent, struct task *task)
{
	(void)task;
	return agent->controller.role != ROLE_STANDBY;
}

void finish_read_all_users(struct agent *agent, struct task *task)
{
	struct controller_state *state = &agent->controller;

	state->read_failed = !task->ok;
	if (!task->ok) {
		note_failure(agent, task);
		return;
	}
	note_success(agent);
	state->has_rows = true;
	state->read_at = task->began_at;
	agent->tallies[TALLY_RELOADS]++;
	if (task->stage == STAGE_WRITTEN)
		task->policy->stage = STAGE_RELOADED;
	timer_set(agent, TASK_BUILD_SNAPSHOT, 0);
	/* A stream of changes must not keep slurmctld's association lock busy. */
	timer_rest(agent, TASK_READ_ALL_USERS, clock_ms() - task->began_at);
	timer_set(agent, TASK_READ_ALL_USERS,
	          state->rereads_left ? reread_ms[COUNT_OF(reread_ms) - state->rereads_left--]
	                              : ROUTINE_READ_MS);
}

bool prepare_read_some_users(struct agent *agent, struct task *task)
{
	struct controller_state *state = &agent->controller;
	size_t next = 0;

	if (!state->has_rows)
		return false;
	timer_clear(agent, TASK_READ_SOME_USERS);
	for (size_t i = 1; i < state->refresh_count; i++)
		if (state->refreshes[i]->due < state->refreshes[next]->due)
			next = i;
	if (state->refresh_count && state->refreshes[next]->due > clock_ms()) {
		timer_set(agent, TASK_READ_SOME_USERS, state->refreshes[next]->due - clock_ms());
	} else if (state->refresh_count) {
		task->refresh = state->refreshes[next];
		state->refreshes[next] = state->refreshes[--state->refresh_count];
	}
	return task->refresh != NULL;
}

void finish_read_some_users(struct agent *agent, struct task *task)
{
	struct assoc_refresh *refresh = task->refresh;

	if (task->rows_changed)
		timer_set(agent, TASK_BUILD_SNAPSHOT, 0);
	if (!task->ok)
		controller_expect_change(agent); /* nothing else would bring the change */
	if (task->ok && !refresh->is_over && refresh->readings < COUNT_OF(reread_ms)) {
		refresh->due = clock_ms() + reread_ms[refresh->readings++];
		*ARRAY_ADD(agent->controller.refreshes, agent->controller.refresh_count) = refresh;
	} else {
		site_destroy(refresh->rows);
		free(refresh);
	}
	timer_set(agent, TASK_READ_SOME_USERS, 0);
}

bool prepare_poll_policy(struct agent *agent, struct task *task)
{
	(void)task;
	return agent->controller.has_rows;
}

void finish_poll_policy(struct agent *agent, struct task *task)
{
	struct controller_state *state = &agent->controller;

	names_clear(&state->stamps.files);
	state->stamps = task->poll_policy.stamps;
	state->has_policy |= task->ok;
	timer_set(agent, TASK_POLL_POLICY, QUICK_POLL_MS);
	if (!task->poll_policy.view)
		return;

	struct policy_ref *next = must_alloc(1, sizeof(*next));

	*next = (struct policy_ref){agent->policy ? agent->policy->number + 1 : 1,
	                            task->poll_policy.policy, task->poll_policy.view, STAGE_READ,
	                            1};
	policy_ref_release(agent->policy);
	agent->policy = next;
	scheduler_cancel_writes(agent);
	timer_set(agent, TASK_BUILD_SNAPSHOT, 0);
	timer_set(agent, TASK_CHECK_MEMBERS, 0);
	timer_rest(agent, TASK_APPLY_POLICY, 0);
	timer_set(agent, TASK_APPLY_POLICY, 0);
}

bool prepare_build_snapshot(struct agent *agent, struct task *task)
{
	(void)task;
	return agent->controller.has_rows && agent->controller.has_policy;
}

void finish_build_snapshot(struct agent *agent, struct task *task)
{
	struct snapshot *snap = task->build.snap;

	if (snap->checksum != controller_current_checksum(agent) ||
	    health_has(&agent->health, PROBLEM_SNAPSHOT)) {
		plugin_link_send(&agent->link, FRAME_SNAPSHOT, snap, snap->size);
		hook_state_note_sent(&agent->hook, snap);
		timer_set(agent, TASK_SAVE_SNAPSHOT, 0);
	} else {
		free(snap);
	}
	if (agent->controller.role != ROLE_ACTIVE)
		timer_set(agent, TASK_APPLY_POLICY, 0);
	agent->controller.role = ROLE_ACTIVE;
	agent->controller.loaded_at = agent->controller.read_at;
	if (task->stage == STAGE_RELOADED)
		task->policy->stage = STAGE_PUBLISHED;
	free(agent->rechecks.to_recheck);
	agent->rechecks.to_recheck = task->build.to_recheck;
	agent->rechecks.to_recheck_count = task->build.to_recheck_count;
	agent->rechecks.has_new_list = true;
	timer_set(agent, TASK_RECHECK, 0);
	timer_set(agent, TASK_HEARTBEAT, 0);
}

void controller_note_rejection(struct agent *agent, const char *why)
{
	struct error problem;

	error_set(&problem,
	          "the plugin rejected a snapshot: %s. The last good one stays, and jobs pass "
	          "unchecked. If steward was upgraded, restart slurmctld",
	          why);
	health_set(&agent->health, PROBLEM_SNAPSHOT, *why ? problem.text : NULL);
	timer_set(agent, *why ? TASK_BUILD_SNAPSHOT : TASK_HEARTBEAT, *why ? RESEND_MS : 0);
}

void finish_save_snapshot(struct agent *agent, struct task *task)
{
	if (task->build.snap)
		plugin_link_send(&agent->link, FRAME_SNAPSHOT, task->build.snap,
		                 task->build.snap->size);
	free(task->build.snap);
	timer_rest(agent, TASK_SAVE_SNAPSHOT,
	           task->ok ? SAVE_REST_FACTOR * (clock_ms() - task->began_at) : RETRY_MS);
	if (!task->ok)
		timer_set(agent, TASK_SAVE_SNAPSHOT, 0);
}
