#include "tools/write/move.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/state/ownership.h"
#include "tools/write/access.h"
#include "tools/write/additions.h"
#include "tools/write/audit_lines.h"

void move_clear(struct move *move)
{
	names_clear(&move->notes);
}

static bool find_move(const struct writer *writer, const struct site_assoc *assoc,
                      struct removal_record *record)
{
	return removal_record_find(writer->owned, assoc, record) && removal_is_move(record);
}

bool move_has_counterpart(const struct writer *writer, const struct site *site,
                          const struct removal_record *record)
{
	const struct site_assoc *counterpart = site_find_assoc(
		site, record->user, record->to, removal_record_assoc(record).partition);

	return counterpart && !removal_closes(writer->owned, counterpart);
}

/* Whether the move is to be recorded. If not, it says why. */
static bool check(const struct writer *writer, const struct site *stored, struct move *move)
{
	size_t count;
	const struct site_assoc *old = site_user_assocs_in(stored, move->user, move->from, &count);
	struct removal_record earlier;

	move->was_member = site_has_user(stored, move->user, move->to);
	move->was_not_needed = !old && move->was_member;
	if (!old && !move->was_member)
		error_set(&move->reason, "%s is not in account %s on %s", move->user, move->from,
		          stored->cluster);
	for (size_t i = 0; i < count; i++) {
		if (!find_move(writer, &old[i], &earlier))
			continue;
		if (strcmp(earlier.to, move->to) != 0)
			return error_set(
				&move->reason,
				"%s is already on the way from %s to %s: move them from %s",
				move->user, move->from, earlier.to, earlier.to);
		move->was_member = false;
	}
	return old != NULL;
}

static void record_move(struct writer *writer, const struct site *stored, const struct move *move,
                        bool has_added)
{
	size_t count;
	const struct site_assoc *old = site_user_assocs_in(stored, move->user, move->from, &count);

	for (size_t i = 0; i < count; i++) {
		struct removal_record record = removal_record_of(&old[i], move->actor);

		text_copy(record.to, sizeof(record.to), move->to);
		record.has_added = has_added;
		removal_record_put(writer->owned, &record);
	}
}

/* Moving a user into an account ends their move or removal out of it. */
static void take_back_removals(struct writer *writer, const struct site *stored,
                               const struct move *move)
{
	size_t count;
	const struct site_assoc *assocs = site_user_assocs_in(stored, move->user, move->to, &count);

	for (size_t i = 0; i < count; i++)
		removal_record_drop(writer->owned, &assocs[i]);
}

bool move_begin(struct writer *writer, const struct site *stored, struct move *moves, size_t count,
                bool dry_run, struct error *err)
{
	if (dry_run ? !store_refresh(writer->owned, err)
	            : !move_take_over_old(writer, err) || !writer_lock(writer, err))
		return false;
	for (struct move *move = moves; move < moves + count; move++) {
		if (check(writer, stored, move) && !dry_run) {
			take_back_removals(writer, stored, move);
			record_move(writer, stored, move, false);
		}
	}

	const bool done = dry_run || writer_save_records(writer, err);

	writer_unlock(writer);
	return done;
}

/* "USER<tab>FROM" maps to "STAGE<tab>TO<tab>ACTOR". */
static bool take_over(struct writer *writer, struct store *old, const struct map_entry *entry,
                      struct error *err)
{
	char *line = must_format("%s\t%s", entry->key, (const char *)entry->borrowed), *rest = line;
	char *key = must_strdup(entry->key);
	struct move move = {.user = strsep(&rest, "\t")};

	move.from = strsep(&rest, "\t");

	const bool has_added = span_equals(span_of(strsep(&rest, "\t")), "draining");
	struct site *stored = writer_load_users(writer, &move.user, 1, err);
	const bool done = stored != NULL;

	move.to = strsep(&rest, "\t");
	move.actor = rest;
	if (done && move.to)
		record_move(writer, stored, &move, has_added);
	store_set(old, key, NULL);
	site_destroy(stored);
	free(key);
	free(line);
	return done;
}

bool move_take_over_old(struct writer *writer, struct error *err)
{
	struct store *old = store_create(writer->config->state_folder, "moves");
	bool done = store_refresh(old, err);

	if (done && store_entries(old)->count && (done = writer_lock(writer, err))) {
		done = store_refresh(old, err);
		while (done && store_entries(old)->count)
			done = take_over(writer, old, map_next(store_entries(old), NULL), err);
		/* In this order, so that a kill in between loses no move. */
		done = done && writer_save_records(writer, err) && store_commit(old, err);
		writer_unlock(writer);
	}
	store_destroy(old);
	return done;
}

/* A counterpart has the values that were set by hand on the old association, and is the default if
 * that is. refusals has an item for each user. */
static bool add_missing(struct writer *writer, struct site *stored, const char *const *users,
                        size_t user_count, struct error *refusals, struct error *err)
{
	struct additions additions = {0};
	struct commit_options options = {stored, stored, .confirms_no_assocs = true};
	struct removal_record record;

	for (size_t user = 0; user < user_count; user++) {
		size_t count;
		const struct site_assoc *old = site_user_assocs(stored, users[user], &count);

		for (size_t i = 0; i < count; i++) {
			if (!find_move(writer, &old[i], &record) || record.has_added)
				continue;

			struct site_assoc counterpart =
				ownership_hand_set(writer->owned, stored, &old[i]);

			counterpart.id = 0;
			counterpart.account = site_intern(stored, record.to);
			options.actor = site_intern(stored, record.actor);
			additions_add(&additions, &counterpart, NULL, &refusals[user]);
		}
	}
	return !additions.count ||
	       additions_commit(writer, &additions, &options, &(struct commit_result){0}, err);
}

/* An earlier move into the account that the user now leaves goes on to the new one. */
static void redirect_earlier_moves(struct writer *writer, const struct site *stored,
                                   const struct removal_record *later)
{
	size_t count;
	const struct site_assoc *assocs = site_user_assocs(stored, later->user, &count);
	struct removal_record earlier;

	for (size_t i = 0; i < count; i++) {
		if (find_move(writer, &assocs[i], &earlier) &&
		    strcmp(earlier.to, later->account) == 0) {
			text_copy(earlier.to, sizeof(earlier.to), later->to);
			removal_record_put(writer->owned, &earlier);
		}
	}
}

/* refusal is slurmdbd's, or empty. It becomes the reason why the user stays. */
static void give_up(struct writer *writer, const struct removal_record *record,
                    struct error *refusal, struct audit_lines *audit)
{
	const struct site_assoc assoc = removal_record_assoc(record);
	struct error reason;

	if (!refusal->text[0])
		error_set(refusal, "their association with %s has been removed", record->to);
	error_set(&reason, "%s stays in %s: %s", record->user, record->account, refusal->text);
	audit_lines_add(audit, &(struct audit_record){.kind = AUDIT_REFUSED,
	                                              .user = record->user,
	                                              .what = reason.text,
	                                              .actor = record->actor});
	removal_record_drop(writer->owned, &assoc);
}

/* before and after are slurmdbd's associations around the addition. */
static bool settle(struct writer *writer, const struct site *before, const struct site *after,
                   const char *user, struct error *refusal, struct error *err)
{
	size_t count;
	const struct site_assoc *assocs = site_user_assocs(after, user, &count);
	const char *old_default = site_default_account(before, user);
	struct audit_lines audit = {0};
	struct removal_record record;
	bool done = true;

	for (const struct site_assoc *old = assocs; done && count && old < assocs + count; old++) {
		if (!find_move(writer, old, &record))
			continue;
		if (!move_has_counterpart(writer, after, &record)) {
			give_up(writer, &record, refusal, &audit);
			continue;
		}
		record.has_added = true;
		removal_record_put(writer->owned, &record);
		redirect_earlier_moves(writer, after, &record);
		if (!span_equals(span_of(old_default), old->account))
			continue;
		/* A counterpart that was there already has not brought the default with it. */
		done = access_set_default(writer, after, user, record.to, NULL, err);
		if (done)
			audit_lines_add(&audit, &(struct audit_record){.kind = AUDIT_CHANGED,
			                                               .user = record.user,
			                                               .what = "DefaultAccount",
			                                               .before = record.account,
			                                               .after = record.to,
			                                               .actor = record.actor});
		old_default = NULL;
	}
	return audit_lines_write(&audit, writer, err) && done;
}

bool move_add_counterparts(struct writer *writer, const char *const *users, size_t count,
                           struct move *moves, struct error *err)
{
	struct error *refusals = must_alloc(count, sizeof(*refusals));
	struct site *before = writer_load_users(writer, users, count, err), *after = NULL;

	if (before && add_missing(writer, before, users, count, refusals, err))
		after = writer_load_users(writer, users, count, err);

	bool done = after != NULL;

	for (size_t i = 0; done && i < count; i++) {
		done = settle(writer, before, after, users[i], &refusals[i], err);
		if (moves && refusals[i].text[0])
			error_set(&moves[i].reason, "%s stays in %s: %s", users[i], moves[i].from,
			          refusals[i].text);
	}
	site_destroy(after);
	site_destroy(before);
	free(refusals);
	return done && writer_save_records(writer, err);
}
