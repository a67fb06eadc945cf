/* The main loop's side of following slurmctld and the policy: when the ctld worker is to read what,
 * and what comes of it. */
#ifndef STEWARD_CONTROLLER_STATE_H
#define STEWARD_CONTROLLER_STATE_H

#include "tools/agent/task.h"
#include "tools/report/status.h"

/* Rows whose users are to be read again, several times: slurmdbd and slurmctld do not get a change
 * at the same moment. */
struct assoc_refresh {
	struct site *rows;
	bool are_new; /* then no reading is needed once they are there */
	bool is_over;
	int64_t due;
	size_t readings;
};

struct controller_state {
	enum agent_role role;
	bool has_rows, has_policy, read_failed;
	bool saw_job;           /* which on a standby means that it has taken over */
	uint64_t layout_number; /* counts changes of nodes, partitions and configuration */
	int64_t started_at;
	int64_t confirmed_at; /* when the ctld worker was last up to date; 0 before the first time
	                       */
	int64_t loaded_at;    /* when the last read of all rows that is in a snapshot began */
	int64_t read_at;      /* likewise, in a snapshot or not */
	int64_t sought_uid_at;
	uid_t sought_uid;
	size_t rereads_left;
	struct assoc_refresh **refreshes;
	size_t refresh_count;
	struct policy_stamps stamps;
};

struct agent;

/* That of the snapshot that was sent last, if it is up to date; else 0. */
uint64_t controller_current_checksum(const struct agent *agent);

/* Something changed in the database, and slurmctld may not have it yet. The second is for where
 * only some users' rows did, and takes them over. */
void controller_expect_change(struct agent *agent);
void controller_expect_rows(struct agent *agent, struct site *rows, bool are_new);

/* The hook has seen this uid, which under use_client_ids slurmctld may have just learned. */
void controller_expect_uid(struct agent *agent, uid_t uid);

/* The plugin says why it did not take a snapshot, or with "" that it has taken one since. */
void controller_note_rejection(struct agent *agent, const char *why);

bool prepare_poll_controller(struct agent *agent, struct task *task);
bool prepare_read_some_users(struct agent *agent, struct task *task);
bool prepare_read_all_users(struct agent *agent, struct task *task);
bool prepare_poll_policy(struct agent *agent, struct task *task);
bool prepare_build_snapshot(struct agent *agent, struct task *task);
void finish_poll_controller(struct agent *agent, struct task *task);
void finish_poll_policy(struct agent *agent, struct task *task);
void finish_read_all_users(struct agent *agent, struct task *task);
void finish_read_some_users(struct agent *agent, struct task *task);
void finish_build_snapshot(struct agent *agent, struct task *task);
void finish_save_snapshot(struct agent *agent, struct task *task);

#endif
