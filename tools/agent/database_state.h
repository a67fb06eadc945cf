/* The main loop's side of following slurmdbd and keeping it as the policy says: when the dbd worker
 * is to do what, and what comes of it. The worker may hang with slurmdbd; nothing waits for it. */
#ifndef STEWARD_DATABASE_STATE_H
#define STEWARD_DATABASE_STATE_H

#include "tools/agent/task.h"

enum database_link { DATABASE_UNKNOWN, DATABASE_REACHABLE, DATABASE_UNREACHABLE };

struct database_state {
	enum database_link link;
	bool has_written;     /* the last plan did, so the next must be a whole one */
	bool cleanup_repeats; /* for the jobs that came before the hook had the plan's result */
	struct stale found;   /* by the last comparison */
	char *missing_uid;    /* a user whose uid slurmctld is to look up again */
	int64_t blind_read_due;
};

struct agent;

/* Why nobody can be enrolled just now, in words for a user. "" if they can. */
const char *database_trouble(const struct agent *agent);

bool database_is_ready(const struct agent *agent);

/* Whether the policy in force has closed and opened what it would. */
bool members_are_settled(struct agent *agent);

/* For a task of the dbd worker that failed. An outage is one problem, however many it makes fail.
 */
void database_note_failure(struct agent *agent, const struct task *task, enum problem problem,
                           const char *what);

bool prepare_poll_database(struct agent *agent, struct task *task);
bool prepare_apply_policy(struct agent *agent, struct task *task);
bool prepare_clean_up_cap_qos(struct agent *agent, struct task *task);
bool prepare_compare_daemons(struct agent *agent, struct task *task);
bool prepare_repair_controller(struct agent *agent, struct task *task);
bool prepare_repair_uids(struct agent *agent, struct task *task);
bool prepare_resume_moves(struct agent *agent, struct task *task);
bool watch_dbd_worker(struct agent *agent, struct task *task);
void finish_poll_database(struct agent *agent, struct task *task);
void finish_apply_policy(struct agent *agent, struct task *task);
void finish_clean_up_cap_qos(struct agent *agent, struct task *task);
void finish_resume_moves(struct agent *agent, struct task *task);
void finish_compare_daemons(struct agent *agent, struct task *task);
void finish_repair_controller(struct agent *agent, struct task *task);
void finish_repair_uids(struct agent *agent, struct task *task);

#endif
