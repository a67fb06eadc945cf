#include "tools/agent/controller_state.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "tools/agent/agent.h"

enum {
	STANDBY_POLL_MS = 200,
	CURRENT_MS = 10000,     /* how long the snapshot is trusted with no word from slurmctld */
	QUIET_START_MS = 30000, /* slurmctld loads its plugins long before it answers */
	/* slurmctld finds missing uids by itself every hour, and tells nobody. */
	ROUTINE_READ_MS = 10 * 60 * 1000,
	SAME_UID_MS = 5000,
	LONG_CHANGE_REST_FACTOR = 10,
	LONG_CHANGE_COUNT = 500,
};

/* slurmctld gets a commit after slurmdbd does, so what changed is read again after these pauses. */
static const int64_t reread_ms[] = {500, 1500, 6000};

uint64_t controller_current_checksum(const struct agent *agent)
{
	const bool is_current = agent->controller.role == ROLE_ACTIVE &&
	                        clock_ms() - agent->controller.confirmed_at <= CURRENT_MS;

	return is_current ? agent->link.sent->snap->checksum : 0;
}

void controller_expect_uid(struct agent *agent, uid_t uid)
{
	struct controller_state *state = &agent->controller;
	const struct snapshot *snap = agent->link.sent ? agent->link.sent->snap : NULL;
	/* A user who has no association may keep trying. */
	const bool is_repeat =
		uid == state->sought_uid && clock_ms() - state->sought_uid_at < SAME_UID_MS;

	if (!snap || !snapshot_has(snap, SNAPSHOT_CLIENT_IDS) || snapshot_find_user(snap, uid))
		return;
	scheduler_trigger(agent, is_repeat ? TRIGGER_UID_STILL_UNKNOWN : TRIGGER_ASSOCS_CHANGED);
	state->sought_uid = uid;
	state->sought_uid_at = clock_ms();
}

void controller_expect_change(struct agent *agent)
{
	agent->controller.rereads_left = COUNT_OF(reread_ms);
	scheduler_trigger(agent, TRIGGER_ASSOCS_CHANGED);
}

void controller_expect_assocs(struct agent *agent, struct site *changed, bool are_new)
{
	struct assoc_refresh *refresh = must_alloc(1, sizeof(*refresh));

	*refresh = (struct assoc_refresh){changed, .are_new = are_new};
	*ARRAY_ADD(agent->controller.refreshes, agent->controller.refresh_count) = refresh;
	scheduler_trigger(agent, TRIGGER_USERS_CHANGED);
}

/* A slurmctld that shuts down or executes itself anew drops a question, so a failure is reported
 * only once it has lasted. */
static void note_failure(struct agent *agent, struct task *task)
{
	const struct controller_state *state = &agent->controller;

	error_set(&task->err, "%s. Check slurmctld and munge", task->err.text);
	if (state->role == ROLE_STARTING ? clock_ms() - state->started_at > QUIET_START_MS
	                                 : clock_ms() - state->confirmed_at > CURRENT_MS)
		health_set(&agent->health, PROBLEM_CONTROLLER, task->err.text);
}

static void note_success(struct agent *agent)
{
	if (!controller_current_checksum(agent))
		scheduler_trigger(agent, TRIGGER_NEWS_FOR_HOOK);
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
	state->has_assocs = state->has_policy = false;
	state->confirmed_at = 0;
	scheduler_cancel_writes(agent);
	health_set(&agent->health, PROBLEM_CONTROLLER, NULL);
	scheduler_trigger(agent, TRIGGER_STANDING_BY);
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
		task->again_ms = STANDBY_POLL_MS;
		return;
	}
	if (state->role == ROLE_STANDBY) {
		plugin_link_log(&agent->link, FRAME_LOG_INFO,
		                "this controller has taken over, and its agent is active");
		state->role = ROLE_STARTING;
	}
	if (result != LAYOUT_SAME) {
		state->layout_number++;
		scheduler_trigger(agent, TRIGGER_NEW_LAYOUT);
	}
	if (!state->has_assocs || result == LAYOUT_RECONFIGURED)
		scheduler_trigger(agent, TRIGGER_RECONFIGURED);
	else if (!state->read_failed)
		note_success(agent);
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
	state->has_assocs = true;
	state->read_at = task->began_at;
	agent->tallies[TALLY_RELOADS]++;
	if (task->stage == STAGE_WRITTEN)
		task->policy->stage = STAGE_RELOADED;
	scheduler_trigger(agent, TRIGGER_ASSOCS_READ);

	/* Each batch of a long change asks for another reading, and 1,000 budgets make 100 batches.
	 */
	const struct task *writing = agent->scheduler.timers[TASK_APPLY_POLICY].running;

	if (writing && atomic_load(&writing->change_count) >= LONG_CHANGE_COUNT)
		task->rest_ms *= LONG_CHANGE_REST_FACTOR;
	task->again_ms = ROUTINE_READ_MS;
	if (state->rereads_left)
		task->again_ms = reread_ms[COUNT_OF(reread_ms) - state->rereads_left--];
}

bool prepare_read_some_users(struct agent *agent, struct task *task)
{
	struct controller_state *state = &agent->controller;
	size_t next = 0;

	if (!state->refresh_count)
		return false;
	for (size_t i = 1; i < state->refresh_count; i++)
		if (state->refreshes[i]->due < state->refreshes[next]->due)
			next = i;
	/* Once this refresh is due or done, look for the next. */
	task->again_ms = state->refreshes[next]->due - clock_ms();
	if (task->again_ms > 0)
		return false;
	task->refresh = state->refreshes[next];
	state->refreshes[next] = state->refreshes[--state->refresh_count];
	return true;
}

void finish_read_some_users(struct agent *agent, struct task *task)
{
	struct assoc_refresh *refresh = task->refresh;

	if (task->assocs_changed)
		scheduler_trigger(agent, TRIGGER_ASSOCS_READ);
	if (!task->ok)
		controller_expect_change(agent); /* nothing else would bring the change */
	if (task->ok && !refresh->is_over && refresh->readings < COUNT_OF(reread_ms)) {
		refresh->due = clock_ms() + reread_ms[refresh->readings++];
		*ARRAY_ADD(agent->controller.refreshes, agent->controller.refresh_count) = refresh;
	} else {
		site_destroy(refresh->changed);
		free(refresh);
	}
}

void finish_poll_policy(struct agent *agent, struct task *task)
{
	struct controller_state *state = &agent->controller;

	names_clear(&state->stamps.files);
	state->stamps = task->poll_policy.stamps;
	state->has_policy |= task->ok;
	agent->database.verb_applies = task->poll_policy.is_being_applied;
	if (!task->poll_policy.view)
		return;

	struct policy_ref *next = must_alloc(1, sizeof(*next));

	*next = (struct policy_ref){agent->policy ? agent->policy->number + 1 : 1,
	                            task->poll_policy.policy, task->poll_policy.view, STAGE_READ,
	                            1};
	policy_ref_release(agent->policy);
	agent->policy = next;
	scheduler_cancel_writes(agent);
	scheduler_trigger(agent, TRIGGER_NEW_POLICY);
}

void finish_build_snapshot(struct agent *agent, struct task *task)
{
	struct snapshot *snap = task->build.snap;

	if (snap->checksum != controller_current_checksum(agent) ||
	    health_has(&agent->health, PROBLEM_SNAPSHOT)) {
		plugin_link_send_snapshot(&agent->link, snap);
		scheduler_trigger(agent, TRIGGER_SNAPSHOT_SENT);
	} else {
		free(snap);
	}
	if (agent->controller.role != ROLE_ACTIVE)
		scheduler_trigger(agent, TRIGGER_BECAME_ACTIVE);
	agent->controller.role = ROLE_ACTIVE;
	agent->controller.loaded_at = agent->controller.read_at;
	if (task->stage == STAGE_RELOADED)
		task->policy->stage = STAGE_PUBLISHED;
	free(agent->rechecks.listed.uids);
	agent->rechecks.listed = task->build.to_recheck;
	scheduler_trigger(agent, TRIGGER_SNAPSHOT_BUILT);
}

void controller_note_rejection(struct agent *agent, const char *why)
{
	struct error problem;

	error_set(&problem,
	          "the plugin rejected a snapshot: %s. The last good one stays, and jobs pass "
	          "unchecked. If steward was upgraded, restart slurmctld",
	          why);
	health_set(&agent->health, PROBLEM_SNAPSHOT, *why ? problem.text : NULL);
	scheduler_trigger(agent, *why ? TRIGGER_SNAPSHOT_REJECTED : TRIGGER_NEWS_FOR_HOOK);
}

void finish_save_snapshot(struct agent *agent, struct task *task)
{
	if (task->build.snap)
		plugin_link_send(&agent->link, FRAME_SNAPSHOT, task->build.snap,
		                 task->build.snap->size);
	free(task->build.snap);
}
