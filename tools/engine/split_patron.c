/* One user's way from work under one association to a split, and back.
 *
 * The hook may have passed a job that slurmctld does not count yet. So whenever the ledger stops
 * letting an association's jobs in, the user stays in doubt for a while, and nothing that rests on
 * that association being empty is done before then. */
#include <stdlib.h>
#include <sys/param.h>

#include "common/state/audit.h"
#include "tools/engine/split_parts.h"

enum {
	CLAIM_MS = 5000,  /* longer than a client sleeps between retries */
	LINGER_MS = 4000, /* before a split ends, in case the next job is on its way */
	/* Listing a user's jobs takes slurmctld's job lock, so a round does little of it. */
	QUEUE_AGE_MS = 2000,
	ROUTINE_READS = 1,
	CHANGED_READS = 4,
	ROWS_KEPT_FOR_URGENT = SPLIT_BURST_ROWS - 5 * SPLIT_ROWS_PER_SECOND,
};

static struct seat *seat_for(struct patron *patron, uint32_t key)
{
	for (size_t i = 0; i < patron->seat_count; i++)
		if (patron->seats[i].key == key)
			return &patron->seats[i];

	struct seat *seat = ARRAY_ADD(patron->seats, patron->seat_count);

	seat->key = key;
	seat->cpus = UINT32_MAX;
	return seat;
}

static void doubt(struct patron *patron, int64_t since)
{
	patron->doubt_until = MAX(patron->doubt_until, since + LEDGER_GRACE_MS);
}

void patron_knock(struct patron *patron, const struct knock *knock)
{
	patron->queue_is_stale = true;
	if (knock->kind == KNOCK_UPDATED) {
		doubt(patron, knock->at);
		return;
	}

	struct seat *seat = seat_for(patron, knock->key);
	const bool renews = knock->kind == KNOCK_COMPONENT;

	if (knock->kind == KNOCK_PASSED) {
		patron->holder = patron->holder ? patron->holder : knock->key;
		if (patron->holder == knock->key)
			patron->holds_until = knock->at + LEDGER_GRACE_MS;
		else
			doubt(patron, knock->at);
		return;
	}
	seat->claimed_until = knock->at + CLAIM_MS;
	if (knock->kind == KNOCK_OPEN_WINDOW || (renews && knock->at < seat->open_until))
		seat->open_until = seat->claimed_until;
	if (knock->kind == KNOCK_OPEN_WINDOW || knock->kind == KNOCK_WINDOW ||
	    (renews && knock->at < seat->window_until))
		seat->window_until = seat->claimed_until;
	if (knock->kind == KNOCK_DEFERRED) {
		patron->lift_until = knock->at + LEDGER_GRACE_MS;
		doubt(patron, knock->at); /* the job that it lost to may not have knocked */
	}
}

static void read_counts(struct patron *patron, struct seat *seat)
{
	const uint32_t running = seat->row ? seat->row->running_jobs : 0;
	const uint32_t queued = seat->row ? seat->row->submitted_jobs : 0;
	const uint32_t pending = queued - MIN(running, queued);

	seat->member.has_started |= running > seat->running || pending < seat->pending;
	patron->queue_is_stale |= running != seat->running || pending != seat->pending;
	patron->use_fell |= running < seat->running;
	seat->running = running;
	seat->pending = pending;
	seat->is_member &= seat->row != NULL;
	seat->is_left_open &= seat->is_member;
}

static void read_rows(struct patron *patron, const struct round *round)
{
	size_t count;
	const struct site_assoc *rows = site_user_assocs(round->site, patron->name, &count);

	patron->use_fell = false;
	for (size_t i = 0; i < patron->seat_count; i++)
		patron->seats[i].row = patron->seats[i].whole = NULL;
	for (size_t i = 0; i < count; i++) {
		struct seat *seat = seat_for(patron, seat_key(rows[i].account, rows[i].partition));

		seat->whole = &rows[i];
		seat->row = &round->as_is[&rows[i] - round->site->assocs];
		if (rows[i].uid != UID_UNKNOWN)
			patron->uid = rows[i].uid;
	}
	for (size_t i = 0; i < patron->seat_count; i++)
		read_counts(patron, &patron->seats[i]);
}

static bool has_jobs(const struct seat *seat)
{
	return seat->running || seat->pending;
}

static bool is_busy(const struct seat *seat, int64_t now)
{
	return seat->row && (has_jobs(seat) || now < seat->claimed_until);
}

static size_t count_busy(const struct patron *patron, int64_t now)
{
	size_t count = 0;

	for (size_t i = 0; i < patron->seat_count; i++)
		count += is_busy(&patron->seats[i], now);
	return count;
}

static void choose_holder(struct patron *patron, const struct round *round)
{
	uint32_t sole = 0;
	size_t count = 0;

	for (size_t i = 0; i < patron->seat_count; i++) {
		const struct seat *seat = &patron->seats[i];

		if (seat->key == patron->holder &&
		    (has_jobs(seat) || round->now < patron->holds_until))
			return;
		count += has_jobs(seat);
		sole = has_jobs(seat) ? seat->key : sole;
	}
	if (patron->holder)
		doubt(patron, round->now);
	patron->holder = count == 1 ? sole : 0;
}

static void set_divided(struct patron *patron, const struct round *round, bool divided)
{
	const struct audit_record record = {
		.kind = AUDIT_CHANGED,
		.user = patron->name,
		.what = "UserCap",
		.before = divided ? "whole" : "divided",
		.after = divided ? "divided" : "whole",
		.cause = "CapScope=user",
		.actor = round->writer->actor,
	};
	struct error unheard; /* the record of splits lies in the same folder, and is reported */

	if (patron->is_divided == divided)
		return;
	patron->is_divided = divided;
	patron->lonely_since = 0;
	for (size_t i = 0; i < patron->seat_count; i++)
		patron->seats[i].is_member = patron->seats[i].is_admitted = false;
	audit_append(round->writer->config->state_folder, &record, 1, &unheard);
}

/* Those who have just had the cap stand behind those who have not. */
static void join(struct patron *patron, struct seat *seat, int64_t now)
{
	if (seat->is_member)
		return;
	seat->is_member = patron->queue_is_stale = true;
	seat->member = (struct member){.turn.rank = seat->running ? now : 0};
}

static void resume(struct patron *patron, const struct round *round)
{
	size_t count;
	const struct split_entry *entries = split_entries_of(&round->entries, patron->name, &count);

	patron->is_new = false;
	patron->is_divided = patron->wakes_scheduler = count > 0;
	for (size_t i = 0; i < patron->seat_count; i++) {
		struct seat *seat = &patron->seats[i];

		for (size_t e = 0; seat->row && e < count; e++)
			if (entries[e].assoc_id == seat->row->id)
				join(patron, seat, round->now);
	}
}

static bool is_closing(const struct patron *patron, int64_t now)
{
	return patron->lonely_since && now - patron->lonely_since >= LINGER_MS;
}

static void follow_split(struct patron *patron, const struct round *round, size_t busy)
{
	const int64_t now = round->now;

	if (busy > 1 || !patron->lonely_since)
		patron->lonely_since = busy > 1 ? 0 : now;
	for (size_t i = 0; i < patron->seat_count; i++) {
		struct seat *seat = &patron->seats[i];

		if (is_busy(seat, now) || (seat->row && seat->key == patron->holder))
			join(patron, seat, now);
		if (seat->is_admitted && is_closing(patron, now)) {
			seat->is_admitted = false;
			doubt(patron, now);
		}
	}
	if (is_closing(patron, now) && now >= patron->doubt_until)
		set_divided(patron, round, false);
}

static void choose_phase(struct patron *patron, const struct round *round)
{
	const size_t busy = count_busy(patron, round->now);

	choose_holder(patron, round);
	if (!patron->is_divisible || (busy > 1 && round->can_write))
		set_divided(patron, round, patron->is_divisible);
	if (patron->is_divided)
		follow_split(patron, round, busy);
	/* The hook's snapshot may still say that this user's cap needs dividing. */
	for (size_t i = 0; !patron->is_divided && i < patron->seat_count; i++)
		patron->seats[i].is_admitted =
			!patron->is_divisible && round->now < patron->seats[i].claimed_until;
}

static struct split split_of(const struct patron *patron)
{
	struct split split = {patron->cap, patron->tres_count,
	                      must_alloc(patron->seat_count, sizeof(struct member)), 0};

	for (size_t i = 0; i < patron->seat_count; i++)
		if (patron->seats[i].is_member)
			split.members[split.member_count++] = patron->seats[i].member;
	return split;
}

/* True if the queue is to be read now, because the cap is at stake or a client waits. */
static bool admit(struct patron *patron, const struct round *round)
{
	struct split split = split_of(patron);
	const bool stands = split_stands(&split);
	bool is_urgent = !stands;

	for (size_t i = 0; i < patron->seat_count; i++) {
		struct seat *seat = &patron->seats[i];
		const bool enters = seat->is_member && !seat->is_admitted && stands &&
		                    !is_closing(patron, round->now);

		seat->is_admitted |= enters;
		is_urgent |= seat->is_member &&
		             (seat->member.wants_window || seat->member.now.is_closed);
		patron->queue_is_stale |= enters && patron->lift_until;
	}
	free(split.members);
	return is_urgent;
}

/* A reconfigure counts all use anew, under the job lock only. So room that has just come free is
 * handed on only after a second look, behind that lock. */
static bool must_look_again(struct patron *patron, struct round *round, enum split_move move)
{
	patron->looks_again = move != SPLIT_MOVE_NONE && patron->use_fell && !patron->looks_again;
	round->needs_barrier |= patron->looks_again;
	round->is_urgent |= patron->looks_again;
	return patron->looks_again;
}

static void decide(struct patron *patron, struct round *round)
{
	struct split split = split_of(patron);
	const enum split_move move = split_decide(&split, round->now);
	const bool may_move =
		move == SPLIT_MOVE_URGENT ||
		(!patron->queue_is_stale && round->rows_allowed > ROWS_KEPT_FOR_URGENT);
	const bool moves = may_move && !must_look_again(patron, round, move);

	for (size_t i = 0, at = 0; i < patron->seat_count; i++) {
		struct member *member = &patron->seats[i].member;

		if (!patron->seats[i].is_member)
			continue;
		*member = split.members[at++];
		member->has_started = false;
		member->next = moves ? member->next : member->now;
	}
	free(split.members);
}

static bool has_pending(const struct patron *patron)
{
	for (size_t i = 0; i < patron->seat_count; i++)
		if (patron->seats[i].pending)
			return true;
	return false;
}

static bool may_lift(const struct patron *patron, const struct round *round)
{
	for (size_t i = 0; patron->lift_until && i < patron->seat_count; i++)
		if (patron->seats[i].pending && seat_may_start(patron, &patron->seats[i], round))
			return true;
	return false;
}

static void tend_queue(struct patron *patron, struct round *round, bool is_urgent)
{
	const bool has_use = patron->is_divided && round->rows_allowed > ROWS_KEPT_FOR_URGENT;
	const bool is_old = round->now - patron->queue_read_at >= QUEUE_AGE_MS;
	const bool lifts = may_lift(patron, round) &&
	                   (patron->queue_is_stale || round->now >= patron->lift_until);

	if (!has_pending(patron)) {
		queue_forget(patron);
		patron->queue_is_stale = patron->wakes_scheduler = false;
		patron->lift_until = round->now >= patron->lift_until ? 0 : patron->lift_until;
		return;
	}
	if (lifts || (patron->wakes_scheduler && !patron->waiting_job) ||
	    (patron->queue_is_stale &&
	     (is_urgent || (has_use && round->queue_reads < CHANGED_READS))) ||
	    (has_use && is_old && round->queue_reads < ROUTINE_READS))
		queue_read(patron, round);
	if (patron->wakes_scheduler && patron->waiting_job)
		round->wake_job = patron->waiting_job;
	patron->wakes_scheduler = false;
}

void patron_step(struct patron *patron, struct round *round)
{
	read_rows(patron, round);
	if (patron->is_new)
		resume(patron, round);
	patron->is_divisible = round->divides && values_can_overreach(patron, round);
	choose_phase(patron, round);
	values_read(patron, round);

	const bool is_settled = round->can_write && values_settle(patron, round);

	tend_queue(patron, round, is_settled && patron->is_divided && admit(patron, round));
	if (is_settled && patron->is_divided)
		decide(patron, round);
	if (is_settled)
		values_steer(patron, round);
	for (size_t i = 0; i < patron->seat_count; i++)
		values_note_lack(patron, round, &patron->seats[i]);
}

bool patron_is_restless(const struct patron *patron, int64_t now)
{
	for (size_t i = 0; i < patron->seat_count; i++)
		if (now < patron->seats[i].claimed_until || patron->seats[i].is_admitted)
			return true;
	return patron->is_divided || !patron->is_settled || patron->lift_until ||
	       patron->wakes_scheduler || now < patron->doubt_until;
}

bool patron_is_idle(const struct patron *patron, int64_t now)
{
	return !patron->holder && !patron_is_restless(patron, now);
}

struct ledger_seat patron_ledger_seat(const struct patron *patron, const struct seat *seat)
{
	/* While a split closes, the hook decides as it will afterwards. */
	const bool bars = seat->is_member && !(patron->lonely_since && !seat->is_admitted);

	return (struct ledger_seat){
		.uid = patron->uid,
		.key = seat->key,
		.flags = (seat->key == patron->holder ? SEAT_HOLDS : 0) |
	                 (bars ? SEAT_DIVIDED : 0) | (seat->is_admitted ? SEAT_ADMITTED : 0) |
	                 (seat->is_left_open ? SEAT_LEFT_OPEN : 0) | seat->lacks,
		.cpus = seat->cpus,
	};
}
