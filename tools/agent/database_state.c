#include "tools/agent/database_state.h"

#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "tools/agent/agent.h"
#include "tools/write/apply_lease.h"

enum {
	QUICK_POLL_MS = 250, /* while first jobs wait for slurmdbd to come back */
	CLEANUP_AGAIN_MS = 2000,
	/* Jobs can run for weeks, so waiting takes 1% of the dbd worker's time at most, and 0.1% of
	 * a core. */
	CLEANUP_REST_FACTOR = 100,
	CLEANUP_CPU_FACTOR = 1000,
	COMPARE_AGAIN_MS = 5000,
	COMPARE_REST_FACTOR = 50, /* so that it takes a fiftieth of the daemons' time at most */
	COMPARE_PAUSE_MS = 1000,  /* slurmctld gets a commit a moment after slurmdbd does */
	MOST_COMPARISONS = 3,
	BLIND_READ_MS = 30000,
	/* A poll takes milliseconds, so a slow one shows a fault. A change may take seconds. */
	SLOW_POLL_MS = 1500,
	STALLED_POLL_MS = 8000,
	STALLED_MS = 20000,
	/* A second passes until the next call, and one until the check: status shows it in 10 s. */
	HUNG_CALL_MS = 7000,
	GIVE_UP_MS = 180000, /* libslurm would wait 900 s for a peer that has vanished */
};

/* When the dbd worker last began a task or a batch; 0 if it has none. No other sets progress_at. */
static int64_t dbd_progress_at(const struct agent *agent)
{
	int64_t latest = 0;

	for (enum task_kind kind = 0; kind < TASK_COUNT; kind++) {
		struct task *task = agent->scheduler.timers[kind].running;
		const int64_t progress_at = task ? atomic_load(&task->progress_at) : 0;

		latest = MAX(latest, progress_at);
	}
	return latest;
}

static int64_t silence_ms(const struct agent *agent)
{
	const int64_t progress_at = dbd_progress_at(agent);

	return progress_at ? clock_ms() - progress_at : 0;
}

/* How long a worker has been waiting for slurmctld: the ctld worker in any task, or the dbd worker
 * before it begins one, when it reads the layout. libslurm may never return: under auth/slurm it
 * has no timeout on a sack socket that is dead. */
static int64_t controller_wait_ms(const struct agent *agent)
{
	const bool has_begun = dbd_progress_at(agent) != 0;
	int64_t longest = 0;

	for (enum task_kind kind = 0; kind < TASK_COUNT; kind++) {
		const struct task *task = agent->scheduler.timers[kind].running;

		if (!task || task->type->place == ON_OWN_THREAD)
			continue;
		if (task->type->place == ON_CTLD_WORKER || !has_begun)
			longest = MAX(longest, clock_ms() - task->began_at);
	}
	return longest;
}

static bool is_silent(const struct agent *agent, int64_t poll_limit_ms)
{
	struct task *poll = agent->scheduler.timers[TASK_POLL_DATABASE].running;
	const bool is_polling = poll && atomic_load(&poll->progress_at) &&
	                        !atomic_load(&poll->poll_database.is_answered);

	return silence_ms(agent) > (is_polling ? poll_limit_ms : STALLED_MS);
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

bool database_has_long_change(const struct agent *agent)
{
	struct task *task = agent->scheduler.timers[TASK_APPLY_POLICY].running;

	if (task && atomic_load(&task->change_count) && silence_ms(agent) < APPLY_BATCH_MS)
		return true;
	return agent->database.verb_applies;
}

bool database_is_ready(const struct agent *agent)
{
	return agent->controller.role == ROLE_ACTIVE && agent->database.link == DATABASE_REACHABLE;
}

void check_health(struct agent *agent, struct task *task)
{
	const bool is_stalled = is_silent(agent, STALLED_POLL_MS);
	const int64_t controller_wait = controller_wait_ms(agent);

	(void)task;
	/* The plugin then starts a new agent, which connects anew. */
	if (silence_ms(agent) > GIVE_UP_MS || controller_wait > GIVE_UP_MS) {
		fprintf(stderr, "%s did not answer for %d s\n",
		        controller_wait > GIVE_UP_MS ? "slurmctld" : "slurmdbd", GIVE_UP_MS / 1000);
		_exit(1);
	}
	/* A slurmctld that is starting takes its time, and status says so already. */
	health_set(&agent->health, PROBLEM_CALL_HANGS,
	           controller_wait > HUNG_CALL_MS && agent->controller.role != ROLE_STARTING
	                   ? "a call to slurmctld or for a file hangs, so nobody is enrolled and "
	                     "no limit changes. Check slurmctld, the state folder, and munged or "
	                     "the daemon behind sack.socket"
	                   : NULL);
	health_set(&agent->health, PROBLEM_STALL,
	           is_stalled ? "slurmdbd is not answering, so nobody is enrolled and no limit "
	                        "changes. Check slurmdbd and its database"
	                      : NULL);
	/* slurmdbd may serve others while we cannot reach it, and we would not hear of their
	 * changes. */
	if ((is_stalled || agent->database.link == DATABASE_UNREACHABLE) &&
	    clock_ms() >= agent->database.blind_read_due) {
		agent->database.blind_read_due = clock_ms() + BLIND_READ_MS;
		scheduler_trigger(agent, TRIGGER_ASSOCS_CHANGED);
	}
	if (!policy_ref_is_on(agent->policy)) {
		health_set(&agent->health, PROBLEM_DIFFERENCE, NULL);
		health_set(&agent->health, PROBLEM_MEMBERS, NULL);
	}
	if (!policy_ref_enforces(agent->policy))
		health_set(&agent->health, PROBLEM_EXCEPTIONS, NULL);
}

bool prepare_poll_database(struct agent *agent, struct task *task)
{
	/* Only a whole plan can tell that a problem is over, or tidy the record after a write. */
	task->poll_database.may_plan_users = !scheduler_is_due(agent, TASK_APPLY_POLICY) &&
	                                     !agent->database.has_written &&
	                                     !health_has(&agent->health, PROBLEM_LIMITS);
	return true;
}

static void follow_changes(struct agent *agent, const struct task *task)
{
	const struct txn_changes *changes = &task->poll_database.changes;

	for (size_t i = 0; i < task->poll_database.group_count; i++)
		controller_expect_assocs(agent, task->poll_database.groups[i],
		                         !changes->has_modified);
	if (changes->is_broad)
		controller_expect_change(agent);
	if (changes->is_broad || changes->assoc_count)
		scheduler_trigger(agent, TRIGGER_DATABASE_CHANGED);
	if (task->poll_database.needs_plan ||
	    (changes->has_modified && health_has(&agent->health, PROBLEM_REACH)))
		scheduler_trigger(agent, TRIGGER_PLAN_OUTDATED);
}

void finish_poll_database(struct agent *agent, struct task *task)
{
	const enum database_link link = task->ok ? DATABASE_REACHABLE : DATABASE_UNREACHABLE;

	if (task->stopped)
		return;
	if (link != agent->database.link)
		scheduler_trigger(agent, TRIGGER_DATABASE_CAME_OR_WENT);
	agent->database.link = link;
	error_set(&task->err, "%s. Nobody is enrolled and no limit changes until it is back",
	          task->err.text);
	health_set(&agent->health, PROBLEM_DATABASE, task->ok ? NULL : task->err.text);
	if (task->ok)
		follow_changes(agent, task);
	else if (agent->database.is_awaited)
		task->again_ms = QUICK_POLL_MS;
	free(task->poll_database.changes.assoc_ids);
	free(task->poll_database.groups);
}

/* NULL or "" if the two daemons agree. */
static void note_difference(struct agent *agent, const char *difference)
{
	if (health_has(&agent->health, PROBLEM_DIFFERENCE) && !(difference && *difference))
		scheduler_trigger(agent, TRIGGER_ASSOCS_CHANGED);
	health_set(&agent->health, PROBLEM_DIFFERENCE, difference);
}

bool prepare_apply_policy(struct agent *agent, struct task *task)
{
	/* A write that failed may have reached slurmdbd alone, and then no plan shows it. */
	task->write.compares = health_has(&agent->health, PROBLEM_WRITING);
	return true;
}

void finish_apply_policy(struct agent *agent, struct task *task)
{
	struct database_state *state = &agent->database;

	agent->tallies[TALLY_VALUES_WRITTEN] += task->write.written;
	if (!task->ok || task->stopped)
		return;
	state->has_written = task->write.written > 0;
	/* Plans that find nothing leave slurmdbd half of its time. */
	if (!state->has_written)
		task->rest_ms = clock_ms() - task->began_at;
	if (task->write.repair.compared)
		note_difference(agent, task->write.repair.difference.text);
	if (state->has_written || task->stage == STAGE_READ)
		scheduler_trigger(agent, TRIGGER_ASSOCS_CHANGED);
	if (task->stage == STAGE_READ)
		task->policy->stage = STAGE_WRITTEN;
	state->cleanup_repeats = true;
	scheduler_trigger(agent, TRIGGER_POLICY_APPLIED);
}

void finish_clean_up_exceptions(struct agent *agent, struct task *task)
{
	const struct cleanup_result *result = &task->cleanup;

	if (task->stopped)
		return;
	const int64_t took_ms = clock_ms() - task->began_at;

	if (result->needs_plan)
		scheduler_trigger(agent, TRIGGER_PLAN_OUTDATED);
	if (!task->ok || agent->database.cleanup_repeats)
		task->again_ms = MAX(CLEANUP_AGAIN_MS, 2 * took_ms);
	else if (result->awaits_jobs)
		task->again_ms = MAX(CLEANUP_AGAIN_MS, MAX(CLEANUP_REST_FACTOR * took_ms,
		                                           CLEANUP_CPU_FACTOR * result->cpu_ms));
	if (result->has_unused)
		task->again_ms = MIN(task->again_ms, ENTRY_UNUSED_FOR_MS);
	agent->database.cleanup_repeats = false;
}

/* False if a daemon is away, which the workers report. */
static bool compare_once(struct database *db, struct task *task)
{
	const struct scope everyone = {.all_users = true};
	const int64_t began = clock_ms();
	struct site *stored = database_load(db, &everyone, &task->err);
	struct site *in_force = stored ? controller_load_assocs(&everyone, &task->err) : NULL;

	if (in_force)
		task->write.found =
			stale_find(stored, in_force, task->write.compares_lists ? NULL : "", NULL);
	site_destroy(in_force);
	site_destroy(stored);
	task->write.read_ms = clock_ms() - began;
	return in_force != NULL;
}

/* QOS lists are the repair's business, which knows those that steward wrote. But one that it has
 * failed on must go on showing. */
bool prepare_compare_daemons(struct agent *agent, struct task *task)
{
	task->write.compares_lists = health_has(&agent->health, PROBLEM_DIFFERENCE);
	return true;
}

/* A difference counts if two comparisons in a row show the same one, or all of them show some. */
bool compare_daemons(struct task *task)
{
	struct database *db = database_create(task->config->cluster);

	database_expect_assocs(db, task->snapshot->assoc_count);

	bool ok = !apply_lease_is_held(task->config->state_folder) && compare_once(db, task);

	for (int done = 1; ok && task->write.found.count && done < MOST_COMPARISONS; done++) {
		const uint64_t digest = task->write.found.digest;

		clock_sleep_ms(COMPARE_PAUSE_MS);
		ok = compare_once(db, task);
		if (task->write.found.digest == digest)
			break;
	}
	database_destroy(db);
	return ok;
}

void finish_compare_daemons(struct agent *agent, struct task *task)
{
	const bool differs = task->ok && task->write.found.count;

	agent->database.found = task->write.found;
	if (differs)
		scheduler_trigger(agent, TRIGGER_DAEMONS_DIFFER);
	else if (task->ok)
		note_difference(agent, NULL);
	task->rest_ms = COMPARE_REST_FACTOR * task->write.read_ms;
	if (differs || !task->ok)
		task->again_ms = COMPARE_AGAIN_MS;
}

bool prepare_repair_controller(struct agent *agent, struct task *task)
{
	task->write.found = agent->database.found;
	return true;
}

void finish_repair_controller(struct agent *agent, struct task *task)
{
	if (task->stopped || task->write.repair.stopped)
		return; /* the next comparison tells */
	note_difference(agent, task->write.repair.difference.text);
	if (task->write.repair.compared)
		scheduler_trigger(agent, TRIGGER_ASSOCS_CHANGED);
}
