/* Keeps one copy of each string and TRES set in a site, so that equal values have one address and
 * associations can be copied and compared member by member. */
#include "common/site/site.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/text.h"

const char *site_intern(struct site *site, const char *text)
{
	return text && *text ? map_add(&site->interned, text)->key : NULL;
}

const char *site_intern_lower(struct site *site, const char *text)
{
	char *lower = must_strdup(text);

	if (lower)
		text_lower(lower);

	const char *interned = site_intern(site, lower);

	free(lower);
	return interned;
}

static int by_tres_id(const void *left, const void *right)
{
	const struct tres_amount *a = left, *b = right;

	return COMPARE(a->id, b->id);
}

const struct tres_set *site_intern_tres(struct site *site, const struct tres_amount *amounts,
                                        size_t count)
{
	if (!count)
		return NULL;

	enum { LONGEST_ITEM = 32 };
	struct tres_set *set = must_alloc(1, sizeof(*set) + count * sizeof(*amounts));
	char *key = must_alloc(count + 1, LONGEST_ITEM), *end = key;

	for (size_t i = 0; i < count; i++)
		if (amounts[i].amount != AMOUNT_UNSET)
			set->items[set->count++] = amounts[i];
	array_sort(set->items, set->count, sizeof(*amounts), by_tres_id);
	for (size_t i = 0; i < set->count; i++)
		end += snprintf(end, LONGEST_ITEM, "%" PRIx32 "=%" PRIx64 ",", set->items[i].id,
		                set->items[i].amount);

	/* An interned string could have the same text. It uses only the key, and a set only the
	 * pointer. */
	struct map_entry *entry = set->count ? map_add(&site->interned, key) : NULL;

	if (entry && !entry->pointer)
		entry->pointer = set;
	else
		free(set);
	free(key);
	return entry ? entry->pointer : NULL;
}

const struct tres_set *site_intern_set(struct site *site, const struct tres_set *set)
{
	return set ? site_intern_tres(site, set->items, set->count) : NULL;
}

static void intern_values(struct site *site, void *assoc, bool is_qos)
{
	for (enum field field = 0; field < FIELD_COUNT; field++) {
		const size_t offset = is_qos ? fields[field].in_qos : fields[field].in_assoc;
		void *member = (char *)assoc + offset;
		const struct tres_set **set = member;
		const char **text = member;

		if (offset && field_is_tres(field))
			*set = site_intern_set(site, *set);
		else if (offset && field_is_text(field))
			*text = site_intern(site, *text);
	}
}

struct site_assoc site_intern_assoc(struct site *site, const struct site_assoc *assoc)
{
	struct site_assoc copy = *assoc;

	copy.account = site_intern(site, assoc->account);
	copy.user = site_intern(site, assoc->user);
	copy.partition = site_intern(site, assoc->partition);
	copy.comment = site_intern(site, assoc->comment);
	copy.access.closed_for = site_intern(site, assoc->access.closed_for);
	copy.in_use = site_intern_set(site, assoc->in_use);
	intern_values(site, &copy, false);
	return copy;
}

struct site_qos site_intern_qos(struct site *site, const struct site_qos *qos)
{
	struct site_qos copy = *qos;

	copy.name = site_intern(site, qos->name);
	intern_values(site, &copy, true);
	copy.original = site_intern(site, qos->original);
	return copy;
}
