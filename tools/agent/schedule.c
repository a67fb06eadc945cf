/* When the agent does what. Three tables say it all: what is out of date after each trigger, what
 * a task may have to wait for, and how each kind of task is run.
 *
 * An admin saves the policy. TASK_POLL_POLICY notices, and gives TRIGGER_NEW_POLICY:
 *
 *   TASK_APPLY_POLICY    waits for NEEDS_DATABASE, writes, and gives TRIGGER_ASSOCS_CHANGED
 *   TASK_READ_ALL_USERS  reads slurmctld, and gives TRIGGER_ASSOCS_READ
 *   TASK_BUILD_SNAPSHOT  sends the plugin a snapshot, and gives TRIGGER_SNAPSHOT_BUILT
 *   TASK_HEARTBEAT       tells the hook to trust that snapshot
 */
#include "common/base/clock.h"
#include "common/wire/heartbeat.h"
#include "tools/agent/agent.h"
#include "tools/agent/connection.h"
#include "tools/agent/ctld_worker.h"
#include "tools/agent/dbd_worker.h"

enum { TEN_MINUTES_MS = 10 * 60 * 1000 };

static const struct consequence consequences[] = {
	{TRIGGER_NEW_POLICY, .task = TASK_APPLY_POLICY, .ends_rest = true},
	{TRIGGER_NEW_POLICY, .task = TASK_BUILD_SNAPSHOT},
	{TRIGGER_NEW_POLICY, .task = TASK_CHECK_HEALTH},
	{TRIGGER_NEW_POLICY, .task = TASK_CHECK_MEMBERS},
	{TRIGGER_NEW_POLICY, .task = TASK_FIND_STRANDED},
	{TRIGGER_NEW_LAYOUT, .task = TASK_APPLY_POLICY},
	{TRIGGER_NEW_LAYOUT, .task = TASK_BUILD_SNAPSHOT},
	{TRIGGER_NEW_LAYOUT, .task = TASK_COMPARE_DAEMONS, .delay_ms = 1000},
	{TRIGGER_RECONFIGURED, .task = TASK_READ_ALL_USERS, .ends_rest = true},
	{TRIGGER_BECAME_ACTIVE, .task = TASK_APPLY_POLICY},
	{TRIGGER_STANDING_BY, .task = TASK_SAVE_SNAPSHOT},

	{TRIGGER_ASSOCS_CHANGED, .task = TASK_READ_ALL_USERS},
	{TRIGGER_USERS_CHANGED, .task = TASK_READ_SOME_USERS},
	{TRIGGER_UID_STILL_UNKNOWN, .task = TASK_READ_ALL_USERS, .delay_ms = 5000},
	{TRIGGER_ASSOCS_READ, .task = TASK_BUILD_SNAPSHOT},
	{TRIGGER_UID_MISSING, .task = TASK_REPAIR_UIDS},

	{TRIGGER_SNAPSHOT_BUILT, .task = TASK_HEARTBEAT},
	{TRIGGER_SNAPSHOT_BUILT, .task = TASK_RECHECK},
	{TRIGGER_SNAPSHOT_SENT, .task = TASK_SAVE_SNAPSHOT},
	{TRIGGER_SNAPSHOT_SENT, .task = TASK_FIND_STRANDED, .delay_ms = 1500},
	{TRIGGER_SNAPSHOT_REJECTED, .task = TASK_BUILD_SNAPSHOT, .delay_ms = 3000},
	{TRIGGER_NEWS_FOR_HOOK, .task = TASK_HEARTBEAT},

	{TRIGGER_DATABASE_CHANGED, .task = TASK_COMPARE_DAEMONS, .delay_ms = 1000},
	{TRIGGER_DATABASE_CAME_OR_WENT, .task = TASK_ENROLL},
	{TRIGGER_DATABASE_CAME_OR_WENT, .task = TASK_HEARTBEAT},
	{TRIGGER_DATABASE_FAILED, .task = TASK_POLL_DATABASE},
	{TRIGGER_PLAN_OUTDATED, .task = TASK_APPLY_POLICY},
	{TRIGGER_POLICY_APPLIED, .task = TASK_CLEAN_UP_EXCEPTIONS},
	{TRIGGER_DAEMONS_DIFFER, .task = TASK_REPAIR_CONTROLLER},

	{TRIGGER_NEW_POLICY, .task = TASK_LOOK_AT_BUDGETS, .ends_rest = true},
	{TRIGGER_NEW_LAYOUT, .task = TASK_LOOK_AT_BUDGETS},
	{TRIGGER_BECAME_ACTIVE, .task = TASK_LOOK_AT_BUDGETS},
	{TRIGGER_DATABASE_CAME_OR_WENT, .task = TASK_LOOK_AT_BUDGETS},
	{TRIGGER_BALANCES_CHANGED, .task = TASK_BUILD_SNAPSHOT},

	/* Each of the three takes the requests that are in its state, if there are any. */
	{TRIGGER_REQUEST_ADVANCED, .task = TASK_CHECK_GRANTS},
	{TRIGGER_REQUEST_ADVANCED, .task = TASK_ENROLL},
	{TRIGGER_REQUEST_ADVANCED, .task = TASK_ANSWER_REQUESTS},
	{TRIGGER_RECHECK_POSSIBLE, .task = TASK_RECHECK},
	{TRIGGER_AUDIT_EVENT, .task = TASK_WRITE_AUDIT},
	{TRIGGER_SIBLING_JOB, .task = TASK_FOLLOW_SIBLING_JOBS},
};

enum condition {
	NEEDS_NO_STANDBY = 1 << 0,
	NEEDS_ASSOCS = 1 << 1, /* the ctld worker has read all associations */
	NEEDS_POLICY = 1 << 2,
	NEEDS_ACTIVE = 1 << 3,     /* this is the active controller, and has sent a snapshot */
	NEEDS_CONTROLLER = 1 << 4, /* active, and slurmctld has answered lately */
	NEEDS_DATABASE = 1 << 5,   /* active, and slurmdbd is reachable */
	NEEDS_MODE_ON = 1 << 6,
	NEEDS_MODE_ENFORCE = 1 << 7,
	NEEDS_SNAPSHOT_BUILT = 1 << 8,  /* of all that has been read */
	NEEDS_POLICY_APPLIED = 1 << 9,  /* no plan is due */
	NEEDS_POLICY_DONE = 1 << 10,    /* STAGE_DONE */
	NEEDS_ACCESS_SETTLED = 1 << 11, /* a new policy has closed the associations that it would */
	NEEDS_NO_WRITES = 1 << 12,      /* slurmctld would lag behind an enrollment or a repair */
	NEEDS_PLUGIN_READING = 1 << 13, /* or heartbeats would pile up for a frozen slurmctld */
	NEEDS_BALANCES = 1 << 14,       /* the budgets of this policy have been looked at */
	NEEDS_MEMORY = 1 << 15,         /* no task with reads_all is under way */
};

static unsigned bit_if(bool holds, enum condition condition)
{
	return holds ? condition : 0;
}

/* A task that holds the whole queue, or the site twice, waits for others that read much. One that
 * lasts long is stuck, perhaps in the name service, and must not keep it waiting. */
static bool memory_is_taken(const struct agent *agent)
{
	enum { LONGEST_TURN_MS = 10000 };

	for (enum task_kind kind = 0; kind < TASK_COUNT; kind++) {
		const struct task *task = agent->scheduler.timers[kind].running;

		if (task && task->type->reads_all && clock_ms() - task->began_at < LONGEST_TURN_MS)
			return true;
	}
	return false;
}

static unsigned conditions(struct agent *agent)
{
	const struct controller_state *controller = &agent->controller;
	const bool is_active = controller->role == ROLE_ACTIVE;
	const bool is_done = agent->policy && agent->policy->stage == STAGE_DONE;
	const bool builds = is_active && scheduler_is_due(agent, TASK_BUILD_SNAPSHOT);
	const bool writes = scheduler_is_due(agent, TASK_ENROLL) ||
	                    scheduler_is_due(agent, TASK_REPAIR_CONTROLLER);

	return bit_if(controller->role != ROLE_STANDBY, NEEDS_NO_STANDBY) |
	       bit_if(controller->has_assocs, NEEDS_ASSOCS) |
	       bit_if(controller->has_policy, NEEDS_POLICY) | bit_if(is_active, NEEDS_ACTIVE) |
	       bit_if(controller_current_checksum(agent), NEEDS_CONTROLLER) |
	       bit_if(database_is_ready(agent), NEEDS_DATABASE) |
	       bit_if(policy_ref_is_on(agent->policy), NEEDS_MODE_ON) |
	       bit_if(policy_ref_enforces(agent->policy), NEEDS_MODE_ENFORCE) |
	       bit_if(!builds, NEEDS_SNAPSHOT_BUILT) |
	       bit_if(!scheduler_is_due(agent, TASK_APPLY_POLICY), NEEDS_POLICY_APPLIED) |
	       bit_if(is_done, NEEDS_POLICY_DONE) |
	       bit_if(members_are_settled(agent) || is_done, NEEDS_ACCESS_SETTLED) |
	       bit_if(budgets_were_looked_at(agent), NEEDS_BALANCES) |
	       bit_if(!writes, NEEDS_NO_WRITES) | bit_if(!memory_is_taken(agent), NEEDS_MEMORY) |
	       bit_if(!plugin_link_has_queued(&agent->link, FRAME_HEARTBEAT), NEEDS_PLUGIN_READING);
}

/* clang-format off */
static const struct task_type types[TASK_COUNT] = {
	[TASK_POLL_CONTROLLER] = {
		ON_CTLD_WORKER, prepare_poll_controller, poll_controller, finish_poll_controller,
		.priority = 6, .every_ms = 1000, .retry_ms = 200},
	[TASK_POLL_POLICY] = {
		ON_CTLD_WORKER, NULL, poll_policy, finish_poll_policy,
		.needs = NEEDS_ASSOCS, .priority = 5, .every_ms = 200},
	[TASK_BUILD_SNAPSHOT] = {
		ON_CTLD_WORKER, NULL, build_snapshot, finish_build_snapshot,
		.needs = NEEDS_ASSOCS | NEEDS_POLICY, .priority = 4},
	[TASK_CHECK_GRANTS] = {
		ON_CTLD_WORKER, prepare_check_grants, check_grants, finish_check_grants,
		.priority = 3},
	/* A stream of changes must not keep slurmctld's association lock busy. */
	[TASK_READ_ALL_USERS] = {
		ON_CTLD_WORKER, NULL, read_all_users, finish_read_all_users,
		.needs = NEEDS_NO_STANDBY, .priority = 2, .retry_ms = 200, .rest_factor = 1,
		.reads_all = true},
	[TASK_READ_SOME_USERS] = {
		ON_CTLD_WORKER, prepare_read_some_users, read_some_users, finish_read_some_users,
		.needs = NEEDS_ASSOCS, .priority = 1},
	[TASK_SAVE_SNAPSHOT] = {
		ON_CTLD_WORKER, NULL, save_snapshot, finish_save_snapshot,
		.retry_ms = 2000, .rest_factor = 20},

	[TASK_POLL_DATABASE] = {
		BETWEEN_BATCHES, prepare_poll_database, poll_database, finish_poll_database,
		.needs = NEEDS_ACTIVE, .priority = 4, .every_ms = 1000},
	[TASK_ENROLL] = {
		BETWEEN_BATCHES, prepare_enroll, enroll_users, finish_enroll,
		.priority = 3, .retry_ms = 250,
		.problem = PROBLEM_ENROLLING, .failure = "enrollment fails, and is tried again"},
	[TASK_APPLY_POLICY] = {
		ON_DBD_WORKER, prepare_apply_policy, apply_policy, finish_apply_policy,
		.needs = NEEDS_DATABASE | NEEDS_BALANCES, .priority = 2, .retry_ms = 2000,
		.reads_all = true,
		.problem = PROBLEM_WRITING,
		.failure = "limits cannot be written, and are tried again"},
	/* The jobs of an association that is about to close must keep their exception QOS. */
	[TASK_CLEAN_UP_EXCEPTIONS] = {
		ON_DBD_WORKER, NULL, clean_up_exceptions, finish_clean_up_exceptions,
		.needs = NEEDS_DATABASE | NEEDS_POLICY_APPLIED | NEEDS_MODE_ENFORCE |
		         NEEDS_ACCESS_SETTLED | NEEDS_MEMORY,
		.priority = 1, .retry_ms = 2000, .reads_all = true,
		.problem = PROBLEM_EXCEPTIONS,
		.failure = "exception QOS cannot be kept in order, and it is tried again"},
	[TASK_RESUME_MOVES] = {
		ON_DBD_WORKER, NULL, resume_moves, NULL,
		.needs = NEEDS_DATABASE | NEEDS_POLICY, .every_ms = 2000,
		.problem = PROBLEM_MOVING,
		.failure = "a move or a removal cannot be finished, and is tried again"},
	[TASK_REPAIR_CONTROLLER] = {
		ON_DBD_WORKER, prepare_repair_controller, repair_difference,
		finish_repair_controller, .needs = NEEDS_DATABASE | NEEDS_POLICY_APPLIED},
	[TASK_REPAIR_UIDS] = {
		ON_DBD_WORKER, prepare_repair_uids, repair_missing_uid, finish_repair_uids,
		.needs = NEEDS_DATABASE | NEEDS_POLICY_APPLIED | NEEDS_MODE_ENFORCE},

	[TASK_LOOK_UP_USER] = {ON_OWN_THREAD, NULL, look_up_user, .finish = finish_look_up_user},
	[TASK_SERVE_CLIENT] = {ON_OWN_THREAD, NULL, serve_client, .finish = finish_serve_client},
	[TASK_WRITE_AUDIT] = {
		ON_OWN_THREAD, prepare_write_audit, write_audit, finish_write_audit,
		.retry_ms = 2000},
	[TASK_COMPARE_DAEMONS] = {
		ON_OWN_THREAD, prepare_compare_daemons, compare_daemons, finish_compare_daemons,
		.needs = NEEDS_DATABASE | NEEDS_POLICY_APPLIED | NEEDS_MODE_ON | NEEDS_NO_WRITES |
		         NEEDS_MEMORY,
		.every_ms = TEN_MINUTES_MS, .reads_all = true},
	[TASK_LOOK_AT_BUDGETS] = {
		ON_OWN_THREAD, prepare_look_at_budgets, look_at_budgets, finish_look_at_budgets,
		.needs = NEEDS_DATABASE | NEEDS_POLICY, .reads_all = true},
	[TASK_CHECK_UIDS] = {
		ON_OWN_THREAD, prepare_check_uids, check_uids, finish_check_uids,
		.needs = NEEDS_CONTROLLER, .every_ms = 5000, .first_ms = 5000},
	[TASK_FIND_STRANDED] = {
		ON_OWN_THREAD, NULL, find_stranded, finish_find_stranded,
		.needs = NEEDS_CONTROLLER | NEEDS_POLICY_DONE | NEEDS_MEMORY,
		.every_ms = TEN_MINUTES_MS, .retry_ms = 3000, .rest_factor = 200, .reads_all = true},
	[TASK_CHECK_MEMBERS] = {
		ON_OWN_THREAD, prepare_check_members, check_members, finish_check_members,
		.needs = NEEDS_CONTROLLER | NEEDS_MODE_ON, .every_ms = 1000},
	[TASK_FOLLOW_SIBLING_JOBS] = {
		ON_OWN_THREAD, prepare_follow_sibling_jobs, follow_sibling_jobs,
		.finish = finish_follow_sibling_jobs},

	/* Before the heartbeat, which carries the answers. */
	[TASK_ANSWER_REQUESTS] = {
		IN_LOOP, .finish = answer_requests, .needs = NEEDS_SNAPSHOT_BUILT, .priority = 1},
	[TASK_HEARTBEAT] = {
		IN_LOOP, .finish = send_heartbeat,
		.needs = NEEDS_PLUGIN_READING, .every_ms = HEARTBEAT_INTERVAL_MS},
	[TASK_RECHECK] = {
		IN_LOOP, .finish = recheck_next, .needs = NEEDS_CONTROLLER | NEEDS_SNAPSHOT_BUILT},
	[TASK_CHECK_HEALTH] = {IN_LOOP, .finish = check_health, .every_ms = 1000},
};
/* clang-format on */

const struct schedule agent_schedule = {types, consequences, COUNT_OF(consequences), conditions};
