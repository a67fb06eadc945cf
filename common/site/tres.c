#include "common/site/tres.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/base/text.h"

size_t tres_set_count(const struct tres_set *set)
{
	return set ? set->count : 0;
}

uint64_t tres_set_get(const struct tres_set *set, uint32_t id)
{
	for (size_t i = 0; i < tres_set_count(set); i++)
		if (set->items[i].id == id)
			return set->items[i].amount;
	return AMOUNT_UNSET;
}

uint64_t tres_set_used(const struct tres_set *set, uint32_t id)
{
	const uint64_t amount = tres_set_get(set, id);

	return amount == AMOUNT_UNSET ? 0 : amount;
}

const struct tres_kind *tres_by_id(const struct tres_table *table, uint32_t id)
{
	for (size_t i = 0; i < table->count; i++)
		if (table->items[i].id == id)
			return &table->items[i];
	return NULL;
}

const struct tres_kind *tres_by_name(const struct tres_table *table, const char *name)
{
	for (size_t i = 0; i < table->count; i++)
		if (strcasecmp(table->items[i].name, name) == 0)
			return &table->items[i];
	return NULL;
}

struct amount_text tres_amount_text(uint32_t id, uint64_t amount)
{
	struct amount_text result = {"unlimited"};
	const char *unit = id == TRES_ID_MEM ? "MGTP" : "";

	if (amount == AMOUNT_UNSET)
		return result;
	for (; unit[0] && unit[1] && amount && amount % 1024 == 0; unit++)
		amount /= 1024;
	snprintf(result.text, sizeof(result.text), "%" PRIu64 "%.1s", amount, unit);
	return result;
}

struct amount_text hours_text(int64_t minutes)
{
	struct amount_text hours;
	int length = snprintf(hours.text, sizeof(hours.text), "%.2f", (double)minutes / 60);

	while (hours.text[length - 1] == '0')
		length--;
	hours.text[length - (hours.text[length - 1] == '.')] = '\0';
	return hours;
}

bool tres_is_gres(const struct tres_kind *kind)
{
	return strncmp(kind->name, "gres/", strlen("gres/")) == 0;
}

bool tres_is_needed_by_every_job(uint32_t id)
{
	return id == TRES_ID_CPU || id == TRES_ID_MEM || id == TRES_ID_NODE ||
	       id == TRES_ID_BILLING;
}

struct amount_text time_text(uint64_t seconds)
{
	const uint64_t days = seconds / 86400;
	struct amount_text result = {""};

	if (days)
		text_append(result.text, sizeof(result.text), "%" PRIu64 "-", days);
	text_append(result.text, sizeof(result.text), "%02u:%02u:%02u",
	            (unsigned)(seconds / 3600 % 24), (unsigned)(seconds / 60 % 60),
	            (unsigned)(seconds % 60));
	return result;
}
