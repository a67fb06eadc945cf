#include "common/budget/period.h"

#include <sys/param.h>

enum { DEFAULT_START = 20240101 /* a Monday */, MINUTES_PER_DAY = 24 * 60 };

/* A day that the month lacks becomes its last, so a period from 31 January ends on 28 February. */
static time_t moment_after(day_t day, int months, int days)
{
	const uint64_t date = day_start(day) / MINUTES_PER_DAY;
	struct tm local = {.tm_year = (int)(date / 10000) - 1900,
	                   .tm_mon = (int)(date / 100 % 100) - 1 + months,
	                   .tm_min = (int)(day_start(day) % MINUTES_PER_DAY),
	                   .tm_isdst = -1};
	struct tm last = {.tm_year = local.tm_year, .tm_mon = local.tm_mon + 1};

	timegm(&last);
	local.tm_mday = MIN((int)(date % 100), last.tm_mday) + days;
	return mktime(&local);
}

struct interval period_of(const struct budget_rule *rule, time_t now)
{
	static const struct {
		int months, days;
	} lengths[] = {
		[PERIOD_WEEK] = {0, 7},    [PERIOD_2W] = {0, 14},   [PERIOD_MONTH] = {1, 0},
		[PERIOD_QUARTER] = {3, 0}, [PERIOD_YEAR] = {12, 0},
	};
	enum { DAY_S = 86400, MEAN_MONTH_S = 2629746 };

	if (rule->period == PERIOD_NONE) {
		const day_t until = rule->origin.until;
		const bool is_whole_day = day_end(until) != day_start(until);

		return (struct interval){moment_after(rule->origin.from, 0, 0),
		                         until ? moment_after(until, 0, is_whole_day) : 0};
	}

	const day_t start = rule->period_start ? rule->period_start : DEFAULT_START;
	const int months = lengths[rule->period].months, days = lengths[rule->period].days;
	int count = (int)((now - moment_after(start, 0, 0)) /
	                  MAX(months * MEAN_MONTH_S + days * DAY_S, 1));

	for (;;) {
		const struct interval period = {
			moment_after(start, count * months, count * days),
			moment_after(start, (count + 1) * months, (count + 1) * days)};

		if (period.from <= now && now < period.until)
			return period;
		count += now < period.from ? -1 : 1;
	}
}

time_t midnight_of(time_t moment, int days)
{
	return moment_after(day_of(moment), 0, days);
}
