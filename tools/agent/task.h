/* Every message between the main loop and a worker is a task. The loop fills in what it is to work
 * with, one worker runs it, and the loop gets it back with the result. Workers share nothing else.
 * task_types in main.c names the functions of each kind. */
#ifndef STEWARD_TASK_H
#define STEWARD_TASK_H

#include <stdatomic.h>

#include "common/plan/stale.h"
#include "common/snapshot/snapshot.h"
#include "tools/agent/enroll_request.h"
#include "tools/agent/health.h"
#include "tools/agent/policy_ref.h"
#include "tools/agent/policy_watch.h"
#include "tools/write/cap_qos_cleanup.h"
#include "tools/write/repair.h"

/* Of the tasks that are due for one worker, the first in this list goes first. main.c says
 * where each runs. */
enum task_kind {
	TASK_POLL_CONTROLLER,
	TASK_POLL_POLICY,
	TASK_BUILD_SNAPSHOT,
	TASK_CHECK_GRANTS,
	TASK_READ_ALL_USERS,
	TASK_READ_SOME_USERS,
	TASK_SAVE_SNAPSHOT,

	TASK_POLL_DATABASE,
	TASK_ENROLL,
	TASK_APPLY_POLICY,
	TASK_CLEAN_UP_CAP_QOS,
	TASK_RESUME_MOVES,
	TASK_REPAIR_CONTROLLER,
	TASK_REPAIR_UIDS,

	TASK_LOOK_UP_USER, /* has no timer */
	TASK_SERVE_CLIENT, /* likewise */
	TASK_WRITE_AUDIT,
	TASK_COMPARE_DAEMONS,
	TASK_CHECK_UIDS,
	TASK_FIND_STRANDED,
	TASK_CHECK_MEMBERS,
	TASK_FOLLOW_SIBLING_JOBS,

	TASK_ANSWER_REQUESTS,
	TASK_RECHECK,
	TASK_WATCH_DBD_WORKER,
	TASK_HEARTBEAT,
	TASK_COUNT
};

/* What a worker has to say about the agent's health; with no lines, the problem is over. */
struct problem_report {
	enum problem problem;
	struct names lines;
	bool is_list; /* see health_set_all */
};

struct snapshot_ref;
struct assoc_refresh;
struct connection;
struct uid_watch;
struct member_watch;
struct follow_up;
struct stranded;

struct task {
	enum task_kind kind;

	/* As things stood when it began. */
	const struct local_config *config;
	struct policy_ref *policy; /* NULL before the first */
	enum policy_stage stage;
	uint64_t saved_stamp, layout_number;
	struct snapshot_ref *snapshot; /* the newest, or NULL */
	bool stands_by;
	int64_t began_at;

	/* Both sides touch these while it runs. They order nothing. */
	atomic_bool is_cancelled;    /* the policy or the controller's role has changed */
	_Atomic int64_t progress_at; /* 0 until the worker has begun */

	/* Results. */
	bool ok;
	bool stopped;      /* it gave way before its end, and is to be run again */
	bool is_outage;    /* it failed since slurmdbd is away */
	bool rows_changed; /* the ctld worker's copy of the site did */
	struct error err;
	struct problem_report *reports;
	size_t report_count;
	struct names infos, errors; /* for slurmctld's log */

	/* What only some kinds have. */
	union {
		struct {
			bool saw_job;
			enum layout_result result;
		} poll_controller;
		struct {
			struct policy *policy;
			struct view *view; /* NULL if the policy in force stays */
			struct policy_stamps stamps;
		} poll_policy;
		struct {
			/* On a standby, TASK_SAVE_SNAPSHOT brings the active controller's here. */
			struct snapshot *snap;
			uid_t *to_recheck; /* see users_to_recheck.h */
			size_t to_recheck_count;
		} build;
		struct {
			struct enroll_request **items;
			size_t count;
		} requests;
		struct {
			bool checks_rows;        /* no whole plan is on its way */
			atomic_bool is_answered; /* by slurmdbd; the main loop reads it meanwhile */
			struct txn_changes changes;
			struct site **groups; /* the rows that changed, unless changes.is_broad */
			size_t group_count;
			bool needs_plan;
		} poll_database;
		struct {
			bool compares;
			size_t written;
			struct repair_result repair;
			struct stale found; /* by a comparison, which took look_ms to read both
			                       daemons */
			int64_t look_ms;
		} write;
		struct cleanup_result cleanup;
		struct {
			struct event *items;
			size_t count;
		} events;
		struct {
			struct follow_up *items;
			size_t count;
		} follow_ups;
		struct {
			struct uid_watch *watch;
			char *missing; /* a user for whom slurmctld has no uid */
		} uids;
		struct {
			struct stranded *items;
			size_t count;
		} stranded;
		struct {
			struct member_watch *watch;
			bool needs_plan, is_behind;
			uid_t *moved; /* users whose primary group has changed */
			size_t moved_count;
		} members;
		struct enroll_request *request;
		struct assoc_refresh *refresh;
		struct {
			struct connection *connection;
			bool daemons_differ, may_ask_database, controller_answers;
		} client;
	};
};

/* For workers. A NULL format ends the problem. */
void task_report(struct task *task, enum problem problem, const char *format, ...) PRINTF_LIKE(3);
void task_report_all(struct task *task, enum problem problem, const struct names *lines);

#endif
