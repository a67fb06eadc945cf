/* Every message between the main loop and a worker is a task. The loop fills in what it is to work
 * with, one worker runs it, and the loop gets it back with the result. Workers share nothing else.
 * schedule.c says when each kind runs, and names its functions. */
#ifndef STEWARD_TASK_H
#define STEWARD_TASK_H

#include <stdatomic.h>

#include "common/plan/stale.h"
#include "common/snapshot/snapshot.h"
#include "tools/agent/health.h"
#include "tools/agent/policy_watch.h"
#include "tools/write/exception_cleanup.h"
#include "tools/write/repair.h"

/* The order means nothing. */
enum task_kind {
	TASK_ANSWER_REQUESTS,
	TASK_APPLY_POLICY,
	TASK_BUILD_SNAPSHOT,
	TASK_CHECK_GRANTS,
	TASK_CHECK_HEALTH,
	TASK_CHECK_MEMBERS,
	TASK_CHECK_UIDS,
	TASK_CLEAN_UP_EXCEPTIONS,
	TASK_COMPARE_DAEMONS,
	TASK_ENROLL,
	TASK_FIND_STRANDED,
	TASK_FOLLOW_SIBLING_JOBS,
	TASK_HEARTBEAT,
	TASK_LOOK_AT_BUDGETS,
	TASK_LOOK_UP_USER,
	TASK_POLL_CONTROLLER,
	TASK_POLL_DATABASE,
	TASK_POLL_POLICY,
	TASK_READ_ALL_USERS,
	TASK_READ_SOME_USERS,
	TASK_RECHECK,
	TASK_REPAIR_CONTROLLER,
	TASK_REPAIR_UIDS,
	TASK_RESUME_MOVES,
	TASK_SAVE_SNAPSHOT,
	TASK_SERVE_CLIENT,
	TASK_WRITE_AUDIT,
	TASK_COUNT
};

/* How far an edit has come. A policy passes the stages in this order, each at the end of the task
 * that its comment names. */
enum policy_stage {
	STAGE_READ,      /* TASK_POLL_POLICY */
	STAGE_WRITTEN,   /* TASK_APPLY_POLICY: slurmctld has all of its values */
	STAGE_RELOADED,  /* TASK_READ_ALL_USERS: and so has the ctld worker */
	STAGE_PUBLISHED, /* TASK_BUILD_SNAPSHOT: and the plugin */
	STAGE_DONE,      /* TASK_RECHECK: known users have the accounts that it adds */
};

/* A policy as it reads on one day. Workers only read policy and view. */
struct policy_ref {
	uint64_t number;       /* counts up from 1 */
	struct policy *policy; /* NULL where the site has never had a good one */
	struct view *view;
	enum policy_stage stage;
	size_t holders;
};

/* Each of these takes NULL. Only the main loop may hold or release a policy. */
struct policy_ref *policy_ref_hold(struct policy_ref *ref);
void policy_ref_release(struct policy_ref *ref);
bool policy_ref_is_on(const struct policy_ref *ref);    /* it has another Mode than off */
bool policy_ref_enforces(const struct policy_ref *ref); /* it has Mode=enforce */

struct task {
	enum task_kind kind;
	const struct task_type *type;
	const struct channel *finished; /* back to the main loop */

	/* As things stood when it began. */
	const struct local_config *config;
	struct policy_ref *policy; /* NULL before the first */
	enum policy_stage stage;
	uint64_t
		saved_stamp; /* of the policy in the state folder, which "steward apply" replaces */
	uint64_t layout_number;        /* counts changes of nodes, partitions and configuration */
	struct snapshot_ref *snapshot; /* the newest, or NULL */
	bool stands_by;
	int64_t began_at;

	/* The ctld worker sets ctld. The dbd worker sets dbd and writer. */
	struct ctld_worker *ctld;
	struct dbd_worker *dbd;
	struct writer *writer;

	/* Both sides touch these while it runs. They order nothing. */
	atomic_bool is_cancelled;    /* the policy or the controller's role has changed */
	_Atomic int64_t progress_at; /* 0 until the dbd worker has begun */
	_Atomic size_t change_count; /* of the plan that it writes; 0 until its first batch */

	/* Results. */
	bool ok;
	bool stopped;        /* it gave way before its end */
	bool is_outage;      /* it failed since slurmdbd is away */
	bool assocs_changed; /* in the ctld worker's copy of the site */
	struct error err;
	bool is_reported[PROBLEM_COUNT];
	struct names problems[PROBLEM_COUNT]; /* one that is reported with no lines is over */
	struct names infos, errors;           /* for slurmctld's log */

	/* The next run of this kind comes after again_ms unless a trigger brings it forward, and in
	 * no case within rest_ms. The scheduler sets both by the task's type, and finish may change
	 * them. So may a prepare that gives false. */
	int64_t again_ms, rest_ms;

	/* What only some kinds have. */
	union {
		struct {
			bool saw_job;
			enum layout_result result;
		} poll_controller;
		struct policy_news poll_policy;
		struct budget_watch *budgets;
		struct {
			/* On a standby, TASK_SAVE_SNAPSHOT brings the active controller's here. */
			struct snapshot *snap;
			struct recheck_list {
				uid_t *uids; /* see recheck.h */
				size_t count;
				bool is_new;
			} to_recheck;
		} build;
		struct {
			struct enroll_request **items;
			size_t count;
		} requests;
		struct {
			bool may_plan_users;     /* alone, in place of a plan for everyone */
			atomic_bool is_answered; /* by slurmdbd; the main loop reads it meanwhile */
			struct txn_changes changes;
			struct site *
				*groups; /* the changed associations, unless changes.is_broad */
			size_t group_count;
			bool needs_plan;
		} poll_database;
		struct {
			bool compares, compares_lists;
			size_t written;
			struct repair_result repair;
			struct stale found; /* by a comparison of the two daemons */
			int64_t read_ms;    /* how long that took to read both */
		} write;
		struct cleanup_result cleanup;
		struct audit_backlog {
			struct event *items;
			size_t count;
		} events;
		struct follow_ups {
			struct follow_up *items;
			size_t count;
		} follow_ups;
		struct {
			struct uid_watch *watch;
			char *missing; /* a user for whom slurmctld has no uid */
		} uids;
		struct stranded_jobs {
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

/* How workers speak of the agent's health. A NULL format, or no lines, ends the problem. */
void task_report(struct task *task, enum problem problem, const char *format, ...) PRINTF_LIKE(3);
void task_report_all(struct task *task, enum problem problem, const struct names *lines);

/* Carries tasks from any thread to one. Whoever takes a task owns it. */
struct channel {
	int read_fd, write_fd;
};

struct channel channel_open(void);
void channel_put(const struct channel *channel, struct task *task);
/* The oldest task, or NULL if none has come by the timeout. */
struct task *channel_take(const struct channel *channel, int timeout_ms);

/* Nobody joins it: the agent ends by _exit, which it is built to survive at any point. */
bool thread_start(void *(*run)(void *), void *argument);

#endif
