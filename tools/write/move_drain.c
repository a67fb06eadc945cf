/* A move's second half: the jobs, and then the old rows. */
#include "tools/write/move_record.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "tools/write/commit.h"
#include "tools/write/move_jobs.h"

/* First jobs wait while the agent works on moves. */
enum { SPELL_MS = 1000 };

static struct scope scope_of(const struct move *move)
{
	return (struct scope){.users = (const char *const *)&move->user, .user_count = 1};
}

static struct site *load_live(const struct move *move, struct error *err)
{
	const struct scope scope = scope_of(move);

	return controller_load_assocs(&scope, err);
}

static bool hand_jobs_over(const struct writer *writer, struct move *move, struct error *err)
{
	struct site *live = load_live(move, err);
	const bool done = live && move_jobs(writer, live, move, err);

	site_destroy(live);
	return done;
}

/* The last look at the jobs finds one that came in meanwhile, which would otherwise wait for ever.
 */
static bool remove_old_rows(struct writer *writer, const struct site *stored, struct move *move,
                            struct error *err)
{
	size_t count;
	const struct site_assoc *old = move_rows_in(stored, move->user, move->from, &count);
	struct changes removals = {0};
	struct commit_result result = {0};

	for (size_t i = 0; i < count; i++)
		*ARRAY_ADD(removals.items, removals.count) =
			(struct change){.kind = CHANGE_REMOVE, .holder.assoc = &old[i]};

	const bool done = commit_each(
		writer, &removals, &(struct commit_options){stored, stored, .actor = move->actor},
		&result, err);

	free(removals.items);
	if (!done || result.refused || result.audit_failure.text[0])
		return done &&
		       error_set(err, "%s",
		                 result.refused ? result.refusal.text : result.audit_failure.text);
	return result.written < count || hand_jobs_over(writer, move, err);
}

static size_t count_rows(const struct site *site, const char *user, const char *account)
{
	size_t count;

	move_rows_in(site, user, account, &count);
	return count;
}

/* An admin may have changed the rows since the switch. */
static void take_stock(const struct site *stored, struct move *move, bool recorded)
{
	if (!count_rows(stored, move->user, move->from)) {
		move->stage = MOVE_DONE;
	} else if (!recorded || !count_rows(stored, move->user, move->to)) {
		move->stage = MOVE_FAILED;
		error_set(&move->reason,
		          "%s stays in %s: the move was ended meanwhile (see steward log)",
		          move->user, move->from);
	} else if (!move_is_switched(stored, move)) {
		move->stage = MOVE_SWITCHING;
	}
}

static struct site *load_stored(struct writer *writer, struct move *move, bool recorded,
                                struct error *err)
{
	const struct scope scope = scope_of(move);
	struct site *stored = database_load(writer->db, &scope, err);

	if (stored)
		take_stock(stored, move, recorded);
	return stored;
}

static bool look_again(struct writer *writer, struct move *move, bool recorded, struct error *err)
{
	struct site *stored = load_stored(writer, move, recorded, err);
	const bool loaded = stored != NULL;

	site_destroy(stored);
	return loaded;
}

/* The old rows go only once slurmctld has the new ones, so that the user is never without. */
static bool finish(struct writer *writer, struct move *move, bool usable, struct error *err)
{
	struct site *stored = load_stored(writer, move, true, err);
	bool done = stored != NULL;

	if (done && usable && move->stage == MOVE_DRAINING)
		done = remove_old_rows(writer, stored, move, err) &&
		       look_again(writer, move, true, err);
	site_destroy(stored);
	return done;
}

static bool drain_locked(struct writer *writer, struct store *record, struct move *move,
                         struct error *err)
{
	if (!move_record_follow(record, move))
		return look_again(writer, move, false, err);
	if (move->stage != MOVE_DRAINING)
		return true;

	struct site *live = load_live(move, err);
	const bool usable = live && move_has_counterparts(live, move);
	bool done = live && (!usable || move_jobs(writer, live, move, err));

	site_destroy(live);
	if (done && (!usable || !move->jobs_left))
		done = finish(writer, move, usable, err);
	move_record_put(record, move);
	return done;
}

bool move_drain(struct writer *writer, struct move *move, struct error *err)
{
	struct store *record = move_record_lock(writer, err);

	return move_record_unlock(writer, record, record && drain_locked(writer, record, move, err),
	                          err);
}

/* slurmctld's counters say so without a look at its list of jobs. */
static bool only_runs_jobs(const struct site *usage, const struct move *move)
{
	size_t count, running = 0, submitted = 0;
	const struct site_assoc *old = move_rows_in(usage, move->user, move->from, &count);

	for (size_t i = 0; i < count; i++) {
		running += old[i].running_jobs;
		submitted += old[i].submitted_jobs;
	}
	return running && running == submitted;
}

static bool drain_some(struct writer *writer, struct move *moves, size_t count, size_t *turn,
                       struct error *err)
{
	const int64_t deadline = clock_ms() + SPELL_MS;
	const char **users = must_alloc(count, sizeof(*users));

	for (size_t i = 0; i < count; i++)
		users[i] = moves[i].user;

	struct site *usage = controller_load_assocs(
		&(struct scope){.users = users, .user_count = count, .with_usage = true}, err);
	bool done = usage != NULL;

	for (size_t left = count; done && left; left--) {
		struct move *move = &moves[(*turn)++ % count];

		if (move->stage != MOVE_DRAINING || only_runs_jobs(usage, move))
			continue;
		done = move_drain(writer, move, err);
		if (clock_ms() >= deadline)
			break;
	}
	site_destroy(usage);
	free(users);
	return done;
}

bool move_resume(struct writer *writer, size_t *turn, struct error *err)
{
	struct store *record = move_record_open(writer, err);

	if (!record)
		return false;

	size_t count;
	struct move *moves = move_record_list(record, &count);
	const bool goes_on = count && writer_may_go_on(writer, 0, count);
	const bool done = !goes_on || (move_switch(writer, moves, count, err) &&
	                               drain_some(writer, moves, count, turn, err));

	for (size_t i = 0; i < count; i++)
		move_clear(&moves[i]);
	free(moves);
	store_destroy(record);
	return done;
}
