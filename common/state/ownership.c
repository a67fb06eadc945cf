/* A key is FIELD[/TRES id], then "qos" and its name, or the account, partition and user.
 * An entry is WRITTEN, ORIGINAL and, until it is settled, INTENDED or UNSURE. Tabs part them; an
 * empty part is a value that is not set. Keys hold names, since an association has no id before it
 * is added.
 */
#include "common/state/ownership.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

enum part { PART_WRITTEN, PART_ORIGINAL, PART_INTENDED, PART_UNSURE };

struct digits {
	char text[24];
};

struct store *ownership_create(const char *state_folder)
{
	return store_create(state_folder, "owned");
}

static const char *or_empty(const char *text)
{
	return text ? text : "";
}

char *ownership_key(struct holder holder, const struct setting *value)
{
	const struct site_assoc *assoc = holder.assoc;
	const char *name = field_name(value->field);
	struct digits tres = {""};

	if (field_is_tres(value->field))
		snprintf(tres.text, sizeof(tres.text), "/%" PRIu32, value->tres_id);

	char *key = assoc ? must_format("%s%s\t%s\t%s\t%s", name, tres.text, assoc->account,
	                                or_empty(assoc->partition), or_empty(assoc->user))
	                  : must_format("%s%s\tqos\t%s", name, tres.text, holder.qos->name);

	text_lower(key);
	return key;
}

static const char *stored_form(const struct setting *value, struct digits *buffer)
{
	if (!value_is_set(value) || field_is_text(value->field))
		return or_empty(value->text);
	snprintf(buffer->text, sizeof(buffer->text), "%" PRIu64, value->number);
	return buffer->text;
}

static struct span part_of(const char *entry, enum part part)
{
	for (unsigned i = 0; entry && i < part; i++) {
		entry = strchr(entry, '\t');
		entry = entry ? entry + 1 : NULL;
	}
	return entry ? (struct span){entry, strcspn(entry, "\t")} : span_of(NULL);
}

/* What follows the '=' that starts the original of a 0. Its start is NULL for any other entry. */
static struct span replaced_by_zero(const char *entry)
{
	const struct span original = part_of(entry, PART_ORIGINAL);

	return original.length && original.start[0] == '='
	               ? (struct span){original.start + 1, original.length - 1}
	               : (struct span){NULL, 0};
}

bool ownership_entry_covers(const char *entry, const struct setting *value)
{
	struct digits buffer;

	if (value->tres_id == TRES_ID_PAGES && value->number == OWNERSHIP_PAGES_PROBE)
		return true;
	if (!entry || !value_is_set(value))
		return false;

	const char *text = stored_form(value, &buffer);

	/* The value that a 0 replaces is the admin's, both before the 0 and after it. */
	if (replaced_by_zero(entry).length && span_equals(replaced_by_zero(entry), text))
		return false;
	return span_equals(part_of(entry, PART_WRITTEN), text) ||
	       span_equals(part_of(entry, PART_INTENDED), text);
}

char *ownership_entry_original(const char *entry)
{
	const struct span original = part_of(entry, PART_ORIGINAL);

	return original.length && !replaced_by_zero(entry).start
	               ? must_format("%.*s", SPAN_ARGS(original))
	               : NULL;
}

struct label ownership_zero_original(uint64_t by_hand)
{
	return by_hand == AMOUNT_UNSET ? label_of("=") : label_of("=%" PRIu64, by_hand);
}

static struct zero_record zero_of(const char *entry, const struct setting *value)
{
	const struct span replaced = replaced_by_zero(entry);
	const bool is_ours = ownership_entry_covers(entry, value);

	if (!replaced.start || value->number != 0 ||
	    !(is_ours || ownership_entry_is_unsure(entry, value)))
		return (struct zero_record){false, AMOUNT_UNSET};
	return (struct zero_record){is_ours, replaced.length ? strtoull(replaced.start, NULL, 10)
	                                                     : AMOUNT_UNSET};
}

struct zero_record ownership_zero(const struct store *owned, struct holder holder,
                                  const struct setting *value)
{
	char *key = value->number == 0 ? ownership_key(holder, value) : NULL;
	const struct zero_record record = zero_of(key ? store_get(owned, key) : NULL, value);

	free(key);
	return record;
}

char *ownership_entry_make(const struct setting *value, const char *original)
{
	struct digits buffer;

	return must_format("%s\t%s", stored_form(value, &buffer), or_empty(original));
}

bool ownership_covers(const struct store *owned, struct holder holder, const struct setting *value)
{
	char *key = ownership_key(holder, value);
	const bool covered = ownership_entry_covers(store_get(owned, key), value);

	free(key);
	return covered;
}

void ownership_intend(struct store *owned, struct holder holder, const struct setting *before,
                      const struct setting *after, const char *original)
{
	char *key = ownership_key(holder, after);
	struct digits old_buffer, new_buffer;
	/* A value that is being adopted stays the admin's if the write never happens. */
	const bool ours = original || ownership_entry_covers(store_get(owned, key), before);
	char *entry = must_format("%s\t%s\t%s", ours ? stored_form(before, &old_buffer) : "",
	                          or_empty(original), stored_form(after, &new_buffer));

	store_set(owned, key, entry);
	free(entry);
	free(key);
}

void ownership_settle(struct store *owned, struct holder holder, const struct setting *found)
{
	char *key = ownership_key(holder, found);
	const char *entry = store_get(owned, key);
	const struct zero_record zero = zero_of(entry, found);
	char *original = zero.closes ? must_strdup(ownership_zero_original(zero.by_hand).text)
	                             : ownership_entry_original(entry);
	char *settled =
		ownership_entry_covers(entry, found) ? ownership_entry_make(found, original) : NULL;

	/* Every account has a parent, so only an entry can tell that it was changed by hand. */
	if (settled || found->field != FIELD_PARENT)
		store_set(owned, key, settled);
	free(settled);
	free(original);
	free(key);
}

void ownership_note_unsure(struct store *owned, struct holder holder, const struct setting *value,
                           const char *original)
{
	char *key = ownership_key(holder, value);
	char *former = ownership_entry_original(store_get(owned, key));
	struct digits buffer;
	char *entry = must_format("\t%s\t\t%s", or_empty(original ? original : former),
	                          stored_form(value, &buffer));

	store_set(owned, key, entry);
	free(entry);
	free(former);
	free(key);
}

bool ownership_entry_is_unsure(const char *entry, const struct setting *value)
{
	struct digits buffer;

	return part_of(entry, PART_UNSURE).length &&
	       span_equals(part_of(entry, PART_UNSURE), stored_form(value, &buffer));
}

bool ownership_is_unsure(const struct store *owned, struct holder holder,
                         const struct setting *value)
{
	char *key = ownership_key(holder, value);
	const bool is_unsure = ownership_entry_is_unsure(store_get(owned, key), value);

	free(key);
	return is_unsure;
}

void ownership_resolve_unsure(struct store *owned, bool are_ours)
{
	const struct map *entries = store_entries(owned);

	for (const struct map_entry *entry = map_next(entries, NULL), *next; entry; entry = next) {
		const char *text = entry->borrowed;

		next = map_next(entries, entry);
		/* The store's other records, such as grants, start with a name. */
		if (text[0] != '\t' || !part_of(text, PART_UNSURE).length)
			continue;

		char *ours = must_format("%.*s\t%.*s", SPAN_ARGS(part_of(text, PART_UNSURE)),
		                         SPAN_ARGS(part_of(text, PART_ORIGINAL)));

		store_set(owned, entry->key, are_ours ? ours : NULL);
		free(ours);
	}
	store_set(owned, OWNERSHIP_UNSURE, NULL);
}

struct site_assoc ownership_hand_set(const struct store *owned, struct site *site,
                                     const struct site_assoc *assoc)
{
	const struct holder holder = {.assoc = assoc};
	struct site_assoc copy = *assoc;

	for (struct setting value = VALUE_START; value_next(holder, &value);) {
		struct setting by_hand = value_unset(value.field, value.tres_id);

		by_hand.number = ownership_zero(owned, holder, &value).by_hand;
		if (value.field == FIELD_EXCEPTION_QOS || ownership_covers(owned, holder, &value))
			value_put_assoc(site, &copy, &by_hand);
	}
	return copy;
}
