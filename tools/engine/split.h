/* CapScope=user: follows the users who have jobs, and divides the cap of each who has them under
 * several associations. Under any other scope or mode it only gives full values back. All that must
 * outlive it is in the record of splits. */
#ifndef STEWARD_SPLIT_H
#define STEWARD_SPLIT_H

#include "common/split/ledger.h"
#include "tools/engine/writer.h"

/* Each write of a row makes slurmctld scan every job. In any T seconds, splits write no more than
 * SPLIT_BURST_ROWS + T * SPLIT_ROWS_PER_SECOND. */
enum { SPLIT_ROWS_PER_SECOND = 10, SPLIT_BURST_ROWS = 300 };

struct divider;

/* Any may be NULL. */
struct divider_calls {
	void (*publish)(const struct ledger *ledger, size_t size);
	bool (*database_is_well)(void); /* asked each round */
	bool (*may_write)(void);        /* asked before each write */
};

struct divider_state {
	bool has_record; /* some value may not be at its full amount */
	bool has_swept;
	bool is_stuck;                      /* a write has not reached slurmctld for a long time */
	uint64_t rows_written, values_lost; /* so far; the second were changed by hand */
	int pause_ms;                       /* until the next round, unless a client waits */
	const char *damage;                 /* as store_damage; holds until the next round */
};

bool split_is_wanted(const struct view *view);

/* The caller sets the writer's view and cluster before each round. */
struct divider *divider_create(struct writer *writer, const struct divider_calls *calls);
void divider_destroy(struct divider *divider);

void divider_knock(struct divider *divider, const struct knock *knock);
/* Associations, QOS or partitions have changed: look at every user again. */
void divider_doubt(struct divider *divider);

/* Reads, decides and writes, and waits for nothing to arrive. Unless divides, it ends each split.
 */
bool divider_round(struct divider *divider, bool divides, struct divider_state *state,
                   struct error *err);

/* For when no agent will: ends every split, and waits until slurmctld has the full values. */
bool split_restore_all(struct writer *writer, uint64_t *rows_written, struct error *err);

/* After "steward apply --adopt" has put the policy's values in place of unrecorded shares. */
bool split_forgive_loss(struct writer *writer, struct error *err);

#endif
