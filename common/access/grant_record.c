/* A key is "grant", "removal" or "move", then the account, partition and user. Tabs part the items.
 */
#include "common/access/grant_record.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/text.h"

static const char *const states[] = {
	[GRANT_HOLDS] = "holds", [GRANT_DOUBTED] = "doubted", [GRANT_LAPSED] = "lapsed"};
static const char *const causes[] = {[LAPSE_NONE] = "",
                                     [LAPSE_LINE] = "line",
                                     [LAPSE_LEFT_GROUP] = "group",
                                     [LAPSE_NO_GROUPS] = "groups",
                                     [LAPSE_NO_LOGIN] = "login"};

static char *key_of(const char *kind, const struct site_assoc *assoc)
{
	char *key = must_format("%s\t%s\t%s\t%s", kind, assoc->account,
	                        assoc->partition ? assoc->partition : "", assoc->user);

	text_lower(key);
	return key;
}

char *grant_record_key(const struct site_assoc *assoc)
{
	return key_of("grant", assoc);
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
	const char *key = entry->key, *rest = entry->borrowed;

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

bool grant_record_find(const struct store *owned, const struct site_assoc *assoc,
                       struct grant_record *record)
{
	const struct map_entry *entry = find(owned, grant_record_key(assoc));

	return entry && grant_record_parse(entry, record);
}

struct site_assoc grant_record_assoc(const struct grant_record *record)
{
	return (struct site_assoc){.user = record->user,
	                           .account = record->account,
	                           .partition = record->partition[0] ? record->partition : NULL};
}

void grant_record_put(struct store *owned, const struct grant_record *record)
{
	const struct site_assoc assoc = grant_record_assoc(record);

	put(owned, grant_record_key(&assoc), grant_record_entry(record));
}

void grant_record_drop(struct store *owned, const struct site_assoc *assoc)
{
	put(owned, grant_record_key(assoc), NULL);
}

bool grant_has_lapsed(const struct store *owned, const struct site_assoc *assoc)
{
	struct grant_record record;

	return grant_record_find(owned, assoc, &record) && record.state == GRANT_LAPSED;
}

struct removal_record removal_record_of(const struct site_assoc *assoc, const char *actor)
{
	struct removal_record record = {0};

	text_copy(record.user, RECORD_NAME_SIZE, assoc->user);
	text_copy(record.account, RECORD_NAME_SIZE, assoc->account);
	text_copy(record.partition, RECORD_NAME_SIZE, assoc->partition);
	text_copy(record.actor, RECORD_NAME_SIZE, actor);
	return record;
}

struct site_assoc removal_record_assoc(const struct removal_record *record)
{
	return (struct site_assoc){.user = record->user,
	                           .account = record->account,
	                           .partition = record->partition[0] ? record->partition : NULL};
}

bool removal_is_move(const struct removal_record *record)
{
	return record->to[0] != '\0';
}

char *removal_record_key(const struct removal_record *record)
{
	const struct site_assoc assoc = removal_record_assoc(record);

	return key_of(removal_is_move(record) ? "move" : "removal", &assoc);
}

static bool removal_record_parse(const struct map_entry *entry, struct removal_record *record)
{
	const char *key = entry->key, *rest = entry->borrowed;
	const struct span kind = take(&key);

	if (!span_equals(kind, "removal") && !span_equals(kind, "move"))
		return false;
	take_name(&key, record->account);
	take_name(&key, record->partition);
	take_name(&rest, record->user);
	record->cancels = span_equals(take(&rest), "cancel");
	record->had_lapsed = span_equals(take(&rest), "lapsed");
	take_name(&rest, record->actor);
	take_name(&rest, record->to);
	record->has_added = span_equals(take(&rest), "added");
	return true;
}

bool removal_record_find(const struct store *owned, const struct site_assoc *assoc,
                         struct removal_record *record)
{
	const struct map_entry *entry = find(owned, key_of("removal", assoc));

	if (!entry)
		entry = find(owned, key_of("move", assoc));
	return entry && removal_record_parse(entry, record);
}

bool removal_closes(const struct store *owned, const struct site_assoc *assoc)
{
	return find(owned, key_of("removal", assoc)) != NULL;
}

static int by_user_and_account(const void *left, const void *right)
{
	const struct removal_record *a = left, *b = right;
	int order = strcmp(a->user, b->user);

	order = order ? order : strcmp(a->account, b->account);
	return order ? order : strcmp(a->partition, b->partition);
}

struct removal_records removal_records_list(const struct store *owned, const char *const *users,
                                            size_t count)
{
	struct removal_records records = {0};
	struct removal_record record;

	for (const struct map_entry *entry = NULL;
	     (entry = map_next(store_entries(owned), entry));) {
		if (!removal_record_parse(entry, &record))
			continue;

		bool is_wanted = !users;

		for (size_t i = 0; !is_wanted && i < count; i++)
			is_wanted = strcasecmp(users[i], record.user) == 0;
		if (is_wanted)
			*ARRAY_ADD(records.items, records.count) = record;
	}
	array_sort(records.items, records.count, sizeof(record), by_user_and_account);
	return records;
}

void removal_record_put(struct store *owned, const struct removal_record *record)
{
	const struct site_assoc assoc = removal_record_assoc(record);

	put(owned, key_of(removal_is_move(record) ? "removal" : "move", &assoc), NULL);
	put(owned, removal_record_key(record),
	    must_format("%s\t%s\t%s\t%s\t%s\t%s", record->user, record->cancels ? "cancel" : "wait",
	                record->had_lapsed ? "lapsed" : "named", record->actor, record->to,
	                record->has_added ? "added" : ""));
}

void removal_record_drop(struct store *owned, const struct site_assoc *assoc)
{
	put(owned, key_of("removal", assoc), NULL);
	put(owned, key_of("move", assoc), NULL);
}
