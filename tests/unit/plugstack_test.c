#include "tests/unit/kit.h"

#include <sys/stat.h>

#include "common/client/credential.h"
#include "common/client/spank_settings.h"
#include "tools/client/plugstack.h"

static struct error err;

static void arguments_read_as_people_type_them(void **state)
{
	static const struct {
		const char *argument;
		struct spank_settings expected;
	} cases[] = {
		{"enroll", {.enroll = true}},
		{"Enroll\r", {.enroll = true}},
		{"\r", {0}},
		{"port=65535", {.port = 65535}},
		{"PORT=7021\r", {.port = 7021}},
		{"timeout=2", {.timeout_ms = 2000}},
		{"timeout=0.25", {.timeout_ms = 250}},
		{"timeout=.5", {.timeout_ms = 500}},
		{"timeout=1.23456", {.timeout_ms = 1234}},
		{"timeout=300", {.timeout_ms = 300000}},
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct spank_settings settings = {0};

		assert_true(spank_settings_take(&settings, cases[i].argument, &err));
		assert_int_equal(settings.enroll, cases[i].expected.enroll);
		assert_int_equal(settings.port, cases[i].expected.port);
		assert_int_equal(settings.timeout_ms, cases[i].expected.timeout_ms);
	}
}

static void a_bad_argument_is_named_and_changes_nothing(void **state)
{
	static const char *const arguments[] = {
		"enrol",       "enroll=no",   "port",        "port=",
		"port=0",      "port=65536",  "port=-1",     "port=80x",
		"timeout=",    "timeout=0",   "timeout=.",   "timeout=-1",
		"timeout=1,5", "timeout=301", "timeout=nan", "timeout=99999999999999999999",
		"=",
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(arguments); i++) {
		struct spank_settings settings = {.port = 7, .timeout_ms = 9};

		assert_false(spank_settings_take(&settings, arguments[i], &err));
		assert_contains(err.text, arguments[i]);
		assert_true(!settings.enroll && settings.port == 7 && settings.timeout_ms == 9);
	}
}

static void the_port_is_on_the_first_line_that_loads_the_plugin(void **state)
{
	(void)state;
	assert_int_equal(plugstack_port("missing.conf"), 0);
	assert_int_equal(mkdir("etc", 0700) | mkdir("etc/d", 0700), 0);
	scratch_write("etc/stack", "optional not_spank_steward.so port=1\n\ninclude d/*.conf\n"
	                           "optional spank_steward.so port=2");
	assert_int_equal(plugstack_port("etc/stack"), 2);
	scratch_write("etc/d/a.conf", "#optional spank_steward.so port=3\r\ninclude\tdeeper\r\n");
	scratch_write("etc/d/deeper", "required /lib/spank_steward.so bad port=4\r\n");
	assert_int_equal(plugstack_port("etc/stack"), 4);
	scratch_write("etc/d/deeper", "optional spank_steward.so enroll # port=5\n");
	assert_int_equal(plugstack_port("etc/stack"), 0);
}

static void a_file_that_includes_itself_comes_to_an_end(void **state)
{
	(void)state;
	scratch_write("stack", "include stack\ninclude stack\n");
	assert_int_equal(plugstack_port("stack"), 0);
}

static void the_munge_socket_is_found_in_each_form_of_authinfo(void **state)
{
	(void)state;
	assert_true(
		span_equals(credential_socket_in("ttl=60,socket=/run/m,cred_expire=9"), "/run/m"));
	assert_true(span_equals(credential_socket_in("/run/m"), "/run/m"));
	assert_int_equal(credential_socket_in("ttl=60").length, 0);
	assert_int_equal(credential_socket_in(NULL).length, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(arguments_read_as_people_type_them),
		SCRATCH_TEST(a_bad_argument_is_named_and_changes_nothing),
		SCRATCH_TEST(the_port_is_on_the_first_line_that_loads_the_plugin),
		SCRATCH_TEST(a_file_that_includes_itself_comes_to_an_end),
		SCRATCH_TEST(the_munge_socket_is_found_in_each_form_of_authinfo),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
