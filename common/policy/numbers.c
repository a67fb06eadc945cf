/* Values that are numbers: counts, shares, amounts of money, durations and dates. */
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "common/policy/values.h"

#define DIGITS "0123456789"
#define MILLION UINT64_C(1000000)
/* So that the investments of the largest policy can be summed in 64 bits. */
#define MAX_AMOUNT (MILLION * MILLION)

struct unit {
	const char *names;
	uint64_t value;
};

static const struct unit *unit_find(const struct unit *units, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (*name ? text_list_has(units[i].names, name) : !*units[i].names)
			return &units[i];
	return NULL;
}

static const char *take_digits(const char *text, uint64_t *number)
{
	for (; *text >= '0' && *text <= '9'; text++)
		if (__builtin_mul_overflow(*number, 10, number) ||
		    __builtin_add_overflow(*number, *text - '0', number))
			*number = UINT64_MAX;
	return text;
}

bool decimal_read(struct draft *draft, const char *text, const char *expected,
                  struct decimal *decimal)
{
	const size_t first_digits = strspn(text, DIGITS);
	const bool may_group = first_digits <= 3 && text[0] != '0';

	*decimal = (struct decimal){.unit = ""};
	if (!first_digits)
		return draft_refuse(draft, "%sexpected %s",
		                    *text == '-' ? "cannot be negative: " : "", expected);
	text = take_digits(text, &decimal->whole);
	while (may_group && *text == ',' && strspn(text + 1, DIGITS) == 3)
		text = take_digits(text + 1, &decimal->whole);
	if (*text == '.') {
		decimal->fraction_digits = strspn(++text, DIGITS);
		for (size_t i = 0; i < 6; i++)
			decimal->millionths = decimal->millionths * 10 +
			                      (i < decimal->fraction_digits ? text[i] - '0' : 0);
		text += decimal->fraction_digits;
	}
	if (*text && strchr(",.'_ ", *text) && strspn(text + 1, DIGITS))
		return draft_refuse(draft,
		                    "the separator \"%c\" is unclear: write digits only, with a "
		                    "point before any decimals",
		                    *text);
	decimal->unit = text + strspn(text, " ");
	return true;
}

static bool refuse_size(struct draft *draft, uint64_t most)
{
	return draft_refuse(draft, "too large: the most is %" PRIu64, most);
}

bool decimal_whole(struct draft *draft, const struct decimal *decimal, uint64_t most)
{
	/* Much of the world writes thirty thousand as 30.000. */
	if (decimal->fraction_digits == 3)
		return draft_refuse(draft,
		                    "the point may mark thousands or decimals: write a whole "
		                    "number, in digits only");
	if (decimal->millionths || decimal->fraction_digits > 3)
		return draft_refuse(draft, "must be a whole number");
	return decimal->whole <= most || refuse_size(draft, most);
}

bool decimal_scale(struct draft *draft, const struct decimal *decimal, uint64_t factor,
                   uint64_t most, uint64_t *number)
{
	if (decimal->whole > most / factor)
		return refuse_size(draft, most);
	*number = decimal->whole * factor + (decimal->millionths * factor + MILLION - 1) / MILLION;
	return *number <= most || refuse_size(draft, most);
}

bool is_unlimited(const char *text)
{
	return text_list_has("unlimited,infinite", text);
}

static void add_at_least(struct draft *draft, uint64_t number)
{
	if (number < draft->key->least)
		draft_refuse(draft, "too small: the least is %" PRIu64, draft->key->least);
	else
		draft_add(draft, QUANTITY_NUMBER, number);
}

static void add_whole(struct draft *draft, const char *text, const char *expected, uint64_t most)
{
	struct decimal decimal;

	if (!decimal_read(draft, text, expected, &decimal))
		return;
	if (*decimal.unit)
		draft_refuse(draft, "expected %s", expected);
	else if (decimal_whole(draft, &decimal, most))
		add_at_least(draft, decimal.whole);
}

void read_number(struct draft *draft)
{
	const char *text = draft_take(draft, "");

	if (text_list_has(draft->key->words, text))
		draft_add(draft, QUANTITY_NUMBER, 0);
	else
		add_whole(draft, text, "a number", draft->key->most);
}

void read_plain_count(struct draft *draft)
{
	add_whole(draft, draft_take(draft, ""), "a number", MAX_COUNT);
}

void read_fairshare(struct draft *draft)
{
	const char *text = draft_take(draft, "");

	if (strcasecmp(text, "parent") == 0)
		draft_add(draft, QUANTITY_PARENT, 0);
	else
		add_whole(draft, text, "a number or parent", MAX_COUNT);
}

void read_job_count(struct draft *draft)
{
	static const char expected[] = "a number N, N/cpu, N/core, N/node or unlimited";
	static const struct unit units[] = {
		{"cpu,cpus", QUANTITY_PER_CPU},
		{"core,cores", QUANTITY_PER_CORE},
		{"node,nodes", QUANTITY_PER_NODE},
	};
	const char *text = draft_take(draft, "");
	const struct unit *per = NULL;
	struct decimal decimal;

	if (is_unlimited(text)) {
		draft_add(draft, QUANTITY_UNLIMITED, 0);
		return;
	}
	if (!decimal_read(draft, text, expected, &decimal))
		return;
	if (*decimal.unit == '/')
		per = unit_find(units, COUNT_OF(units), decimal.unit + strspn(decimal.unit, "/ "));
	if (*decimal.unit && !per)
		draft_refuse(draft, "expected %s", expected);
	else if (decimal_whole(draft, &decimal, MAX_COUNT))
		draft_add(draft, per ? (enum quantity_kind)per->value : QUANTITY_NUMBER,
		          decimal.whole);
}

void read_amount(struct draft *draft)
{
	/* Amounts are summed, so one currency among others would be misread. */
	static const char expected[] = "an amount such as 30000, 30,000 or 30K, with no currency";
	static const struct unit units[] = {{"", 1}, {"k", 1000}, {"m", MILLION}};
	struct decimal decimal;
	uint64_t amount = 0;

	if (!decimal_read(draft, draft_take(draft, ""), expected, &decimal))
		return;

	const struct unit *unit = unit_find(units, COUNT_OF(units), decimal.unit);

	if (!unit)
		draft_refuse(draft, "expected %s", expected);
	else if (((unit->value > 1 && decimal.fraction_digits < 3) ||
	          decimal_whole(draft, &decimal, MAX_AMOUNT)) &&
	         decimal_scale(draft, &decimal, unit->value, MAX_AMOUNT, &amount))
		add_at_least(draft, amount);
}

/* Adds the ":SS" or ":MM:SS" that follows the first number of a time. */
static void take_clock(struct decimal *decimal)
{
	for (int parts = 0; parts < 2 && !decimal->fraction_digits && decimal->whole < MAX_COUNT;
	     parts++) {
		uint64_t part = 0;

		if (*decimal->unit != ':' || strspn(decimal->unit + 1, DIGITS) != 2 ||
		    decimal->unit[1] > '5')
			return;
		decimal->unit = take_digits(decimal->unit + 1, &part);
		decimal->whole = decimal->whole * 60 + part;
	}
}

void read_duration(struct draft *draft)
{
	static const char expected[] = "seconds, or a time such as 45s, 2min or 1:30";
	static const struct unit units[] = {
		{"", 1},
		{"s,sec,secs,second,seconds", 1},
		{"m,min,mins,minute,minutes", 60},
		{"h,hour,hours", 3600},
		{"d,day,days", 86400},
	};
	struct decimal decimal;
	uint64_t seconds = 0;

	if (!decimal_read(draft, draft_take(draft, ""), expected, &decimal))
		return;

	const bool clock = *decimal.unit == ':';

	take_clock(&decimal);

	const struct unit *unit = unit_find(units, COUNT_OF(units), decimal.unit);

	if (!unit || (clock && *decimal.unit))
		draft_refuse(draft, "expected %s", expected);
	else if (decimal_scale(draft, &decimal, unit->value, draft->key->most, &seconds))
		add_at_least(draft, seconds);
}

/* In the shape, 0 stands for any digit. */
static bool has_shape(const char *text, const char *shape)
{
	for (; *shape; shape++, text++)
		if (*shape == '0' ? !*text || !strchr(DIGITS, *text) : *text != *shape)
			return false;
	return !*text;
}

static day_t take_day(struct draft *draft)
{
	const char *text = draft_take(draft, "");
	const bool has_time =
		has_shape(text, "0000-00-00T00:00") || has_shape(text, "0000-00-00 00:00");
	uint64_t day = 0, hour = 0, minute = 0;

	if (!has_time && !has_shape(text, "0000-00-00"))
		return draft_refuse(draft,
		                    "expected a date as YYYY-MM-DD or YYYY-MM-DDTHH:MM, such as "
		                    "2027-01-31 or 2027-01-31T17:00");
	text = take_digits(take_digits(take_digits(text, &day) + 1, &day) + 1, &day);
	if (!day_exists(day))
		return draft_refuse(draft, "there is no such day (the order is year, month, day)");
	if (!has_time)
		return day;
	take_digits(take_digits(text + 1, &hour) + 1, &minute);
	if (hour > 23 || minute > 59)
		return draft_refuse(draft, "there is no such time (the latest is 23:59)");
	return day_at(day, (unsigned)hour, (unsigned)minute);
}

void read_from(struct draft *draft)
{
	draft->line.from = take_day(draft);
}

void read_until(struct draft *draft)
{
	draft->line.until = take_day(draft);
}
