/* Calendar days, as the number YYYYMMDD with a time in the upper half. Only day_of and minute_of
 * know a time zone. */
#include "common/policy/model.h"

#include "common/base/text.h"

enum { MINUTES_PER_HOUR = 60, MINUTES_PER_DAY = 24 * MINUTES_PER_HOUR };

static uint32_t date_part(day_t day)
{
	return (uint32_t)day;
}

/* The minutes since midnight, plus 1; 0 for a whole day. */
static uint32_t time_part(day_t day)
{
	return (uint32_t)(day >> 32);
}

static day_t day_from(const struct tm *date)
{
	return (day_t)(date->tm_year + 1900) * 10000 + (day_t)(date->tm_mon + 1) * 100 +
	       (day_t)date->tm_mday;
}

day_t day_of(time_t moment)
{
	struct tm local = {0};

	localtime_r(&moment, &local);
	return day_from(&local);
}

day_t day_at(day_t day, unsigned hour, unsigned minute)
{
	return (day_t)(hour * MINUTES_PER_HOUR + minute + 1) << 32 | date_part(day);
}

day_t minute_of(time_t moment)
{
	struct tm local = {0};

	localtime_r(&moment, &local);
	return day_at(day_from(&local), (unsigned)local.tm_hour, (unsigned)local.tm_min);
}

uint64_t day_start(day_t day)
{
	const uint64_t midnight = (uint64_t)date_part(day) * MINUTES_PER_DAY;

	return time_part(day) ? midnight + time_part(day) - 1 : midnight;
}

uint64_t day_end(day_t day)
{
	return !day ? UINT64_MAX : day_start(time_part(day) ? day : day_after(day));
}

/* timegm carries a day or month that is out of range into the next. */
static day_t day_plus(uint32_t day, int days)
{
	struct tm date = {.tm_year = (int)(day / 10000) - 1900,
	                  .tm_mon = (int)(day / 100 % 100) - 1,
	                  .tm_mday = (int)(day % 100) + days};

	timegm(&date);
	return day_from(&date);
}

bool day_exists(day_t day)
{
	return date_part(day) >= 10000 && day_plus(date_part(day), 0) == date_part(day);
}

day_t day_after(day_t day)
{
	return day_plus(date_part(day), 1);
}

static day_t sooner(day_t next, day_t day, day_t now)
{
	return day && day_start(day) > day_start(now) && (!next || day_start(day) < day_start(next))
	               ? day
	               : next;
}

day_t policy_next_change(const struct policy *policy, day_t now)
{
	day_t next = 0;

	for (size_t i = 0; policy && i < policy->line_count; i++) {
		const day_t until = policy->lines[i]->until;

		next = sooner(next, policy->lines[i]->from, now);
		next = sooner(next, !until || time_part(until) ? until : day_after(until), now);
	}
	return next;
}

struct day_text day_text(day_t day)
{
	const uint32_t date = date_part(day), minutes = time_part(day) - 1;
	struct day_text result;

	snprintf(result.text, sizeof(result.text), "%04u-%02u-%02u", date / 10000, date / 100 % 100,
	         date % 100);
	if (time_part(day))
		text_append(result.text, sizeof(result.text), "T%02u:%02u",
		            minutes / MINUTES_PER_HOUR, minutes % MINUTES_PER_HOUR);
	return result;
}
