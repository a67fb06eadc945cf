/* A key is the association's id, the field and the TRES. A value is FULL, BEFORE, INTENDED and the
 * user. Tabs part them. */
#include "common/split/record.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/plan/value.h"
#include "common/state/marker.h"

#define RECORD_NAME "splits"

static const enum field steered[] = {FIELD_GRP_TRES, FIELD_GRP_JOBS, FIELD_MAX_JOBS};

struct store *split_record_create(const char *state_folder)
{
	return store_create(state_folder, RECORD_NAME);
}

bool split_record_exists(const char *state_folder)
{
	char *path = must_format("%s/" RECORD_NAME, state_folder);
	const bool exists = access(path, F_OK) == 0;

	free(path);
	return exists;
}

bool split_record_was_made(const char *state_folder)
{
	return split_record_exists(state_folder) || marker_has(state_folder, RECORD_NAME);
}

static struct label key_of(const struct split_entry *entry)
{
	struct label key;

	snprintf(key.text, sizeof(key.text), "%" PRIu32 "\t%s\t%" PRIu32, entry->assoc_id,
	         field_name(entry->field), entry->tres_id);
	return key;
}

static bool take_number(const char **text, uint64_t *number)
{
	char *end;

	*number = strtoull(*text, &end, 10);
	if (end == *text || (*end && *end != '\t'))
		return false;
	*text = *end ? end + 1 : end;
	return true;
}

static bool take_field(const char **text, enum field *field)
{
	const struct span name = {*text, strcspn(*text, "\t")};

	for (size_t i = 0; i < COUNT_OF(steered) && name.start[name.length]; i++) {
		if (span_equals(name, field_name(steered[i]))) {
			*field = steered[i];
			*text += name.length + 1;
			return true;
		}
	}
	return false;
}

static bool parse_key(const char *key, struct split_entry *entry)
{
	uint64_t id, tres_id;

	if (!take_number(&key, &id) || !take_field(&key, &entry->field) ||
	    !take_number(&key, &tres_id))
		return false;
	entry->assoc_id = (uint32_t)id;
	entry->tres_id = (uint32_t)tres_id;
	return true;
}

/* Gives the user's name, or NULL. */
static const char *parse_value(const char *value, struct split_entry *entry)
{
	const bool whole = value && take_number(&value, &entry->full) &&
	                   take_number(&value, &entry->before) &&
	                   take_number(&value, &entry->intended);

	return whole && *value ? value : NULL;
}

bool split_record_get(const struct store *record, struct split_entry *entry)
{
	return parse_value(store_get(record, key_of(entry).text), entry) != NULL;
}

void split_record_put(struct store *record, const struct split_entry *entry)
{
	char *value = must_format("%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%s", entry->full,
	                          entry->before, entry->intended, entry->user);

	store_set(record, key_of(entry).text, value);
	free(value);
}

void split_record_drop(struct store *record, const struct split_entry *entry)
{
	store_set(record, key_of(entry).text, NULL);
}

static int by_user_and_row(const void *left, const void *right)
{
	const struct split_entry *a = left, *b = right;
	const int order = strcasecmp(a->user, b->user);

	if (order || a->assoc_id != b->assoc_id)
		return order ? order : a->assoc_id < b->assoc_id ? -1 : 1;
	if (a->field != b->field)
		return a->field < b->field ? -1 : 1;
	return (a->tres_id > b->tres_id) - (a->tres_id < b->tres_id);
}

struct split_entries split_record_list(const struct store *record)
{
	struct split_entries entries = {0};

	for (const struct map_entry *at = NULL; (at = map_next(store_entries(record), at));) {
		struct split_entry entry = {0};

		entry.user = arena_strdup(&entries.names, parse_value(at->pointer, &entry));
		if (entry.user && parse_key(at->key, &entry))
			*ARRAY_ADD(entries.items, entries.count) = entry;
	}
	array_sort(entries.items, entries.count, sizeof(*entries.items), by_user_and_row);
	return entries;
}

struct split_entries split_record_read(const char *state_folder)
{
	struct split_entries entries = {0};
	struct error unread; /* the agent meets it too, and reports it */

	if (!state_folder || !split_record_exists(state_folder))
		return entries;

	struct store *record = split_record_create(state_folder);

	if (store_refresh(record, &unread))
		entries = split_record_list(record);
	store_destroy(record);
	return entries;
}

void split_entries_clear(struct split_entries *entries)
{
	free(entries->items);
	arena_clear(&entries->names);
	*entries = (struct split_entries){0};
}

const struct split_entry *split_entries_of(const struct split_entries *entries, const char *user,
                                           size_t *count)
{
	size_t low = 0, high = entries->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (strcasecmp(entries->items[middle].user, user) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	while (high < entries->count && strcasecmp(entries->items[high].user, user) == 0)
		high++;
	*count = high - low;
	return *count ? &entries->items[low] : NULL;
}

static void overlay_row(const struct split_entry *entry, struct site *site, struct site_assoc *row,
                        enum site_source source)
{
	const struct holder above = {.assoc = site_parent(site, row)};
	struct setting full = {entry->field, entry->tres_id, entry->full, NULL};

	if (source == FROM_CONTROLLER && !value_is_set(&full) && field_is_inherited(full.field) &&
	    above.assoc)
		full = value_read(above, full.field, 0);
	value_put_assoc(site, row, &full);
}

void split_entries_overlay(const struct split_entries *entries, struct site *site,
                           enum site_source source)
{
	for (size_t i = 0; i < entries->count; i++) {
		size_t count;
		const struct split_entry *entry = &entries->items[i];
		const struct site_assoc *rows = site_user_assocs(site, entry->user, &count);

		for (size_t j = 0; j < count; j++)
			if (rows[j].id == entry->assoc_id)
				overlay_row(entry, site, &site->assocs[&rows[j] - site->assocs],
				            source);
	}
}

struct site *split_record_overlay(const char *state_folder, struct split_entries *earlier,
                                  struct site *site, enum site_source source)
{
	struct split_entries later = split_record_read(site ? state_folder : NULL);

	if (site) {
		split_entries_overlay(earlier, site, source);
		split_entries_overlay(&later, site, source);
	}
	split_entries_clear(earlier);
	split_entries_clear(&later);
	return site;
}
