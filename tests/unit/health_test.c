#include "tests/unit/kit.h"

#include "common/base/text.h"
#include "tools/agent/health.h"
#include "tools/agent/link.h"

static char last_info[256];

void link_info(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(last_info, sizeof(last_info), format, args);
	va_end(args);
}

void link_error(const char *format, ...)
{
	(void)format;
}

static void the_end_of_every_problem_is_logged_in_words(void **state)
{
	(void)state;
	for (enum concern concern = 0; concern < CONCERN_COUNT; concern++) {
		last_info[0] = '\0';
		health_set(concern, "broken");
		health_clear(concern);
		assert_non_null(strchr(last_info, ' '));
	}
}

static void only_admins_see_problems_that_may_name_a_user(void **state)
{
	static const enum concern personal[] = {CONCERN_POLICY,  CONCERN_ENROLLING, CONCERN_MOVING,
	                                        CONCERN_WRITING, CONCERN_LIMITS,    CONCERN_REACH,
	                                        CONCERN_CAP_QOS};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(personal); i++) {
		struct names problems = {0};

		health_set(personal[i], "ada's row is refused");
		health_list(&problems, false);
		health_list(&problems, true);
		assert_int_equal(problems.count, 2);
		assert_null(strstr(problems.items[0], "ada"));
		assert_non_null(strstr(problems.items[1], "ada"));
		names_clear(&problems);
		health_clear(personal[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_end_of_every_problem_is_logged_in_words),
		cmocka_unit_test(only_admins_see_problems_that_may_name_a_user),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
