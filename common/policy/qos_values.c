/* Values in sacctmgr's own forms: times, flags and factors. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/policy/values.h"

#define DIGITS "0123456789"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, MOST_DIGITS = 9 };

static bool take_part(const char **text, uint64_t *number)
{
	const size_t length = strspn(*text, DIGITS);

	*number = strtoull(*text, NULL, 10);
	*text += length;
	return length && length <= MOST_DIGITS;
}

/* M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. A number by itself is in the unit bare. */
static bool parse_clock(const char *text, uint64_t bare, uint64_t *seconds)
{
	const bool has_days = strchr(text, '-');
	uint64_t days = 0, parts[3] = {0};
	size_t count = 0;

	if (has_days && (!take_part(&text, &days) || *text++ != '-'))
		return false;
	do {
		if (count == COUNT_OF(parts) || !take_part(&text, &parts[count++]))
			return false;
	} while (*text == ':' && *++text);
	if (has_days || count == 3)
		*seconds = days * DAY + parts[0] * HOUR + parts[1] * MINUTE + parts[2];
	else
		*seconds = count == 2 ? parts[0] * MINUTE + parts[1] : parts[0] * bare;
	return !*text && text[-1] != ':';
}

uint64_t time_unit(struct span name)
{
	static const struct {
		const char *names;
		uint64_t seconds;
	} units[] = {
		{"s,sec,secs,second,seconds", 1},    {"m,min,mins,minute,minutes", MINUTE},
		{"h,hr,hrs,hour,hours", HOUR},       {"d,day,days", DAY},
		{"w,week,weeks", UINT64_C(7) * DAY},
	};

	for (size_t i = 0; i < COUNT_OF(units); i++) {
		const char *rest = units[i].names;

		for (struct span item; text_next_item(&rest, &item);)
			if (item.length == name.length &&
			    strncasecmp(item.start, name.start, name.length) == 0)
				return units[i].seconds;
	}
	return 0;
}

/* "7d", "1.5 hours", "1d12h". */
static bool parse_units(const char *text, uint64_t *seconds)
{
	for (*seconds = 0; *text; text += strspn(text, " ")) {
		uint64_t whole, hundredths = 0;

		if (!take_part(&text, &whole))
			return false;
		if (*text == '.') {
			const size_t decimals = strspn(++text, DIGITS);

			if (decimals > 2 || !take_part(&text, &hundredths))
				return false;
			hundredths *= decimals == 1 ? 10 : 1;
		}
		text += strspn(text, " ");

		const struct span name = {text, strcspn(text, DIGITS " ")};
		const uint64_t unit = time_unit(name);

		if (!unit || *seconds > UINT32_MAX)
			return false;
		*seconds += (whole * 100 + hundredths) * unit / 100;
		text += name.length;
	}
	return true;
}

void read_time(struct draft *draft)
{
	const enum field field = draft->key->field;
	const char *text = draft_take(draft, "");
	uint64_t seconds = 0;

	if (is_unlimited(text))
		draft_add(draft, QUANTITY_UNLIMITED, 0);
	else if (!parse_clock(text, field == FIELD_GRACE_TIME ? 1 : MINUTE, &seconds) &&
	         !parse_units(text, &seconds))
		draft_refuse(draft, "expected a time such as 2-00:00:00, 1:30:00, 7d, 36h or "
		                    "90min, or unlimited");
	else if (seconds > (MINUTES_LARGEST - 1) * (uint64_t)MINUTE)
		draft_refuse(draft, "too long: write unlimited");
	else
		draft_add(draft, QUANTITY_NUMBER,
		          fields[field].type == TYPE_MINUTES ? (seconds + MINUTE - 1) / MINUTE
		                                             : seconds);
}

static void refuse_flag(struct draft *draft, const char *known, const char *item)
{
	const char *rest = known;

	for (struct span name; text_next_item(&rest, &name);) {
		if (spelling_distance(span_of(item), name) <= name.length / 4) {
			draft_refuse(draft, "unknown (did you mean %.*s?)", SPAN_ARGS(name));
			return;
		}
	}
	draft_refuse(draft, "expected some of %s", known);
}

/* Spelled and sorted as a site has them. */
void read_flags(struct draft *draft)
{
	const bool is_mode = draft->key->field == FIELD_PREEMPT_MODE;
	const char *none = is_mode ? "cluster" : "none";
	const char *known =
		is_mode ? "cancel,gang,off,priority,requeue,suspend,within"
			: "DenyOnLimit,EnforceUsageThreshold,NoDecay,NoReserve,OverPartQOS,"
			  "PartitionMaxNodes,PartitionMinNodes,PartitionTimeLimit,Relative,"
			  "RequiresReservation,UsageFactorSafe";
	const unsigned at = draft->at;
	struct names given = {0};
	char list[256] = "";

	for (const char *item; (item = draft_take(draft, ","));) {
		if (strcasecmp(item, none) != 0 && !text_list_has(known, item))
			refuse_flag(draft, known, item);
		names_add(&given, item);
	}
	for (struct span name; text_next_item(&known, &name);) {
		char word[32] = "";

		text_append(word, sizeof(word), "%.*s", SPAN_ARGS(name));
		if (names_has(&given, word))
			text_append(list, sizeof(list), "%s%s", *list ? "," : "", word);
	}
	draft->item = none;
	if (*list && names_has(&given, none))
		draft_refuse(draft, "cannot stand in a list");
	draft->at = at;
	draft_add(draft, QUANTITY_UNSET, 0)->text =
		arena_strdup(&draft->policy->arena, *list ? list : none);
	names_clear(&given);
}

void read_factor(struct draft *draft)
{
	struct decimal decimal;
	char text[32];

	if (!decimal_read(draft, draft_take(draft, ""), "a number such as 0.5", &decimal))
		return;
	if (*decimal.unit || decimal.whole > MAX_COUNT || decimal.fraction_digits > 6) {
		draft_refuse(draft, "expected a number such as 0.5, with at most six decimals");
		return;
	}

	size_t length = (size_t)snprintf(text, sizeof(text), "%" PRIu64 ".%06" PRIu32,
	                                 decimal.whole, decimal.millionths);

	while (text[length - 1] == '0')
		length--;
	length -= text[length - 1] == '.';
	draft_add(draft, QUANTITY_UNSET, 0)->text =
		arena_strndup(&draft->policy->arena, text, length);
}
