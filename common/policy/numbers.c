/* Values that are numbers: counts, shares, factors, amounts of money, times and dates. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/policy/values.h"

#define DIGITS "0123456789"
#define MILLION UINT64_C(1000000)
/* So that the investments of the largest policy can be summed in 64 bits. */
#define MAX_AMOUNT (MILLION * MILLION)

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, MOST_DIGITS = 9 };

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

uint64_t time_unit(struct span name)
{
	static const struct unit units[] = {
		{"s,sec,secs,second,seconds", 1},    {"m,min,mins,minute,minutes", MINUTE},
		{"h,hr,hrs,hour,hours", HOUR},       {"d,day,days", DAY},
		{"w,week,weeks", UINT64_C(7) * DAY},
	};

	const struct unit *unit =
		unit_find(units, COUNT_OF(units), label_of("%.*s", SPAN_ARGS(name)).text);

	return unit ? unit->value : 0;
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

	struct decimal decimal;
	uint64_t seconds = 0;

	if (!decimal_read(draft, draft_take(draft, ""), expected, &decimal))
		return;

	const bool clock = *decimal.unit == ':';

	take_clock(&decimal);

	const uint64_t unit = *decimal.unit ? time_unit(span_of(decimal.unit)) : 1;

	if (!unit || (clock && *decimal.unit))
		draft_refuse(draft, "expected %s", expected);
	else if (decimal_scale(draft, &decimal, unit, draft->key->most, &seconds))
		add_at_least(draft, seconds);
}

static bool take_part(const char **text, uint64_t *number)
{
	const size_t length = strspn(*text, DIGITS);

	*number = strtoull(*text, NULL, 10);
	*text += length;
	return length && length <= MOST_DIGITS;
}

/* M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. As in sacctmgr. A number by itself is multiplied by bare.
 */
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

void read_day(struct draft *draft)
{
	draft_add(draft, QUANTITY_NUMBER, take_day(draft));
}

void read_from(struct draft *draft)
{
	draft->line.from = take_day(draft);
}

void read_until(struct draft *draft)
{
	draft->line.until = take_day(draft);
}
