/* A move's first half: the checks, the record, the new rows and the default account. */
#include "tools/write/move_record.h"

#include <stdlib.h>
#include <string.h>

#include "common/plan/new_assoc.h"
#include "common/plan/ownership.h"
#include "tools/write/new_rows.h"

enum { USERS_PER_BATCH = 50 };

struct batch {
	struct writer *writer;
	struct move **moves;
	size_t count;
	struct site *before; /* from slurmdbd */
	struct audit_lines audit;
};

static struct batch batch_of(struct writer *writer, struct move *moves, size_t count,
                             enum move_stage stage, size_t limit)
{
	struct batch batch = {writer, must_alloc(limit, sizeof(struct move *)), .count = 0};

	for (size_t i = 0; i < count && batch.count < limit; i++)
		if (moves[i].stage == stage)
			batch.moves[batch.count++] = &moves[i];
	return batch;
}

static struct site *load_users(const struct batch *batch, struct error *err)
{
	const char **users = must_alloc(batch->count, sizeof(*users));

	for (size_t i = 0; i < batch->count; i++)
		users[i] = batch->moves[i]->user;

	struct site *site =
		database_load(batch->writer->db,
	                      &(struct scope){.users = users, .user_count = batch->count}, err);

	free(users);
	return site;
}

static enum move_stage judge(const struct site *site, const struct store *record, struct move *move)
{
	size_t old_count, new_count;
	const struct site_assoc *old = move_rows_in(site, move->user, move->from, &old_count);

	move_rows_in(site, move->user, move->to, &new_count);
	if (!old_count && new_count)
		return MOVE_NOT_NEEDED;
	if (!old_count) {
		error_set(&move->reason, "%s is not in account %s on %s", move->user, move->from,
		          site->cluster);
		return MOVE_FAILED;
	}
	free(move->user);
	move->user = must_strdup(old->user);

	struct move earlier;
	const bool repeated = move_record_find(record, move->user, move->from, &earlier);
	const bool clashes = repeated && strcmp(earlier.to, move->to) != 0;

	move->was_member = new_count && !repeated;
	if (clashes)
		error_set(&move->reason,
		          "%s is already on the way from %s to %s: move them from %s", move->user,
		          move->from, earlier.to, earlier.to);
	move_clear(&earlier);
	return clashes ? MOVE_FAILED : MOVE_SWITCHING;
}

/* Going back to an account ends the move out of it. */
static void record_move(struct store *record, const struct move *move)
{
	move_record_put(record,
	                &(struct move){.user = move->user, .from = move->to, .to = move->to});
	move_record_put(record, move);
}

bool move_begin(struct writer *writer, struct move *moves, size_t count, bool dry_run,
                struct error *err)
{
	struct batch batch = batch_of(writer, moves, count, MOVE_ASKED, count);
	struct store *record =
		dry_run ? move_record_open(writer, err) : move_record_lock(writer, err);
	struct site *site = record ? load_users(&batch, err) : NULL;
	const bool loaded = site != NULL;

	for (size_t i = 0; loaded && i < batch.count; i++) {
		struct move *move = batch.moves[i];

		move->stage = judge(site, record, move);
		if (move->stage == MOVE_SWITCHING && !dry_run)
			record_move(record, move);
	}
	site_destroy(site);
	free(batch.moves);
	return move_record_unlock(writer, record, loaded, err);
}

/* A new row has the old one's id, values set by hand and standing as the default. */
static void plan_rows(const struct batch *batch, struct move *move, struct limits *limits,
                      struct site_assoc **rows, size_t *row_count)
{
	struct writer *writer = batch->writer;
	size_t count;
	const struct site_assoc *old = move_rows_in(batch->before, move->user, move->from, &count);

	for (size_t i = 0; i < count; i++) {
		if (site_find_assoc(batch->before, move->user, move->to, old[i].partition))
			continue;

		struct site_assoc *row = ARRAY_ADD(*rows, *row_count);

		*row = ownership_hand_set(writer->owned, batch->before, &old[i]);
		row->account = move->to;
		new_assoc_fill(writer->owned, writer->view, limits, batch->before, row, NULL);
	}
}

/* Whether slurmdbd took the rows is learned by reading back. */
static bool add_rows(const struct batch *batch, struct move *const *moves, size_t count,
                     bool *accepted, struct error *err)
{
	struct writer *writer = batch->writer;
	struct limits *limits = limits_create(writer->view, writer->cluster, batch->before);
	struct site_assoc *rows = NULL;
	size_t row_count = 0;

	for (size_t i = 0; i < count; i++)
		plan_rows(batch, moves[i], limits, &rows, &row_count);

	const bool recorded = store_commit(writer->owned, err);

	*accepted =
		recorded && database_copy_assocs(writer->db, rows, row_count, &moves[0]->reason);
	free(rows);
	limits_destroy(limits);
	return recorded;
}

/* If slurmdbd refuses them together, each is tried alone. */
static bool add_all_rows(const struct batch *batch, struct error *err)
{
	bool accepted, alone;

	if (!add_rows(batch, batch->moves, batch->count, &accepted, err))
		return false;
	for (size_t i = 0; !accepted && batch->count > 1 && i < batch->count; i++) {
		batch->moves[i]->reason.text[0] = '\0';
		if (!add_rows(batch, &batch->moves[i], 1, &alone, err))
			return false;
	}
	return true;
}

/* Needed only where no new row brought the default with it. Gives the rows as they are then. */
static struct site *switch_defaults(const struct batch *batch, struct error *err)
{
	struct site *site = load_users(batch, err);
	bool wrote = false;

	for (size_t i = 0; site && i < batch->count; i++) {
		struct move *move = batch->moves[i];

		if (!move->reason.text[0] && move_is_default(site, move->user, move->from))
			wrote |= database_set_default_account(batch->writer->db, move->user,
			                                      move->to, &move->reason);
	}
	if (!wrote)
		return site;
	site_destroy(site);
	return load_users(batch, err);
}

static void report_changes(struct batch *batch, struct move *move, const struct site *after)
{
	size_t count;
	const struct site_assoc *rows = move_rows_in(after, move->user, move->to, &count);

	for (size_t i = 0; i < count; i++) {
		if (!site_find_assoc(batch->before, move->user, move->to, rows[i].partition))
			audit_lines_add_row(&batch->audit, AUDIT_ADDED, after, &rows[i], NULL,
			                    move->actor);
	}
	if (move_is_default(batch->before, move->user, move->from) &&
	    move_is_default(after, move->user, move->to))
		audit_lines_add(&batch->audit, &(struct audit_record){.kind = AUDIT_CHANGED,
		                                                      .user = move->user,
		                                                      .what = "DefaultAccount",
		                                                      .before = move->from,
		                                                      .after = move->to,
		                                                      .actor = move->actor});
}

/* An earlier move into the account that the user now leaves goes on to the new one. */
static void redirect_earlier_moves(struct store *record, const struct site *site,
                                   const struct move *move)
{
	size_t count;
	const struct site_assoc *rows = site_user_assocs(site, move->user, &count);

	for (size_t i = 0; i < count; i++) {
		struct move earlier;

		if (move_record_find(record, move->user, rows[i].account, &earlier) &&
		    strcmp(earlier.to, move->from) == 0) {
			free(earlier.to);
			earlier.to = must_strdup(move->to);
			move_record_put(record, &earlier);
		}
		move_clear(&earlier);
	}
}

static void settle(struct batch *batch, struct store *record, struct move *move,
                   const struct site *after)
{
	report_changes(batch, move, after);
	if (move_is_switched(after, move)) {
		move->stage = MOVE_DRAINING;
		redirect_earlier_moves(record, after, move);
	} else {
		move->stage = MOVE_FAILED;
		error_set(&move->reason, "%s stays in %s: %s", move->user, move->from,
		          move->reason.text[0] ? move->reason.text
		                               : "slurmdbd reported success, but did not do it");
		audit_lines_add(&batch->audit, &(struct audit_record){.kind = AUDIT_REFUSED,
		                                                      .user = move->user,
		                                                      .what = move->reason.text,
		                                                      .actor = move->actor});
	}
	move_record_put(record, move);
}

/* Leaves in the batch those that are still to be switched. The others' outcome shows when they
 * are drained. */
static void follow_record(struct batch *batch, const struct store *record)
{
	size_t kept = 0;

	for (size_t i = 0; i < batch->count; i++) {
		struct move *move = batch->moves[i];

		move->reason.text[0] = '\0';
		if (!move_record_follow(record, move))
			move->stage = MOVE_DRAINING;
		if (move->stage == MOVE_SWITCHING)
			batch->moves[kept++] = move;
	}
	batch->count = kept;
}

static bool switch_locked(struct batch *batch, struct store *record, struct error *err)
{
	follow_record(batch, record);
	if (!batch->count)
		return true;
	batch->before = load_users(batch, err);
	if (!batch->before || !add_all_rows(batch, err))
		return false;

	struct site *after = switch_defaults(batch, err);

	if (!after)
		return false;
	for (size_t i = 0; i < batch->count; i++)
		settle(batch, record, batch->moves[i], after);
	site_destroy(after);
	return audit_lines_write(&batch->audit, batch->writer, err);
}

bool move_switch(struct writer *writer, struct move *moves, size_t count, struct error *err)
{
	struct batch batch = batch_of(writer, moves, count, MOVE_SWITCHING, USERS_PER_BATCH);
	bool done = true;

	if (batch.count) {
		struct store *record = move_record_lock(writer, err);

		done = move_record_unlock(writer, record,
		                          record && switch_locked(&batch, record, err), err);
	}
	site_destroy(batch.before);
	free(batch.moves);
	return done;
}
