#include "common/base/moment.h"

#include "common/base/text.h"
#include "tests/unit/kit.h"

enum { HOUR = 3600, DAY = 24 * HOUR };

/* 2027-03-01 00:00, two hours east of Greenwich. */
static const time_t midnight = 1803859200 - 2 * HOUR;

static void dates_names_and_ages_are_read_in_local_time(void **state)
{
	static const struct {
		const char *text;
		long seconds; /* from midnight */
	} samples[] = {
		{"2027-03-01", 0},          {"2027-02-28T23:00", -HOUR},
		{"2027-03-01 00:00:09", 9}, {"today", 0},
		{"yesterday", -DAY},        {"90m", HOUR / 2},
		{"1w", 2 * HOUR - 7 * DAY},
	};
	time_t moment;

	(void)state;
	for (size_t i = 0; i < COUNT_OF(samples); i++) {
		assert_true(moment_parse(samples[i].text, midnight + 2 * HOUR, &moment));
		assert_int_equal(moment, midnight + samples[i].seconds);
	}
	assert_true(moment_parse("999999999w", midnight, &moment));
	assert_int_equal(moment, 0);
}

static void anything_else_is_refused(void **state)
{
	static const char *const texts[] = {"",
	                                    "7",
	                                    "h",
	                                    "2hours",
	                                    "-1d",
	                                    "2027-02-30",
	                                    "2027-03-01T",
	                                    "2027-03-01T25:00",
	                                    "99999999999999999999d"};
	time_t moment;

	(void)state;
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		assert_false(moment_parse(texts[i], midnight, &moment));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(dates_names_and_ages_are_read_in_local_time),
		cmocka_unit_test(anything_else_is_refused),
	};

	setenv("TZ", "EET-2", 1);
	tzset();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
