#include "common/base/moment.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

static bool parse_age(const char *text, time_t now, time_t *moment)
{
	enum { MOST_DIGITS = 9 };
	static const char units[] = "smhdw";
	static const int64_t seconds[] = {1, 60, 3600, 86400, 604800};
	const size_t digits = strspn(text, "0123456789");
	const char *unit = text[digits] ? strchr(units, text[digits]) : NULL;

	if (!digits || digits > MOST_DIGITS || !unit || text[digits + 1])
		return false;

	const int64_t age = strtoll(text, NULL, 10) * seconds[unit - units];

	*moment = age < now ? now - (time_t)age : 0;
	return true;
}

static bool parse_day_name(const char *text, time_t now, time_t *moment)
{
	const bool is_yesterday = strcmp(text, "yesterday") == 0;
	struct tm local;

	if ((!is_yesterday && strcmp(text, "today") != 0) || !localtime_r(&now, &local))
		return false;
	*moment = mktime(&(struct tm){.tm_year = local.tm_year,
	                              .tm_mon = local.tm_mon,
	                              .tm_mday = local.tm_mday - is_yesterday,
	                              .tm_isdst = -1});
	return true;
}

static bool parse_date(const char *text, time_t *moment)
{
	static const char *const formats[] = {"%F", "%FT%R", "%FT%T", "%F %R", "%F %T"};

	for (size_t i = 0; i < COUNT_OF(formats); i++) {
		struct tm local = {.tm_isdst = -1};
		const char *end = strptime(text, formats[i], &local);
		const int day = local.tm_mday;

		if (!end || *end)
			continue;
		/* mktime would carry February 30 into March. */
		*moment = mktime(&local);
		return *moment >= 0 && local.tm_mday == day;
	}
	return false;
}

bool moment_parse(const char *text, time_t now, time_t *moment)
{
	return parse_age(text, now, moment) || parse_day_name(text, now, moment) ||
	       parse_date(text, moment);
}
