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

uint64_t usage_of_field(struct usage usage, enum field field, uint32_t tres_id)
{
	switch (field_counts(field)) {
	case COUNTS_RUNNING_JOBS:
		return usage.running_jobs;
	case COUNTS_SUBMITTED_JOBS:
		return usage.submitted_jobs;
	case COUNTS_TRES:
		return tres_set_used(usage.tres, tres_id);
	case COUNTS_BOOKED_MINUTES:
		return tres_set_used(usage.booked_minutes, tres_id);
	case COUNTS_SPENT_MINUTES:
		return tres_set_used(usage.spent_minutes, tres_id);
	case COUNTS_SPENT_WALL:
		return usage.wall_minutes;
	default:
		return AMOUNT_UNSET;
	}
}

struct usage *usage_add(struct site *site, struct usage_key key)
{
	char *text = key_text(key);
	struct usage *usage = map_struct(map_add(&site->usage, text), sizeof(*usage));

	free(text);
	return usage;
}
