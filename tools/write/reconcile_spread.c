/* Sees values through to every row in slurmctld; stale.h says why they may not get there. A mark in
 * the record, set with the intent to change an inherited value, keeps this owed across a kill. */
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/plan/ownership.h"
#include "common/plan/stale.h"
#include "tools/write/reconcile_batch.h"

enum { PAUSE_MS = 50, ARRIVAL_MS = 1000, PATIENCE_MS = 15000 };

static bool read_mark(struct writer *writer, char **mark, struct error *err)
{
	if (!writer_lock(writer, err))
		return false;
	*mark = must_strdup(store_get(writer->owned, OWNERSHIP_SPREADING));
	writer_unlock(writer);
	return true;
}

/* A mark that has changed is another writer's, for a change that was not looked at. */
static bool clear_mark(struct writer *writer, const char *mark, struct error *err)
{
	if (!writer_lock(writer, err))
		return false;

	const char *present = store_get(writer->owned, OWNERSHIP_SPREADING);

	if (present && strcmp(present, mark) == 0)
		store_set(writer->owned, OWNERSHIP_SPREADING, NULL);

	const bool cleared = store_commit(writer->owned, err);

	writer_unlock(writer);
	return cleared;
}

struct spread {
	struct run *run;
	struct stale_history history;
	struct stale stale; /* as last found */
	int64_t moved_at;   /* when something was last written or seen to change */
};

/* Repeats once the last repeats have shown an effect, or have had the time to. */
static bool repeat_what_is_due(struct spread *spread, struct site *stored,
                               const struct site *in_force, struct error *err)
{
	const uint64_t last_digest = spread->stale.digest;

	spread->stale = stale_find(stored, in_force, NULL);
	if (!spread->stale.count || spread->stale.digest == spread->run->writer->stale_digest)
		return true;
	if (spread->stale.digest != last_digest)
		spread->moved_at = clock_ms();
	else if (clock_ms() - spread->moved_at < ARRIVAL_MS)
		return true;

	const struct plan repeats = {
		.changes = stale_find(stored, in_force, &spread->history).repeats, .after = stored};
	const bool written = run_write_changes(spread->run, &repeats, false, err);

	if (repeats.changes.count)
		spread->moved_at = clock_ms();
	free(repeats.changes.items);
	return written;
}

static bool look_and_repeat(struct spread *spread, struct error *err)
{
	const struct scope everyone = {.all_users = true};
	struct site *stored = database_load(spread->run->writer->db, &everyone, err);
	struct site *in_force = stored ? controller_load_assocs(&everyone, err) : NULL;
	const bool done = in_force && repeat_what_is_due(spread, stored, in_force, err);

	site_destroy(in_force);
	site_destroy(stored);
	return done;
}

/* Stops short where the same values defeated the last try: each try is a transaction, and would
 * start the next. */
static bool spread_values(struct spread *spread, struct error *err)
{
	struct run *run = spread->run;

	while (look_and_repeat(spread, err)) {
		if (!spread->stale.count || spread->stale.digest == run->writer->stale_digest ||
		    clock_ms() - spread->moved_at > PATIENCE_MS || !run_may_go_on(run, 0))
			return true;
		clock_sleep_ms(PAUSE_MS);
	}
	return false;
}

bool run_compare(struct run *run, struct error *err)
{
	struct spread spread = {.run = run};
	const bool done = spread_values(&spread, err);

	map_clear(&spread.history.repeated, NULL);
	if (!done || run->result->stopped)
		return done;
	run->result->compared = true;
	run->writer->stale_digest = spread.stale.count ? spread.stale.digest : 0;
	if (spread.stale.count)
		run->result->difference =
			stale_describe(&spread.stale, &run->writer->cluster->config);
	return true;
}

bool run_spread(struct run *run, struct error *err)
{
	char *mark = NULL;

	if (!store_get(run->writer->owned, OWNERSHIP_SPREADING))
		return !run->options->compares || run_compare(run, err);

	bool done = read_mark(run->writer, &mark, err) && run_compare(run, err);

	if (done && mark && !run->result->stopped && !run->result->difference.text[0])
		done = clear_mark(run->writer, mark, err);
	free(mark);
	return done;
}

bool reconcile_repair(struct writer *writer, struct reconcile_result *result, struct error *err)
{
	const struct reconcile_options options = {.compares = true};
	struct run run = {
		.writer = writer, .options = &options, .result = result, .batch_rows = CALL_ROWS};

	*result = (struct reconcile_result){0};
	return run_spread(&run, err);
}

/* A change of shares, even to what they are, makes slurmctld rebuild its tree. */
bool reconcile_renew_uids(struct writer *writer, const char *user, struct error *err)
{
	struct site *stored =
		database_load(writer->db, &(struct scope){.users = &user, .user_count = 1}, err);
	size_t count = 0;
	const struct holder row = {.assoc = stored ? site_user_assocs(stored, user, &count) : NULL};
	bool done = stored != NULL;

	if (count) {
		const struct setting shares = value_read(row, FIELD_FAIRSHARE, 0);
		const struct change repeat = {CHANGE_REPEAT, row, shares, shares, NULL, NULL};

		done = batch_write(writer, &(struct plan){.after = stored},
		                   &(struct step){&repeat, 1}, 1, false, &(struct batch_tally){0},
		                   err);
	}
	site_destroy(stored);
	return done;
}
