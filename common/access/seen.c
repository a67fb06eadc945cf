#include "common/access/seen.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

struct store *seen_create(const char *state_folder)
{
	return store_create(state_folder, "seen");
}

/* "USER|ACCOUNT|PARTITION" for an association, and "USER|ACCOUNT" with a NULL partition. */
static char *key_of(const char *user, const char *account, const char *partition)
{
	char *key = partition ? must_format("%s|%s|%s", user, account, partition)
	                      : must_format("%s|%s", user, account);

	text_lower(key);
	return key;
}

static void note(struct store *seen, char *key)
{
	store_set(seen, key, "");
	free(key);
}

void seen_note(struct store *seen, const struct site_assoc *assocs, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct site_assoc *assoc = &assocs[i];

		note(seen, key_of(assoc->user ? assoc->user : "", assoc->account, NULL));
		if (assoc->user)
			note(seen, key_of(assoc->user, assoc->account,
			                  assoc->partition ? assoc->partition : ""));
	}
}

#define PAUSE_KEY "paused"

void seen_pause(struct store *seen, bool pauses)
{
	store_set(seen, PAUSE_KEY, pauses ? "" : NULL);
}

bool seen_record(struct store *seen, const struct site_assoc *assocs, size_t count,
                 struct error *err)
{
	if (!store_get(seen, PAUSE_KEY))
		seen_note(seen, assocs, count);
	return store_commit(seen, err);
}

static bool has(const struct store *seen, char *key)
{
	const bool found = store_get(seen, key) != NULL;

	free(key);
	return found;
}

bool seen_has_account(const struct store *seen, const char *user, const char *account)
{
	return has(seen, key_of(user ? user : "", account, NULL));
}

bool seen_has_assoc(const struct store *seen, const char *user, const char *account,
                    const char *partition)
{
	return has(seen, key_of(user, account, partition ? partition : ""));
}

void seen_note_lapse(struct store *seen, const char *user, const char *account, bool had_lapsed)
{
	char *key = key_of(user, account, "|lapsed");

	store_set(seen, key, had_lapsed ? "" : NULL);
	free(key);
}

bool seen_had_lapsed(const struct store *seen, const char *user, const char *account)
{
	return has(seen, key_of(user, account, "|lapsed"));
}

void seen_copy_lapses(struct store *to, const struct store *from, const struct site_assoc *assocs,
                      size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (assocs[i].user && seen_had_lapsed(from, assocs[i].user, assocs[i].account))
			seen_note_lapse(to, assocs[i].user, assocs[i].account, true);
}

struct names seen_accounts_of(const struct store *seen, const char *user)
{
	const struct map *entries = store_entries(seen);
	struct names accounts = {0};
	char *prefix = key_of(user, "", NULL);
	const size_t length = strlen(prefix);

	for (const struct map_entry *entry = NULL; (entry = map_next(entries, entry));)
		if (strncmp(entry->key, prefix, length) == 0 && !strchr(entry->key + length, '|'))
			names_add(&accounts, entry->key + length);
	free(prefix);
	names_sort(&accounts);
	return accounts;
}
