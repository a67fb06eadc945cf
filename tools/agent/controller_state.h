/* The main loop's side of following slurmctld and the policy: what comes of each task of the ctld
 * worker. */
#ifndef STEWARD_CONTROLLER_STATE_H
#define STEWARD_CONTROLLER_STATE_H

#include "tools/agent/scheduler.h"
#include "tools/report/status.h"

/* Associations that have changed in slurmdbd. slurmctld gets a change later, so their users are
 * read from it several times. */
struct assoc_refresh {
	struct site *changed;
	bool are_new; /* then no reading is needed once slurmctld has shown them */
	bool is_over;
	int64_t due;
	size_t readings;
};

struct controller_state {
	enum agent_role role;
	bool has_assocs, has_policy, read_failed;
	bool saw_job;           /* which on a standby means that it has taken over */
	uint64_t layout_number; /* counts changes of nodes, partitions and configuration */
	int64_t started_at;
	int64_t confirmed_at; /* when the ctld worker was last up to date, or 0 */
	int64_t read_at;      /* when the last read of all associations began */
	int64_t loaded_at;    /* likewise, of those reads that a snapshot has been built from */
	int64_t sought_uid_at;
	uid_t sought_uid; /* the last that controller_expect_uid did not find */
	size_t rereads_left;
	struct assoc_refresh **refreshes;
	size_t refresh_count;
	struct policy_stamps stamps;
};

/* The checksum of the snapshot that was sent last, if that is up to date; else 0. */
uint64_t controller_current_checksum(const struct agent *agent);

/* Something changed in the database, and slurmctld may not have it yet. */
void controller_expect_change(struct agent *agent);
/* The same, where only these associations of users changed. Takes the site over. */
void controller_expect_assocs(struct agent *agent, struct site *changed, bool are_new);

/* The hook has seen this uid, which under use_client_ids slurmctld may have just learned. */
void controller_expect_uid(struct agent *agent, uid_t uid);

/* The plugin says why it did not take a snapshot, or with "" that it has taken one since. */
void controller_note_rejection(struct agent *agent, const char *why);

bool prepare_poll_controller(struct agent *agent, struct task *task);
bool prepare_read_some_users(struct agent *agent, struct task *task);
void finish_poll_controller(struct agent *agent, struct task *task);
void finish_poll_policy(struct agent *agent, struct task *task);
void finish_read_all_users(struct agent *agent, struct task *task);
void finish_read_some_users(struct agent *agent, struct task *task);
void finish_build_snapshot(struct agent *agent, struct task *task);
void finish_save_snapshot(struct agent *agent, struct task *task);

#endif
