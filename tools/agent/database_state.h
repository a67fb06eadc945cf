/* The main loop's side of following slurmdbd and keeping it as the policy says: what comes of each
 * task of the dbd worker. That worker may hang with slurmdbd; nothing waits for it. */
#ifndef STEWARD_DATABASE_STATE_H
#define STEWARD_DATABASE_STATE_H

#include "tools/agent/scheduler.h"

enum database_link { DATABASE_UNKNOWN, DATABASE_REACHABLE, DATABASE_UNREACHABLE };

struct database_state {
	enum database_link link;
	bool has_written;     /* the last plan did, so the next must be a whole one */
	bool cleanup_repeats; /* for the jobs that came before the hook had the plan's result */
	bool is_awaited;      /* by users who are to be enrolled once slurmdbd is back */
	bool verb_applies;    /* "steward apply" is at work */
	struct stale found;   /* by the last comparison of slurmctld with slurmdbd */
	int64_t blind_read_due;
};

/* Why nobody can be enrolled just now, in words for a user. "" if they can. */
const char *database_trouble(const struct agent *agent);
/* Whether the agent or "steward apply" is writing batches, between which first jobs are served. */
bool database_has_long_change(const struct agent *agent);

bool database_is_ready(const struct agent *agent);

/* The problems that no task would raise or end: a worker that hangs, and those of tasks that
 * do not run in the present Mode. */
void check_health(struct agent *agent, struct task *task);

/* Has a connection of its own, since reading both daemons takes seconds on a large site, and first
 * jobs must not wait for that. */
bool prepare_compare_daemons(struct agent *agent, struct task *task);
bool compare_daemons(struct task *task);

bool prepare_poll_database(struct agent *agent, struct task *task);
bool prepare_apply_policy(struct agent *agent, struct task *task);
bool prepare_repair_controller(struct agent *agent, struct task *task);
void finish_poll_database(struct agent *agent, struct task *task);
void finish_apply_policy(struct agent *agent, struct task *task);
void finish_clean_up_exceptions(struct agent *agent, struct task *task);
void finish_compare_daemons(struct agent *agent, struct task *task);
void finish_repair_controller(struct agent *agent, struct task *task);

#endif
