/* What the files behind split.h share. */
#ifndef STEWARD_SPLIT_PARTS_H
#define STEWARD_SPLIT_PARTS_H

#include "common/plan/limits.h"
#include "common/split/shares.h"
#include "tools/engine/split.h"
#include "tools/engine/split_write.h"

/* One association of a user who is followed. */
struct seat {
	uint32_t key;
	int64_t claimed_until, window_until, open_until;
	bool is_member, is_admitted;
	bool is_left_open;    /* closed for the decision, but Slurm is not told */
	uint32_t cpus, lacks; /* for the ledger */

	uint32_t running, pending;
	time_t latest_start;
	struct member member;
	uint32_t outside; /* a bit for each of the split's TRES that is not steward's on this row */

	/* During a round; NULL if slurmctld has no such association. */
	const struct site_assoc *row, *whole; /* with its share, and with its full values */
};

struct patron {
	char *name;
	uid_t uid;
	struct seat *seats;
	size_t seat_count;

	bool is_divisible, is_divided;
	uint32_t holder;      /* the key of the one seat with work, or 0 */
	int64_t holds_until;  /* though it shows no job */
	int64_t doubt_until;  /* a job may have passed that the ledger does not account for */
	int64_t lonely_since; /* a split has had one busy seat at most; else 0 */
	int64_t lift_until;   /* a job with a begin time may still show; 0 once all are lifted */

	uint32_t tres_ids[SPLIT_MAX_TRES];
	size_t tres_count;
	struct amounts cap;

	bool is_settled; /* an earlier round saw all its writes in force */
	bool use_fell, looks_again;
	bool is_new, wakes_scheduler, queue_is_stale;
	int64_t written_at, queue_read_at;
	unsigned repeats;     /* of the last write */
	uint32_t waiting_job; /* any; 0 if there is none */
};

struct round {
	struct writer *writer;
	bool divides, can_write;
	int64_t now; /* before anything was read */
	struct split_entries entries;
	struct site *site;        /* from slurmctld, with full values */
	struct site_assoc *as_is; /* a copy of its rows, with their shares */
	struct limits *limits;    /* made when first needed */

	int64_t rows_allowed;
	size_t queue_reads;
	struct steers steers;
	bool is_urgent, needs_barrier;
	uint32_t wake_job;
};

/* split_patron.c: who has work where. */
void patron_knock(struct patron *patron, const struct knock *knock);
void patron_step(struct patron *patron, struct round *round);
bool patron_is_restless(const struct patron *patron, int64_t now); /* needs every round */
bool patron_is_idle(const struct patron *patron, int64_t now);     /* may be forgotten */
struct ledger_seat patron_ledger_seat(const struct patron *patron, const struct seat *seat);

/* split_values.c: between the decision's amounts and Slurm's rows. */
bool values_can_overreach(const struct patron *patron, struct round *round);
/* Which TRES are divided, and each member's amounts. */
void values_read(struct patron *patron, struct round *round);
/* False until an earlier round has seen each of the user's writes in force. */
bool values_settle(struct patron *patron, struct round *round);
/* For the members' next gates. Any other value that is recorded goes back to its full amount. */
void values_steer(struct patron *patron, struct round *round);
void values_note_lack(const struct patron *patron, const struct round *round, struct seat *seat);

/* split_queue.c: fills in backlogs, and lifts the jobs of seats that may start them. */
bool queue_read(struct patron *patron, struct round *round);
void queue_forget(struct patron *patron);
bool seat_may_start(const struct patron *patron, const struct seat *seat,
                    const struct round *round);

#endif
