/* A key is "grant" or "removal", then the account, partition and user. Tabs part the items. */
#include "common/access/grant_record.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

static const char *const states[] = {
	[GRANT_HOLDS] = "holds", [GRANT_DOUBTED] = "doubted", [GRANT_LAPSED] = "lapsed"};
static const char *const causes[] = {[LAPSE_NONE] = "",
                                     [LAPSE_LINE] = "line",
                                     [LAPSE_LEFT_GROUP] = "group",
                                     [LAPSE_NO_GROUPS] = "groups",
                                     [LAPSE_NO_LOGIN] = "login"};

static char *key_of(const char *kind, const struct site_assoc *row)
{
	char *key = must_format("%s\t%s\t%s\t%s", kind, row->account,
	                        row->partition ? row->partition : "", row->user);

	text_lower(key);
	return key;
}

char *grant_record_key(const struct site_assoc *row)
{
	return key_of("grant", row);
}

char *removal_record_key(const struct site_assoc *row)
{
	return key_of("removal", row);
}

static struct span take(const char **rest)
{
	const struct span item = {*rest, strcspn(*rest, "\t")};

	*rest += item.length + ((*rest)[item.length] != '\0');
	return item;
}

static void take_name(const char **rest, char name[RECORD_NAME_SIZE])
{
	const struct span item = take(rest);
	const size_t length = item.length < RECORD_NAME_SIZE ? item.length : RECORD_NAME_SIZE - 1;

	memcpy(name, item.start, length);
	name[length] = '\0';
}

static uint64_t take_number(const char **rest)
{
	char digits[RECORD_NAME_SIZE];
	uint64_t number = 0;

	take_name(rest, digits);
	return text_to_number(digits, &number) ? number : 0;
}

/* 0 for a word that is not listed. */
static size_t take_word(const char **rest, const char *const *words, size_t count)
{
	const struct span item = take(rest);

	while (--count && !span_equals(item, words[count]))
		;
	return count;
}

char *grant_record_entry(const struct grant_record *record)
{
	return must_format("%s\t%s\t%s\t%u\t%s\t%s\t%s\t%lld\t%u", record->user, record->group,
	                   record->primary_group, record->gid,
	                   record->wants_default ? "default" : "", states[record->state],
	                   causes[record->cause], (long long)record->since, record->answers);
}

bool grant_record_parse(const struct map_entry *entry, struct grant_record *record)
{
	const char *key = entry->key, *rest = entry->pointer;

	if (!span_equals(take(&key), "grant"))
		return false;
	take_name(&key, record->account);
	take_name(&key, record->partition);
	take_name(&rest, record->user);
	take_name(&rest, record->group);
	take_name(&rest, record->primary_group);
	record->gid = (gid_t)take_number(&rest);
	record->wants_default = take(&rest).length > 0;
	record->state = (enum grant_state)take_word(&rest, states, COUNT_OF(states));
	record->cause = (enum lapse_cause)take_word(&rest, causes, COUNT_OF(causes));
	record->since = (time_t)take_number(&rest);
	record->answers = (unsigned)take_number(&rest);
	return true;
}

/* Frees the key. */
static const struct map_entry *find(const struct store *owned, char *key)
{
	const struct map_entry *entry = map_find(store_entries(owned), key);

	free(key);
	return entry;
}

/* Frees both. */
static void put(struct store *owned, char *key, char *entry)
{
	store_set(owned, key, entry);
	free(entry);
	free(key);
}

bool grant_record_find(const struct store *owned, const struct site_assoc *row,
                       struct grant_record *record)
{
	const struct map_entry *entry = find(owned, grant_record_key(row));

	return entry && grant_record_parse(entry, record);
}

struct site_assoc grant_record_row(const struct grant_record *record)
{
	return (struct site_assoc){.user = record->user,
	                           .account = record->account,
	                           .partition = record->partition[0] ? record->partition : NULL};
}

void grant_record_put(struct store *owned, const struct grant_record *record)
{
	const struct site_assoc row = grant_record_row(record);

	put(owned, grant_record_key(&row), grant_record_entry(record));
}

bool removal_record_parse(const struct map_entry *entry, struct removal_record *record)
{
	const char *key = entry->key, *rest = entry->pointer;

	if (!span_equals(take(&key), "removal"))
		return false;
	take_name(&key, record->account);
	take_name(&key, record->partition);
	take_name(&rest, record->user);
	record->cancels = span_equals(take(&rest), "cancel");
	record->had_lapsed = span_equals(take(&rest), "lapsed");
	take_name(&rest, record->actor);
	return true;
}

bool removal_record_find(const struct store *owned, const struct site_assoc *row,
                         struct removal_record *record)
{
	const struct map_entry *entry = find(owned, removal_record_key(row));

	return entry && removal_record_parse(entry, record);
}

void removal_record_put(struct store *owned, const struct site_assoc *row, const char *actor,
                        bool cancels, bool had_lapsed)
{
	put(owned, removal_record_key(row),
	    must_format("%s\t%s\t%s\t%s", row->user, cancels ? "cancel" : "wait",
	                had_lapsed ? "lapsed" : "named", actor));
}

void grant_records_forget(struct store *owned, const struct site_assoc *row)
{
	put(owned, grant_record_key(row), NULL);
	put(owned, removal_record_key(row), NULL);
}
