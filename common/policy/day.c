/* Calendar days. Only day_of knows a time zone. */
#include "common/policy/view.h"

static day_t day_from(const struct tm *date)
{
	return (day_t)((date->tm_year + 1900) * 10000 + (date->tm_mon + 1) * 100 + date->tm_mday);
}

day_t day_of(time_t moment)
{
	struct tm local = {0};

	localtime_r(&moment, &local);
	return day_from(&local);
}

/* timegm carries a day or month that is out of range into the next. */
static day_t day_plus(day_t day, int days)
{
	struct tm date = {.tm_year = (int)(day / 10000) - 1900,
	                  .tm_mon = (int)(day / 100 % 100) - 1,
	                  .tm_mday = (int)(day % 100) + days};

	timegm(&date);
	return day_from(&date);
}

bool day_exists(day_t day)
{
	return day >= 10000 && day_plus(day, 0) == day;
}

day_t day_after(day_t day)
{
	return day_plus(day, 1);
}

struct day_text day_text(day_t day)
{
	struct day_text result;

	snprintf(result.text, sizeof(result.text), "%04u-%02u-%02u", day / 10000, day / 100 % 100,
	         day % 100);
	return result;
}
