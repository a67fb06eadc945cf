#include "tests/unit/kit.h"

#include "common/base/text.h"
#include "tools/agent/health.h"

static void clear_log(struct plugin_link *log)
{
	while (log->count)
		free(log->frames[--log->count].payload);
	free(log->frames);
}

static void a_problem_is_logged_once_and_its_end_in_words(void **state)
{
	(void)state;
	for (enum problem problem = 0; problem < PROBLEM_COUNT; problem++) {
		struct plugin_link log = {0};
		struct health health = {.log = &log};

		health_set(&health, problem, "broken");
		health_set(&health, problem, "broken");
		health_set(&health, problem, NULL);
		assert_int_equal(log.count, 2);
		assert_string_equal(log.frames[0].payload, "broken");
		assert_non_null(strchr(log.frames[1].payload, ' '));
		clear_log(&log);
	}
}

static void new_words_are_logged_only_where_each_line_is_a_problem(void **state)
{
	struct plugin_link log = {0};
	struct health health = {.log = &log};

	(void)state;
	health_set(&health, PROBLEM_DATABASE, "broken");
	health_set(&health, PROBLEM_DATABASE, "broken in other words");
	assert_int_equal(log.count, 1);
	health_set(&health, PROBLEM_LIMITS, "line 1 does not hold");
	health_set(&health, PROBLEM_LIMITS, "line 2 does not hold");
	assert_int_equal(log.count, 3);
	health_set(&health, PROBLEM_DATABASE, NULL);
	health_set(&health, PROBLEM_LIMITS, NULL);
	clear_log(&log);
}

static void only_admins_see_problems_that_may_name_a_user(void **state)
{
	static const enum problem personal[] = {
		PROBLEM_POLICY, PROBLEM_ENROLLING, PROBLEM_MOVING,    PROBLEM_WRITING,
		PROBLEM_LIMITS, PROBLEM_REACH,     PROBLEM_EXCEPTIONS};
	struct plugin_link log = {0};
	struct health health = {.log = &log};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(personal); i++) {
		struct names problems = {0};

		health_set(&health, personal[i], "ada's row is refused");
		health_list(&health, false, false, &problems);
		health_list(&health, false, true, &problems);
		assert_int_equal(problems.count, 2);
		assert_null(strstr(problems.items[0], "ada"));
		assert_non_null(strstr(problems.items[1], "ada"));
		names_clear(&problems);
		health_set(&health, personal[i], NULL);
	}
	clear_log(&log);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_problem_is_logged_once_and_its_end_in_words),
		cmocka_unit_test(new_words_are_logged_only_where_each_line_is_a_problem),
		cmocka_unit_test(only_admins_see_problems_that_may_name_a_user),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
