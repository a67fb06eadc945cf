#include "common/site/usage.h"

#include <stdlib.h>

static char *key_text(struct usage_key key)
{
	if (key.holder.assoc)
		return must_format("%u", key.holder.assoc->id);
	if (key.is_per_user)
		return must_format("%u user %u", key.holder.qos->id, key.uid);
	return must_format("%u account %s", key.holder.qos->id, key.account ? key.account : "");
}

struct usage usage_find(const struct site *site, struct usage_key key)
{
	char *text = key_text(key);
	const struct map_entry *entry = map_find(&site->usage, text);

	free(text);
	return entry ? *(const struct usage *)entry->pointer : (struct usage){0};
}

struct usage *usage_add(struct site *site, struct usage_key key)
{
	char *text = key_text(key);
	struct map_entry *entry = map_add(&site->usage, text);

	free(text);
	if (!entry->pointer)
		entry->pointer = must_alloc(1, sizeof(struct usage));
	return entry->pointer;
}
