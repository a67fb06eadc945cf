/* How one user's cap is divided between their associations: from use, demand and the present shares
 * to the next ones. Pure.
 *
 * An association can reach the larger of its share and its use. Once a split stands, those reaches
 * add up to no more than the cap, whichever of a decision's writes have arrived and whatever the
 * scheduler has started meanwhile. For that, the caller decides only when the last decision is in
 * force, and reads the use after it has seen so. */
#ifndef STEWARD_SHARES_H
#define STEWARD_SHARES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	SPLIT_MAX_TRES = 12,
	SPLIT_MAX_SIZES = 16,
	SPLIT_TURN_MS = 20000,     /* from the first start of a turn to its end */
	SPLIT_PATIENCE_MS = 15000, /* with room for a job that does not start; doubles each time */
};

/* By the split's own numbering of the TRES that it divides. */
struct amounts {
	uint64_t of[SPLIT_MAX_TRES];
};

/* Jobs that could start, by size, in the order in which they came. */
struct backlog {
	struct backlog_item {
		struct amounts size;
		uint64_t count;
	} items[SPLIT_MAX_SIZES];
	size_t count;
};

/* What Slurm is told. A closed association starts no job, whatever its share: that lets it carry
 * its full value while a job passes DenyOnLimit. */
struct gate {
	struct amounts share;
	bool is_closed;
};

/* Kept between decisions. Zeroed, it is first in line. Losing it costs fairness, never the cap. */
struct turn {
	int64_t rank;
	int64_t served_at, idle_since; /* 0: not yet */
	unsigned stalls;
};

struct member {
	struct amounts full, in_use;
	struct gate now, next;
	struct backlog backlog;
	/* Its part of one job in the backlogs that needs room in several members at once, or 0. */
	struct amounts joint;
	struct turn turn;
	bool wants_window;
	bool has_started; /* a job, since the last decision */
};

struct split {
	struct amounts cap;
	size_t tres_count;
	struct member *members;
	size_t member_count;
};

enum split_move {
	SPLIT_MOVE_NONE,
	SPLIT_MOVE_TURN,   /* may be left out */
	SPLIT_MOVE_URGENT, /* the cap is at stake, or a client waits */
};

/* Whether the present gates let no job start that would take the user past the cap. */
bool split_stands(const struct split *split);

/* Sets each member's next gate, and moves their turns on. now is in milliseconds, and above 0. */
enum split_move split_decide(struct split *split, int64_t now);

bool gate_same(const struct split *split, const struct gate *a, const struct gate *b);

void amounts_add(struct amounts *sum, const struct amounts *more);
bool amounts_any(const struct amounts *amounts);

/* Sizes past the last that fits are left out: they get their place as the others run. */
void backlog_add(struct backlog *backlog, const struct amounts *size, uint64_t count);

#endif
