/* The lines that give budgets, and their periods. */
#include "common/base/moment.h"
#include "common/base/text.h"
#include "common/budget/period.h"
#include "common/budget/wording.h"
#include "tests/unit/plan_kit.h"
#include "tests/unit/policy_text.h"

static time_t at(const char *text)
{
	time_t moment = 0;

	assert_true(moment_parse(text, 0, &moment));
	return moment;
}

static void budget_lines_print_as_they_parse_and_faults_are_named(void **state)
{
	static const char *const faults[][2] = {
		{"AccountName=a Budget=cpu=5h", "Budget has no period"},
		{"AccountName=a Budget=cpu=5h/day", "unknown period"},
		{"AccountName=a Budget=core=5h/week", "give the budget as cpu="},
		{"AccountName=a Budget=cpu=5%/week", "expected minutes"},
		{"UserName=a Budget=cpu=5h/week", "does not belong here"},
		{"UserName=root UserBudget=cpu=5h/week", "the user root cannot"},
		{"UserName=a Pool=p UserBudget=cpu=5h/week", "cannot be set for a pool"},
		{"UserName=a PeriodStart=2027-02-30", "no such day"},
		{"AccountName=a Budget=cpu=5h/week\nAccountName=a Budget=cpu=5h/month",
	         "disagrees"},
	};
	struct policy *policy = text_to_policy(
		"AccountName=a whenspent=Demote Budget=CPU=1.5h/Month,gres/gpu=2d/2w,mem=unlimited "
		"PeriodStart=2026-07-01\n");
	char *text = policy_to_text(policy);

	(void)state;
	assert_string_equal(text,
	                    "AccountName=a Budget=cpu=90min/month,gres/gpu=48h/2w,mem=unlimited "
	                    "PeriodStart=2026-07-01 WhenSpent=demote\n");
	free(text);
	policy_destroy(policy);
	for (size_t i = 0; i < COUNT_OF(faults); i++) {
		text = text_to_errors(faults[i][0]);
		assert_contains(text, faults[i][1]);
		free(text);
	}
}

static void assert_period(enum period period, day_t start, const char *now, const char *from,
                          const char *until)
{
	const struct interval dates =
		period_of(&(struct budget_rule){.period = period, .period_start = start}, at(now));

	assert_string_equal(from_text(dates.from).text, from);
	assert_string_equal(until_text(dates.until).text, until);
}

static void periods_follow_the_calendar(void **state)
{
	(void)state;
	assert_period(PERIOD_WEEK, 0, "2027-01-02", "2026-12-28", "2027-01-03");
	assert_period(PERIOD_QUARTER, 0, "2027-03-31T23:59:59", "2027-01-01", "2027-03-31");
	assert_period(PERIOD_YEAR, 20300701, "2027-01-02", "2026-07-01", "2027-06-30");
	assert_period(PERIOD_MONTH, 20270131, "2027-03-01", "2027-02-28", "2027-03-30");
	assert_period(PERIOD_2W, day_at(20270301, 8, 30), "2027-03-30", "2027-03-29T08:30",
	              "2027-04-12T08:30");
}

static void each_period_begins_where_the_last_ends(void **state)
{
	uint64_t seed = 28;

	(void)state;
	for (int i = 0; i < 2000; i++) {
		const struct budget_rule rule = {
			.period = 1 + random_below(&seed, PERIOD_YEAR),
			.period_start =
				day_of(1700000000 + (time_t)random_below(&seed, 200000000))};
		const time_t now = 1700000000 + (time_t)random_below(&seed, 200000000);
		const struct interval dates = period_of(&rule, now);

		assert_true(dates.from <= now && now < dates.until);
		assert_int_equal(dates.from, midnight_of(dates.from, 0));
		assert_int_equal(period_of(&rule, dates.until).from, dates.until);
		assert_int_equal(period_of(&rule, dates.from - 1).until, dates.from);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(budget_lines_print_as_they_parse_and_faults_are_named),
		cmocka_unit_test(periods_follow_the_calendar),
		cmocka_unit_test(each_period_begins_where_the_last_ends),
	};

	/* Its clocks change on 2027-03-28. */
	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	tzset();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
