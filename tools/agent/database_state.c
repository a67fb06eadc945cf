#include "tools/agent/database_state.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "tools/agent/agent.h"

enum {
	POLL_MS = 1000,
	SOON_MS = 100,
	QUICK_POLL_MS = 250, /* while first jobs wait for slurmdbd to come back */
	RETRY_MS = 2000,
	MOVES_MS = 2000,
	CLEANUP_FOR_JOBS_MS = 30000, /* a requeued job waits longer than this before it can start */
	COMPARE_AGAIN_MS = 5000,
	COMPARE_ROUTINE_MS = 10 * 60 * 1000,
	COMPARE_REST_FACTOR = 50, /* so that it takes a fiftieth of the daemons' time at most */
	BLIND_READ_MS = 30000,
	/* A poll takes milliseconds, so one that is slow shows a fault. A change may take seconds.
	 */
	SLOW_POLL_MS = 1500,
	STALLED_POLL_MS = 8000,
	STALLED_MS = 20000,
	HOPELESS_MS = 180000, /* libslurm would wait 900 s for a peer that has vanished */
};

/* Since the dbd worker last got anywhere with a task of these kinds; 0 if it has none. */
static int64_t silence_ms(const struct agent *agent, enum task_kind end)
{
	int64_t latest = 0;

	for (enum task_kind kind = TASK_POLL_DATABASE; kind < end; kind++) {
		struct task *task = agent->scheduler.timers[kind].running;
		const int64_t progress_at = task ? atomic_load(&task->progress_at) : 0;

		latest = MAX(latest, progress_at);
	}
	return latest ? clock_ms() - latest : 0;
}

static bool is_silent(const struct agent *agent, int64_t poll_limit)
{
	struct task *poll = agent->scheduler.timers[TASK_POLL_DATABASE].running;

	return (poll && !atomic_load(&poll->poll_database.is_answered) &&
	        silence_ms(agent, TASK_ENROLL) > poll_limit) ||
	       silence_ms(agent, TASK_LOOK_UP_USER) > STALLED_MS;
}

const char *database_trouble(const struct agent *agent)
{
	if (is_silent(agent, SLOW_POLL_MS))
		return "slurmdbd, the accounting database, is not answering";
	if (agent->database.link == DATABASE_UNREACHABLE)
		return "slurmdbd, the accounting database, is not reachable";
	return health_has(&agent->health, PROBLEM_ENROLLING)
	               ? "it could not be written to slurmdbd, the accounting database"
	               : "";
}

/* Ends the agent if the worker hangs for long, so that a new one connects anew. */
bool watch_dbd_worker(struct agent *agent, struct task *task)
{
	const bool is_stalled = is_silent(agent, STALLED_POLL_MS);

	if (silence_ms(agent, TASK_LOOK_UP_USER) > HOPELESS_MS) {
		fprintf(stderr, "slurmdbd did not answer for %d s\n", HOPELESS_MS / 1000);
		_exit(1);
	}
	health_set(&agent->health, PROBLEM_STALL,
	           is_stalled ? "slurmdbd is not answering, so nobody is enrolled and no limit "
	                        "changes. Check slurmdbd and its database"
	                      : NULL);
	/* slurmdbd may serve others while we cannot reach it, and we would not hear of their
	 * changes. */
	if ((is_stalled || agent->database.link == DATABASE_UNREACHABLE) &&
	    clock_ms() >= agent->database.blind_read_due) {
		agent->database.blind_read_due = clock_ms() + BLIND_READ_MS;
		timer_set(agent, TASK_READ_ALL_USERS, 0);
	}
	timer_rest(agent, task->kind, POLL_MS);
	return false;
}

bool database_is_ready(const struct agent *agent)
{
	return agent->controller.role == ROLE_ACTIVE && agent->database.link == DATABASE_REACHABLE;
}

void database_note_failure(struct agent *agent, const struct task *task, enum problem problem,
                           const char *what)
{
	struct error text;

	error_set(&text, "%s tried again: %s", what, task->err.text);
	if (task->is_outage)
		timer_set(agent, TASK_POLL_DATABASE, 0);
	else
		health_set(&agent->health, problem, text.text);
}

bool prepare_poll_database(struct agent *agent, struct task *task)
{
	/* Only a whole plan can tell that a problem is over, or tidy the record after a write. */
	task->poll_database.checks_rows = !timer_is_pending(agent, TASK_APPLY_POLICY) &&
	                                  !agent->database.has_written &&
	                                  !health_has(&agent->health, PROBLEM_LIMITS);
	return agent->controller.role == ROLE_ACTIVE;
}

static void follow_changes(struct agent *agent, const struct task *task)
{
	const struct txn_changes *changes = &task->poll_database.changes;

	for (size_t i = 0; i < task->poll_database.group_count; i++)
		controller_expect_rows(agent, task->poll_database.groups[i],
		                       !changes->has_modified);
	if (changes->is_broad)
		controller_expect_change(agent);
	if (changes->is_broad || changes->row_count)
		timer_set(agent, TASK_COMPARE_DAEMONS, POLL_MS);
	if (task->poll_database.needs_plan ||
	    (changes->has_modified && health_has(&agent->health, PROBLEM_REACH)))
		timer_set(agent, TASK_APPLY_POLICY, 0);
}

void finish_poll_database(struct agent *agent, struct task *task)
{
	const enum database_link link = task->stopped ? agent->database.link
	                                : task->ok    ? DATABASE_REACHABLE
	                                              : DATABASE_UNREACHABLE;

	if (link != agent->database.link)
		timer_set(agent, TASK_HEARTBEAT, 0);
	agent->database.link = link;
	error_set(&task->err, "%s. Nobody is enrolled and no limit changes until it is back",
	          task->err.text);
	if (!task->stopped)
		health_set(&agent->health, PROBLEM_DATABASE, task->ok ? NULL : task->err.text);
	if (task->ok)
		follow_changes(agent, task);
	free(task->poll_database.changes.row_ids);
	free(task->poll_database.groups);
	timer_set(agent, TASK_POLL_DATABASE,
	          link != DATABASE_REACHABLE && timer_is_pending(agent, TASK_ENROLL) ? QUICK_POLL_MS
	                                                                             : POLL_MS);
}

/* NULL or "" if the two daemons agree. */
static void note_difference(struct agent *agent, const char *difference)
{
	if (health_has(&agent->health, PROBLEM_DIFFERENCE) && !(difference && *difference))
		timer_set(agent, TASK_READ_ALL_USERS, 0);
	health_set(&agent->health, PROBLEM_DIFFERENCE, difference);
}

bool prepare_apply_policy(struct agent *agent, struct task *task)
{
	/* A write that failed may have reached slurmdbd alone, and then no plan shows it. */
	task->write.compares = health_has(&agent->health, PROBLEM_WRITING);
	return database_is_ready(agent);
}

void finish_apply_policy(struct agent *agent, struct task *task)
{
	struct database_state *state = &agent->database;

	agent->tallies[TALLY_VALUES_WRITTEN] += task->write.written;
	if (!task->ok)
		database_note_failure(agent, task, PROBLEM_WRITING,
		                      "limits cannot be written, and are");
	if (!task->ok || task->stopped) {
		timer_rest(agent, TASK_APPLY_POLICY,
		           !task->ok                       ? RETRY_MS
		           : task->policy == agent->policy ? SOON_MS
		                                           : 0);
		timer_set(agent, TASK_APPLY_POLICY, 0);
		return;
	}
	state->has_written = task->write.written > 0;
	/* Plans that find nothing leave slurmdbd half of its time. */
	if (!state->has_written && task->policy == agent->policy)
		timer_rest(agent, TASK_APPLY_POLICY, clock_ms() - task->began_at);
	if (task->write.repair.compared)
		note_difference(agent, task->write.repair.difference.text);
	if (state->has_written || task->stage == STAGE_READ)
		timer_set(agent, TASK_READ_ALL_USERS, 0);
	if (task->stage == STAGE_READ)
		task->policy->stage = STAGE_WRITTEN;
	state->cleanup_repeats = policy_ref_enforces(task->policy);
	if (state->cleanup_repeats)
		timer_set(agent, TASK_CLEAN_UP_CAP_QOS, 0);
	else
		health_set(&agent->health, PROBLEM_CAP_QOS, NULL);
}

static bool has_applied_policy(const struct agent *agent)
{
	return database_is_ready(agent) && !timer_is_pending(agent, TASK_APPLY_POLICY);
}

bool members_are_settled(struct agent *agent)
{
	struct member_progress *progress = &agent->member_progress;

	progress->awaits_plan &= timer_is_pending(agent, TASK_APPLY_POLICY) ||
	                         agent->scheduler.timers[TASK_READ_ALL_USERS].running ||
	                         agent->scheduler.timers[TASK_READ_ALL_USERS].due <= clock_ms();
	return !policy_ref_is_on(agent->policy) ||
	       (progress->policy_number == agent->policy->number && !progress->awaits_plan);
}

bool prepare_clean_up_cap_qos(struct agent *agent, struct task *task)
{
	/* The jobs of a row that is about to close must keep their cap QOS. */
	return has_applied_policy(agent) && policy_ref_enforces(task->policy) &&
	       (task->stage == STAGE_DONE || members_are_settled(agent));
}

void finish_clean_up_cap_qos(struct agent *agent, struct task *task)
{
	struct cleanup_result *result = &task->cleanup;

	if (task->stopped) {
		timer_set(agent, task->kind, SOON_MS);
		return;
	}
	if (task->ok)
		health_set_all(&agent->health, PROBLEM_CAP_QOS, &result->problems);
	else
		database_note_failure(agent, task, PROBLEM_CAP_QOS,
		                      "cap QOS cannot be kept in order, and it is");
	/* With its last entry, a row may lose a value that stood only for that. */
	if (result->entries_removed)
		timer_set(agent, TASK_APPLY_POLICY, 0);
	if (!task->ok || agent->database.cleanup_repeats || result->awaits_hook)
		timer_set(agent, task->kind, MAX(RETRY_MS, 2 * (clock_ms() - task->began_at)));
	else if (result->awaits_jobs)
		timer_set(agent, task->kind, CLEANUP_FOR_JOBS_MS);
	agent->database.cleanup_repeats = false;
	names_clear(&result->problems);
}

bool prepare_resume_moves(struct agent *agent, struct task *task)
{
	return database_is_ready(agent) && task->policy->view->settings.mode == MODE_ENFORCE;
}

void finish_resume_moves(struct agent *agent, struct task *task)
{
	if (!task->ok)
		database_note_failure(agent, task, PROBLEM_MOVING,
		                      "a move or a removal cannot be finished, and is");
	else if (!task->stopped)
		health_set(&agent->health, PROBLEM_MOVING, NULL);
	timer_set(agent, task->kind, MOVES_MS);
}

bool prepare_compare_daemons(struct agent *agent, struct task *task)
{
	if (!has_applied_policy(agent) || timer_is_pending(agent, TASK_ENROLL) ||
	    timer_is_pending(agent, TASK_REPAIR_CONTROLLER))
		return false;
	if (task->policy->view->settings.mode == MODE_OFF)
		health_set(&agent->health, PROBLEM_DIFFERENCE, NULL);
	return task->policy->view->settings.mode != MODE_OFF;
}

void finish_compare_daemons(struct agent *agent, struct task *task)
{
	const bool differs = task->ok && task->write.found.count;

	agent->database.found = task->write.found;
	if (differs)
		timer_set(agent, TASK_REPAIR_CONTROLLER, 0);
	else if (task->ok)
		note_difference(agent, NULL);
	timer_rest(agent, task->kind,
	           MIN(COMPARE_REST_FACTOR * task->write.look_ms, COMPARE_ROUTINE_MS));
	timer_set(agent, task->kind, task->ok && !differs ? COMPARE_ROUTINE_MS : COMPARE_AGAIN_MS);
}

bool prepare_repair_controller(struct agent *agent, struct task *task)
{
	task->write.found = agent->database.found;
	return has_applied_policy(agent);
}

void finish_repair_controller(struct agent *agent, struct task *task)
{
	if (task->stopped || task->write.repair.stopped)
		return; /* the next comparison tells */
	note_difference(agent, task->write.repair.difference.text);
	if (task->write.repair.compared)
		timer_set(agent, TASK_READ_ALL_USERS, 0);
}

bool prepare_repair_uids(struct agent *agent, struct task *task)
{
	if (!has_applied_policy(agent) || !policy_ref_enforces(task->policy))
		return false;
	task->uids.missing = agent->database.missing_uid;
	agent->database.missing_uid = NULL;
	return true;
}

/* After a failure the uid stays missing, which is reported. */
void finish_repair_uids(struct agent *agent, struct task *task)
{
	if (task->ok && !task->stopped)
		controller_expect_change(agent);
	free(task->uids.missing);
}
