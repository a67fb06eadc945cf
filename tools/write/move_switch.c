/* A move's first half: the checks, the record, the new rows and the default account. */
#include "tools/write/move_record.h"

#include <stdlib.h>
#include <string.h>

#include "common/state/ownership.h"
#include "tools/write/additions.h"
#include "tools/write/audit_lines.h"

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
		if (moves[i].stage == stage &&
		    (!batch.count || strcmp(moves[i].actor, batch.moves[0]->actor) == 0))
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

static enum move_stage check(const struct site *site, const struct store *record, struct move *move)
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

		move->stage = check(site, record, move);
		if (move->stage == MOVE_SWITCHING && !dry_run)
			record_move(record, move);
	}
	site_destroy(site);
	free(batch.moves);
	return move_record_unlock(writer, record, loaded, err);
}

/* A new row has the old one's values set by hand, and its standing as the default. */
static bool add_rows(const struct batch *batch, const struct commit_options *options,
                     struct error *err)
{
	struct additions additions = {0};

	for (size_t i = 0; i < batch->count; i++) {
		struct move *move = batch->moves[i];
		size_t count;
		const struct site_assoc *old =
			move_rows_in(batch->before, move->user, move->from, &count);

		for (size_t j = 0; j < count; j++) {
			struct site_assoc row =
				ownership_hand_set(batch->writer->owned, batch->before, &old[j]);

			row.id = 0;
			row.account = move->to;
			additions_add(&additions, &row, NULL, &move->reason);
		}
	}
	return additions_commit(batch->writer, &additions, options, &(struct commit_result){0},
	                        err);
}

/* Needed only where no new row brought the default with it. */
static bool switch_default(const struct batch *batch, struct move *move, const struct site *site,
                           struct error *err)
{
	size_t count;
	const struct holder row = {.assoc = move_rows_in(site, move->user, move->to, &count)};

	if (move->reason.text[0] || !count || !move_is_default(site, move->user, move->from))
		return true;

	const struct change change = {CHANGE_SET, row, value_read(row, FIELD_IS_DEFAULT, 0),
	                              .after = {FIELD_IS_DEFAULT, .number = 1}};

	return commit(batch->writer, &(struct step){&change, 1, .why = &move->reason}, 1,
	              &(struct commit_options){site, .fresh = site}, &(struct commit_result){0},
	              err);
}

/* Gives the rows as they are then. */
static struct site *switch_rows(const struct batch *batch, struct error *err)
{
	const struct commit_options options = {batch->before, batch->before, batch->moves[0]->actor,
	                                       .confirms_no_rows = true};
	struct site *site = add_rows(batch, &options, err) ? load_users(batch, err) : NULL;
	bool done = site != NULL;

	for (size_t i = 0; done && i < batch->count; i++)
		done = switch_default(batch, batch->moves[i], site, err);
	site_destroy(site);
	return done ? load_users(batch, err) : NULL;
}

static void log_new_default(struct batch *batch, const struct move *move, const struct site *after)
{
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
	log_new_default(batch, move, after);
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
	struct site *after = batch->before ? switch_rows(batch, err) : NULL;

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
