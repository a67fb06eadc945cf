/* Members stand in a line. Each in turn claims what it uses and what its waiting jobs need, out of
 * what those ahead have left. The first therefore gets the whole cap for a job that needs it, and
 * those behind it drain. Whoever has been served for a while goes to the back. */
#include "common/split/shares.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/memory.h"

enum { MOST_DOUBLINGS = 6 };

struct place {
	struct member *member;
	struct amounts target;
	struct amounts kept; /* for its part of the joint job, from those ahead of it */
	bool is_short;       /* of room for a job that is its to start */
};

static uint64_t less(uint64_t amount, uint64_t taken)
{
	return amount > taken ? amount - taken : 0;
}

static struct amounts least(const struct amounts *a, const struct amounts *b)
{
	struct amounts result;

	for (size_t t = 0; t < SPLIT_MAX_TRES; t++)
		result.of[t] = MIN(a->of[t], b->of[t]);
	return result;
}

void amounts_add(struct amounts *sum, const struct amounts *more)
{
	for (size_t t = 0; t < SPLIT_MAX_TRES; t++)
		sum->of[t] += more->of[t];
}

static bool exceeds(const struct split *split, const struct amounts *a, const struct amounts *b)
{
	for (size_t t = 0; t < split->tres_count; t++)
		if (a->of[t] > b->of[t])
			return true;
	return false;
}

bool gate_same(const struct split *split, const struct gate *a, const struct gate *b)
{
	return a->is_closed == b->is_closed && !exceeds(split, &a->share, &b->share) &&
	       !exceeds(split, &b->share, &a->share);
}

bool amounts_any(const struct amounts *amounts)
{
	return memcmp(amounts, &(struct amounts){0}, sizeof(*amounts)) != 0;
}

void backlog_add(struct backlog *backlog, const struct amounts *size, uint64_t count)
{
	for (size_t i = 0; i < backlog->count; i++) {
		if (memcmp(&backlog->items[i].size, size, sizeof(*size)) == 0) {
			backlog->items[i].count += count;
			return;
		}
	}
	if (backlog->count < SPLIT_MAX_SIZES)
		backlog->items[backlog->count++] = (struct backlog_item){*size, count};
}

/* As the scheduler would: how many waiting jobs start under this limit, and the use after that. */
static uint64_t pack(const struct split *split, const struct member *member,
                     const struct amounts *limit, struct amounts *use)
{
	uint64_t started = 0;

	*use = member->in_use;
	for (size_t i = 0; i < member->backlog.count; i++) {
		const struct backlog_item *item = &member->backlog.items[i];
		uint64_t count = item->count;

		for (size_t t = 0; t < split->tres_count; t++)
			if (item->size.of[t])
				count = MIN(count,
				            less(limit->of[t], use->of[t]) / item->size.of[t]);
		for (size_t t = 0; t < split->tres_count; t++)
			use->of[t] += count * item->size.of[t];
		started += count;
	}
	return started;
}

static uint64_t count_starts(const struct split *split, const struct member *member,
                             const struct amounts *limit)
{
	struct amounts use;

	return pack(split, member, limit, &use);
}

static uint64_t reach(const struct member *member, const struct gate *gate, size_t t)
{
	return MAX(gate->is_closed ? 0 : gate->share.of[t], member->in_use.of[t]);
}

enum moment { AS_NOW, AS_NEXT, AS_EITHER };

/* The largest share that one member may have beside the others. */
static struct amounts room_for(const struct split *split, const struct member *member,
                               enum moment moment)
{
	struct amounts room = split->cap;

	for (size_t i = 0; i < split->member_count; i++) {
		const struct member *other = &split->members[i];

		for (size_t t = 0; other != member && t < split->tres_count; t++) {
			const uint64_t now = moment == AS_NEXT ? 0 : reach(other, &other->now, t);
			const uint64_t next = moment == AS_NOW ? 0 : reach(other, &other->next, t);

			room.of[t] = less(room.of[t], MAX(now, next));
		}
	}
	return least(&room, &member->full);
}

bool split_stands(const struct split *split)
{
	for (size_t i = 0; i < split->member_count; i++) {
		const struct member *member = &split->members[i];
		const struct amounts room = room_for(split, member, AS_NOW);

		if (!member->now.is_closed && exceeds(split, &member->now.share, &room))
			return false;
	}
	return true;
}

/* A job that has room and stays waits for something else: nodes, as a rule. Its association steps
 * back for as long as it was given, and is given twice that next time, so that it neither blocks
 * the others for good nor keeps losing its place in Slurm's own queue. */
static void move_turn_on(const struct split *split, struct member *member, int64_t now)
{
	struct turn *turn = &member->turn;
	const int64_t patience = (int64_t)SPLIT_PATIENCE_MS << MIN(turn->stalls, MOST_DOUBLINGS);

	if (member->has_started) {
		turn->served_at = turn->served_at ? turn->served_at : now;
		turn->rank = MIN(turn->rank, now);
	}
	if (member->has_started || !member->backlog.count)
		turn->stalls = 0;
	if (member->has_started || member->now.is_closed ||
	    !count_starts(split, member, &member->now.share))
		turn->idle_since = 0;
	else if (!turn->idle_since)
		turn->idle_since = now;
	if (turn->idle_since && now - turn->idle_since >= patience)
		*turn = (struct turn){.rank = now + patience, .stalls = turn->stalls + 1};
	else if (turn->served_at && now - turn->served_at >= SPLIT_TURN_MS)
		*turn = (struct turn){now, 0, turn->idle_since, turn->stalls};
}

static int by_rank(const void *left, const void *right)
{
	const struct member *a = ((const struct place *)left)->member;
	const struct member *b = ((const struct place *)right)->member;

	if (a->turn.rank != b->turn.rank)
		return a->turn.rank < b->turn.rank ? -1 : 1;
	return (a > b) - (a < b);
}

static void stake_claim(const struct split *split, struct place *place, struct amounts *left)
{
	const struct member *member = place->member;
	const struct amounts limit = least(&member->full, left);
	struct amounts claim;
	const bool starts = pack(split, member, &limit, &claim) > 0;

	/* One that stalled may need more than it asked for, such as whole nodes. */
	claim = starts && member->turn.stalls ? limit : least(&claim, &limit);
	for (size_t t = 0; t < split->tres_count; t++)
		left->of[t] -= claim.of[t];
	if (member->backlog.count)
		place->target = claim;
	place->is_short =
		starts && !member->wants_window && exceeds(split, &claim, &member->now.share);
}

static void hand_out(const struct split *split, struct place *place, struct amounts *left)
{
	for (size_t t = 0; t < split->tres_count; t++) {
		const uint64_t extra =
			MIN(left->of[t], place->member->full.of[t] - place->target.of[t]);

		place->target.of[t] += extra;
		left->of[t] -= extra;
	}
}

/* A joint job has the place of its foremost member: room for one part alone would be of no use. */
static void keep_for_partners(const struct split *split, struct place *line, size_t first,
                              struct amounts *left)
{
	struct amounts whole = {0};

	for (size_t i = first; i < split->member_count; i++)
		amounts_add(&whole, &line[i].member->joint);
	if (exceeds(split, &whole, left))
		return;
	for (size_t i = first + 1; i < split->member_count; i++) {
		line[i].kept = line[i].member->joint;
		for (size_t t = 0; t < split->tres_count; t++)
			left->of[t] -= line[i].kept.of[t];
	}
}

/* True if someone is short. What nobody claims goes to those who wait, then to the rest. */
static bool set_targets(const struct split *split, struct place *line)
{
	struct amounts left = split->cap;
	bool someone_is_short = false, has_met_joint = false;

	for (size_t i = 0; i < split->member_count; i++) {
		if (!has_met_joint && amounts_any(&line[i].member->joint)) {
			keep_for_partners(split, line, i, &left);
			has_met_joint = true;
		}
		amounts_add(&left, &line[i].kept);
		stake_claim(split, &line[i], &left);
		someone_is_short |= line[i].is_short;
	}
	for (size_t i = 0; i < split->member_count; i++)
		if (line[i].member->backlog.count)
			hand_out(split, &line[i], &left);
	for (size_t i = 0; i < split->member_count; i++)
		hand_out(split, &line[i], &left);
	return someone_is_short;
}

/* Closing and filling up are two writes: the scheduler tests the two limits one after the other. */
static void lower(struct place *place, bool to_target)
{
	struct member *member = place->member;

	member->next = member->now;
	if (member->wants_window && member->now.is_closed)
		member->next.share = member->full;
	else if (member->wants_window)
		member->next.is_closed = true;
	else if (member->now.is_closed)
		member->next = (struct gate){0};
	else if (to_target)
		member->next.share = least(&member->now.share, &place->target);
}

static void cut_to_fit(const struct split *split, struct member *member)
{
	const struct amounts room = room_for(split, member, AS_NEXT);

	if (!member->next.is_closed)
		member->next.share = least(&member->next.share, &room);
}

/* Out of what is free already, never out of what this decision frees. */
static void raise_if_useful(const struct split *split, const struct place *place)
{
	struct member *member = place->member;
	const struct amounts room = room_for(split, member, AS_EITHER);
	struct amounts raised = least(&place->target, &room);

	if (member->next.is_closed || (!place->is_short && !member->now.is_closed))
		return;
	for (size_t t = 0; t < split->tres_count; t++)
		raised.of[t] = MAX(raised.of[t], member->next.share.of[t]);

	const uint64_t before = count_starts(split, member, &member->next.share);

	if (member->now.is_closed ||
	    count_starts(split, member, &raised) > (member->turn.stalls ? 0 : before))
		member->next.share = raised;
}

static enum split_move move_of(struct split *split, bool stands)
{
	enum split_move move = SPLIT_MOVE_NONE;

	for (size_t i = 0; i < split->member_count; i++) {
		struct member *member = &split->members[i];

		if (gate_same(split, &member->now, &member->next))
			continue;
		if (exceeds(split, &member->next.share, &member->now.share))
			member->turn.idle_since = 0;
		if (!stands || member->now.is_closed || member->next.is_closed)
			move = SPLIT_MOVE_URGENT;
		else if (move == SPLIT_MOVE_NONE)
			move = SPLIT_MOVE_TURN;
	}
	return move;
}

enum split_move split_decide(struct split *split, int64_t now)
{
	const size_t count = split->member_count;
	struct place *line = must_alloc(count, sizeof(*line));
	const bool stands = split_stands(split);

	for (size_t i = 0; i < count; i++) {
		line[i].member = &split->members[i];
		move_turn_on(split, line[i].member, now);
	}
	array_sort(line, count, sizeof(*line), by_rank);

	const bool someone_is_short = set_targets(split, line);

	for (size_t i = 0; i < count; i++)
		lower(&line[i], someone_is_short || !stands);
	for (size_t i = count; !stands && i-- > 0;)
		cut_to_fit(split, line[i].member);
	for (size_t i = 0; stands && i < count; i++)
		raise_if_useful(split, &line[i]);
	free(line);
	return move_of(split, stands);
}
