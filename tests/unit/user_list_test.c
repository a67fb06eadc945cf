#include "tests/unit/kit.h"

#include <stdio.h>
#include <unistd.h>

#include "common/access/user_list.h"

static struct error err;

static void assert_joined(const struct names *names, const char *expected)
{
	char *joined = names_join(names, "|");

	assert_string_equal(joined, expected);
	free(joined);
}

static void a_list_as_people_save_it_reads_as_a_clean_one(void **state)
{
	static const char *const forms[] = {
		"ada\nEve.Ng\n",
		"ada\r\nEve.Ng",
		"ada\rEve.Ng\r",
		"\357\273\277ada\nEve.Ng\n",
		"# new\n\n  ada\t# since May\nEve.Ng\xc2\xa0\nada\n",
		"\"ada\",,\n;;\n\"Eve.Ng\";\n",
	};

	(void)state;
	for (size_t i = 0; i < sizeof(forms) / sizeof(*forms); i++) {
		struct user_list list = {0};

		scratch_write("users", forms[i]);
		assert_true(user_list_read(&list, "users", &err));
		assert_joined(&list.names, "ada|Eve.Ng");
		user_list_clear(&list);
	}
}

static void each_name_has_the_line_where_it_first_stood(void **state)
{
	struct user_list list = {0};

	(void)state;
	user_list_add(&list, "ada,bob");
	scratch_write("users", "# list\r\n\r\ncy\r\nbob\r\ncy\r\ndee,bio\r\n");
	assert_true(user_list_read(&list, "users", &err));
	assert_joined(&list.names, "ada|bob|cy|dee,bio");
	assert_joined(&list.places, "||users:3: |users:6: ");
	user_list_clear(&list);
}

static void what_is_no_list_is_refused_with_the_cause(void **state)
{
	struct user_list list = {0};

	(void)state;
	scratch_write("users", "\xff\xfe"
	                       "a");
	assert_int_equal(truncate("users", 4), 0);
	assert_false(user_list_read(&list, "users", &err));
	assert_contains(err.text, "UTF-16");
	assert_int_equal(truncate("users", USER_LIST_LIMIT + 1), 0);
	assert_false(user_list_read(&list, "users", &err));
	assert_contains(err.text, "limit");
	assert_int_equal(list.names.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(a_list_as_people_save_it_reads_as_a_clean_one),
		SCRATCH_TEST(each_name_has_the_line_where_it_first_stood),
		SCRATCH_TEST(what_is_no_list_is_refused_with_the_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
