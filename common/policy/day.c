/* Calendar days. Only day_of knows a time zone. */
#include "common/policy/view.h"

day_t day_of(time_t moment)
{
	struct tm local = {0};

	localtime_r(&moment, &local);
	return (day_t)((local.tm_year + 1900) * 10000 + (local.tm_mon + 1) * 100 + local.tm_mday);
}

bool day_exists(day_t day)
{
	static const unsigned lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
	const unsigned year = day / 10000, month = day / 100 % 100, date = day % 100;
	const bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);

	return year && month >= 1 && month <= 12 && date >= 1 &&
	       date <= lengths[month - 1] + (month == 2 && leap);
}

day_t day_after(day_t day)
{
	if (day_exists(day + 1))
		return day + 1;
	return day / 100 % 100 < 12 ? day / 100 * 100 + 101 : day / 10000 * 10000 + 10101;
}

struct day_text day_text(day_t day)
{
	struct day_text result;

	snprintf(result.text, sizeof(result.text), "%04u-%02u-%02u", day / 10000, day / 100 % 100,
	         day % 100);
	return result;
}
