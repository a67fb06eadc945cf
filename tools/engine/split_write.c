#include "tools/engine/split_write.h"

#include <stdlib.h>

#include "common/plan/ownership.h"
#include "common/split/shares.h"
#include "tools/slurm/own_writes.h"

struct row_write {
	const struct site_assoc *row;
	struct setting settings[2 * SPLIT_MAX_TRES + 2];
	size_t count;
};

struct batch {
	struct writer *writer;
	struct store *record;
	struct split_tally *tally;
	struct site *stored;
	struct row_write *writes;
	size_t write_count;
};

static bool needs_database(const struct steer *steer)
{
	return steer->kind != STEER_SETTLE && steer->kind != STEER_FORGET;
}

static bool load_rows(struct batch *batch, const struct steers *steers, struct error *err)
{
	const char **users = must_alloc(steers->count, sizeof(*users));
	struct scope scope = {.users = users, .with_shares = true};

	for (size_t i = 0; i < steers->count; i++) {
		const struct steer *steer = &steers->items[i];

		if (needs_database(steer) &&
		    (!scope.user_count || users[scope.user_count - 1] != steer->value.user))
			users[scope.user_count++] = steer->value.user;
	}
	if (scope.user_count)
		batch->stored = database_load(batch->writer->db, &scope, err);
	free(users);
	return !scope.user_count || batch->stored;
}

static const struct site_assoc *stored_row(const struct batch *batch,
                                           const struct split_entry *value)
{
	size_t count = 0;
	const struct site_assoc *rows =
		batch->stored ? site_user_assocs(batch->stored, value->user, &count) : NULL;

	for (size_t i = 0; i < count; i++)
		if (rows[i].id == value->assoc_id)
			return &rows[i];
	return NULL;
}

/* An entry whose value was changed by hand, or whose row is gone, is dropped. */
static bool may_steer(struct batch *batch, const struct steer *steer, const struct site_assoc *row)
{
	struct split_entry entry = steer->value;
	const struct holder holder = {.assoc = row};
	const struct setting stored =
		row ? value_read(holder, entry.field, entry.tres_id) : (struct setting){0};

	if (!split_record_get(batch->record, &entry))
		return row && steer->kind == STEER_TO &&
		       (entry.field != FIELD_GRP_TRES ||
		        (stored.number == steer->value.before &&
		         ownership_covers(batch->writer->owned, holder, &stored)));
	if (row && (stored.number == entry.before || stored.number == entry.intended))
		return true;
	split_record_drop(batch->record, &entry);
	batch->tally->values_lost++;
	return false;
}

static void intend(struct batch *batch, const struct steer *steer, struct row_write *write)
{
	struct split_entry entry = steer->value;
	struct setting value =
		value_read((struct holder){.assoc = write->row}, entry.field, entry.tres_id);

	if (!split_record_get(batch->record, &entry))
		entry.full = value.number;
	if (steer->kind != STEER_AGAIN) {
		entry.before = value.number;
		entry.intended = steer->kind == STEER_BACK ? entry.full : steer->value.intended;
	}
	split_record_put(batch->record, &entry);
	if (value.number != entry.intended &&
	    write->count < sizeof(write->settings) / sizeof(value)) {
		value.number = entry.intended;
		write->settings[write->count++] = value;
	}
}

static void note(struct store *record, const struct steer *steer)
{
	struct split_entry entry = steer->value;

	if (!split_record_get(record, &entry) || entry.intended != steer->value.intended)
		return;
	entry.before = entry.intended;
	if (steer->kind == STEER_FORGET && entry.full == steer->value.full)
		split_record_drop(record, &entry);
	else
		split_record_put(record, &entry);
}

static void record_row(struct batch *batch, const struct steer *steers, size_t count)
{
	struct row_write write = {.row = stored_row(batch, &steers->value)};
	bool holds = true;

	for (size_t i = 0; i < count; i++) {
		if (needs_database(&steers[i]))
			holds &= may_steer(batch, &steers[i], write.row);
		else
			note(batch->record, &steers[i]);
	}
	for (size_t i = 0; holds && write.row && i < count; i++)
		if (needs_database(&steers[i]))
			intend(batch, &steers[i], &write);
	if (write.count)
		*ARRAY_ADD(batch->writes, batch->write_count) = write;
}

static int by_settings(const void *left, const void *right)
{
	const struct row_write *a = left, *b = right;
	int order = (a->count > b->count) - (a->count < b->count);

	for (size_t i = 0; !order && i < a->count; i++) {
		const struct setting *x = &a->settings[i], *y = &b->settings[i];

		order = (x->field > y->field) - (x->field < y->field);
		order = order ? order : (x->tres_id > y->tres_id) - (x->tres_id < y->tres_id);
		order = order ? order : value_compare(x, y);
	}
	return order;
}

/* Rows that get the same values share a call. */
static bool write_rows(struct batch *batch, struct error *err)
{
	const struct site_assoc **rows =
		must_alloc(batch->write_count, sizeof(const struct site_assoc *));
	bool written = true;

	array_sort(batch->writes, batch->write_count, sizeof(*batch->writes), by_settings);
	for (size_t at = 0, count; written && at < batch->write_count; at += count) {
		const struct row_write *first = &batch->writes[at];

		for (count = 0;
		     at + count < batch->write_count && !by_settings(first, first + count);
		     count++) {
			rows[count] = first[count].row;
			own_writes_expect(rows[count]->id);
		}
		written = database_modify_assocs(batch->writer->db, rows, count, first->settings,
		                                 first->count, err);
		batch->tally->rows_written += written ? count : 0;
	}
	free(rows);
	return written;
}

static bool write_locked(struct batch *batch, const struct steers *steers, struct error *err)
{
	if (!store_refresh(batch->record, err) || !load_rows(batch, steers, err))
		return false;
	for (size_t first = 0, end; first < steers->count; first = end) {
		for (end = first + 1; end < steers->count; end++)
			if (steers->items[end].value.assoc_id !=
			    steers->items[first].value.assoc_id)
				break;
		record_row(batch, &steers->items[first], end - first);
	}
	return store_commit(batch->record, err) && write_rows(batch, err);
}

bool split_write(struct writer *writer, struct store *record, const struct steers *steers,
                 struct split_tally *tally, struct error *err)
{
	struct batch batch = {.writer = writer, .record = record, .tally = tally};

	if (!writer_lock(writer, err))
		return false;

	const bool written = write_locked(&batch, steers, err);

	writer_unlock(writer);
	site_destroy(batch.stored);
	free(batch.writes);
	return written;
}

/* Copies the settings that the record does not take to rest, and gives their number. */
static size_t change_full_values(struct store *record, const struct site_assoc *row,
                                 const struct setting *settings, size_t count, struct setting *rest)
{
	size_t left = 0;

	for (size_t i = 0; i < count; i++) {
		struct split_entry entry = {row->user, row->id, settings[i].field,
		                            .tres_id = settings[i].tres_id};

		if (row->user && split_record_get(record, &entry)) {
			entry.full = settings[i].number;
			split_record_put(record, &entry);
		} else {
			rest[left++] = settings[i];
		}
	}
	return left;
}

bool split_modify_assocs(struct writer *writer, const struct site_assoc *const *assocs,
                         size_t count, const struct setting *settings, size_t setting_count,
                         struct error *err)
{
	if (!split_record_exists(writer->config->state_folder))
		return database_modify_assocs(writer->db, assocs, count, settings, setting_count,
		                              err);

	struct store *record = split_record_create(writer->config->state_folder);
	const struct site_assoc **whole = must_alloc(count, sizeof(const struct site_assoc *));
	struct setting *rest = must_alloc(setting_count, sizeof(*rest));
	size_t whole_count = 0;
	bool done = store_refresh(record, err);

	for (size_t i = 0; done && i < count; i++) {
		const size_t left =
			change_full_values(record, assocs[i], settings, setting_count, rest);

		if (left == setting_count)
			whole[whole_count++] = assocs[i];
		else if (left)
			done = database_modify_assocs(writer->db, &assocs[i], 1, rest, left, err);
	}
	done = done && store_commit(record, err) &&
	       (!whole_count || database_modify_assocs(writer->db, whole, whole_count, settings,
	                                               setting_count, err));
	free(rest);
	free(whole);
	store_destroy(record);
	return done;
}
