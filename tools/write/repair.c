#include "tools/write/repair.h"

#include <stdlib.h>
#include <string.h>

#include "common/access/seen.h"
#include "common/base/clock.h"
#include "common/plan/stale.h"
#include "common/state/ownership.h"
#include "tools/write/batches.h"
#include "tools/write/confirm.h"

enum { PAUSE_MS = 50, ARRIVAL_MS = 1000, PATIENCE_MS = 15000 };

static bool read_mark(struct writer *writer, char **mark, struct error *err)
{
	if (!writer_lock(writer, err))
		return false;
	*mark = must_strdup(store_get(writer->owned, OWNERSHIP_SPREADING));
	writer_unlock(writer);
	return true;
}

/* Clears OWNERSHIP_SPREADING, unless another writer has set it anew for a change that was not
 * compared. slurmctld now has slurmdbd's associations, so they can be noted as seen again. */
static bool clear_mark(struct writer *writer, const char *mark, struct error *err)
{
	if (!writer_lock(writer, err))
		return false;

	const char *present = store_get(writer->owned, OWNERSHIP_SPREADING);
	bool cleared = true;

	if (present && strcmp(present, mark) == 0) {
		store_refresh(writer->seen, err);
		seen_pause(writer->seen, false);
		store_set(writer->owned, OWNERSHIP_SPREADING, NULL);
		cleared = store_commit(writer->seen, err) && store_commit(writer->owned, err);
	}

	writer_unlock(writer);
	return cleared;
}

struct repair {
	struct batches batches;
	const char *list_ids; /* as for stale_find */
	struct stale_history history;
	struct stale stale; /* as last found */
	int64_t moved_at;   /* when something was last written or seen to change */
};

/* Writes the stale values again, once the last such writes have shown an effect or had time to. */
static bool repeat_what_is_due(struct repair *repair, struct site *stored,
                               const struct site *in_force, struct error *err)
{
	const uint64_t last_digest = repair->stale.digest;

	repair->stale = stale_find(stored, in_force, repair->list_ids, NULL);
	if (!repair->stale.count || repair->stale.digest == repair->batches.writer->stale_digest)
		return true;
	if (repair->stale.digest != last_digest)
		repair->moved_at = clock_ms();
	else if (clock_ms() - repair->moved_at < ARRIVAL_MS)
		return true;

	const struct changes repeats =
		stale_find(stored, in_force, repair->list_ids, &repair->history).repeats;
	const bool written = batches_write(&repair->batches, stored, &repeats, false, err);

	if (repeats.count)
		repair->moved_at = clock_ms();
	free(repeats.items);
	return written;
}

static bool look_and_repeat(struct repair *repair, struct error *err)
{
	const struct scope everyone = {.all_users = true};
	struct site *stored = database_load(repair->batches.writer->db, &everyone, err);
	struct site *in_force = stored ? controller_load_assocs(&everyone, err) : NULL;
	const bool done = in_force && repeat_what_is_due(repair, stored, in_force, err);

	site_destroy(in_force);
	site_destroy(stored);
	return done;
}

/* Gives up at once if the last try failed on the same values. Each try is a transaction, which
 * would make the agent compare and try again for ever. */
static bool compare_and_repeat(struct writer *writer, const char *list_ids,
                               struct repair_result *result, struct error *err)
{
	struct repair repair = {.batches.writer = writer, .list_ids = list_ids};
	bool done;

	while ((done = look_and_repeat(&repair, err)) && repair.stale.count &&
	       repair.stale.digest != writer->stale_digest &&
	       clock_ms() - repair.moved_at <= PATIENCE_MS &&
	       !(repair.batches.stopped |= !writer_may_go_on(writer, 0, 0)))
		clock_sleep_ms(PAUSE_MS);
	map_clear(&repair.history.repeated, NULL);
	result->stopped = repair.batches.stopped;
	if (!done || result->stopped)
		return done;
	result->compared = true;
	writer->stale_digest = repair.stale.count ? repair.stale.digest : 0;
	if (repair.stale.count)
		result->difference = stale_describe(&repair.stale, &writer->cluster->config);
	return true;
}

bool repair_controller(struct writer *writer, bool always, struct repair_result *result,
                       struct error *err)
{
	char *mark = NULL;

	if (store_get(writer->owned, OWNERSHIP_SPREADING) && !read_mark(writer, &mark, err))
		return false;

	/* slurmctld can go on for weeks with QOS lists that a portal or "sacctmgr load" has spoilt
	 * in slurmdbd. Sending those would refuse jobs that run without steward, so only an admin
	 * does. */
	const char *list_ids = always && writer->actor ? NULL : confirm_marked_lists(mark);
	bool done = !(always || mark) || compare_and_repeat(writer, list_ids, result, err);

	if (done && mark && !result->stopped && !result->difference.text[0])
		done = clear_mark(writer, mark, err);
	free(mark);
	return done;
}

/* A change of shares, even to what they are, makes slurmctld rebuild its tree. */
bool repair_uids(struct writer *writer, const char *user, struct error *err)
{
	struct site *stored =
		database_load(writer->db, &(struct scope){.users = &user, .user_count = 1}, err);
	size_t count = 0;
	const struct holder assoc = {.assoc = stored ? site_user_assocs(stored, user, &count)
	                                             : NULL};
	const struct setting shares = value_read(assoc, FIELD_FAIRSHARE, 0);
	struct change repeat = {CHANGE_REPEAT, assoc, shares, .after = shares};
	const bool done = stored && commit_each(writer, &(struct changes){&repeat, count > 0},
	                                        &(struct commit_options){.site = stored},
	                                        &(struct commit_result){0}, err);

	site_destroy(stored);
	return done;
}
