/* "USER<tab>FROM" maps to "STAGE<tab>TO<tab>ACTOR". */
#include "tools/write/move_record.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

void move_clear(struct move *move)
{
	free(move->user);
	free(move->from);
	free(move->to);
	free(move->actor);
	names_clear(&move->notes);
	*move = (struct move){0};
}

struct store *move_record_open(const struct writer *writer, struct error *err)
{
	struct store *record = store_create(writer->config->state_folder, "moves");

	if (store_refresh(record, err))
		return record;
	store_destroy(record);
	return NULL;
}

struct store *move_record_lock(struct writer *writer, struct error *err)
{
	if (!writer_lock(writer, err))
		return NULL;

	struct store *record = move_record_open(writer, err);

	if (!record)
		writer_unlock(writer);
	return record;
}

bool move_record_unlock(struct writer *writer, struct store *record, bool well, struct error *err)
{
	well = well && record && store_commit(record, err);
	store_destroy(record);
	writer_unlock(writer);
	return well;
}

void move_record_put(struct store *record, const struct move *move)
{
	const bool lasts = move->stage == MOVE_SWITCHING || move->stage == MOVE_DRAINING;
	char *key = must_format("%s\t%s", move->user, move->from);
	char *value =
		must_format("%s\t%s\t%s", move->stage == MOVE_DRAINING ? "draining" : "switching",
	                    move->to, move->actor ? move->actor : "");

	store_set(record, key, lasts ? value : NULL);
	free(value);
	free(key);
}

static char *take_field(char **rest)
{
	const char *field = strsep(rest, "\t");

	return must_strdup(field ? field : "");
}

static struct move parse(const char *key, const char *value)
{
	char *line = must_format("%s\t%s", key, value), *rest = line;
	struct move move = {0};

	move.user = take_field(&rest);
	move.from = take_field(&rest);

	char *stage = take_field(&rest);

	move.stage = strcmp(stage, "draining") == 0 ? MOVE_DRAINING : MOVE_SWITCHING;
	move.to = take_field(&rest);
	move.actor = take_field(&rest);
	free(stage);
	free(line);
	return move;
}

bool move_record_find(const struct store *record, const char *user, const char *from,
                      struct move *found)
{
	char *key = must_format("%s\t%s", user, from);
	const char *value = store_get(record, key);

	*found = value ? parse(key, value) : (struct move){0};
	free(key);
	return value != NULL;
}

struct move *move_record_list(const struct store *record, size_t *count)
{
	const struct map *entries = store_entries(record);
	struct move *moves = must_alloc(entries->count, sizeof(*moves));

	*count = 0;
	for (const struct map_entry *entry = NULL; (entry = map_next(entries, entry));)
		moves[(*count)++] = parse(entry->key, entry->pointer);
	return moves;
}

bool move_record_follow(const struct store *record, struct move *move)
{
	struct move recorded;
	const bool stands = move_record_find(record, move->user, move->from, &recorded) &&
	                    strcmp(recorded.to, move->to) == 0;

	if (stands)
		move->stage = recorded.stage;
	move_clear(&recorded);
	return stands;
}

const struct site_assoc *move_rows_in(const struct site *site, const char *user,
                                      const char *account, size_t *count)
{
	size_t left;
	const struct site_assoc *first = site_user_assocs(site, user, &left);

	for (; left && strcasecmp(first->account, account) != 0; left--)
		first++;
	*count = 0;
	while (*count < left && strcasecmp(first[*count].account, account) == 0)
		++*count;
	return first;
}

bool move_is_default(const struct site *site, const char *user, const char *account)
{
	size_t count;
	const struct site_assoc *rows = move_rows_in(site, user, account, &count);

	while (count && !rows[count - 1].is_default)
		count--;
	return count > 0;
}

bool move_has_counterparts(const struct site *site, const struct move *move)
{
	size_t count;
	const struct site_assoc *old = move_rows_in(site, move->user, move->from, &count);

	for (size_t i = 0; i < count; i++)
		if (!site_find_assoc(site, move->user, move->to, old[i].partition))
			return false;
	return true;
}

bool move_is_switched(const struct site *site, const struct move *move)
{
	return move_has_counterparts(site, move) && !move_is_default(site, move->user, move->from);
}
