#include "tests/unit/kit.h"

#include "common/base/text.h"
#include "common/site/lua_filter.h"

enum { SLURM_UID = 450 };

#define MODIFY(body) "function slurm_job_modify(job, record, parts, who) " body " end "

static const char *or_none(const char *field)
{
	return field ? field : "none";
}

static void fields_count_in_code_only_and_by_what_is_done_to_them(void **state)
{
	static const struct {
		const char *script, *reads, *sets;
	} cases[] = {
		{"", "none", "none"},
		{"if j.account == nil then j.account = j.default_account end", "default_account",
	         "none"},
		{"if j['account'] == 'a' then j[\"qos\"] = 'low' end", "account", "qos"},
		{"j.account = 'a'; if j.partition == 'gpu' then end", "none", "none"},
		{"j.partition\n\t= route(j.default_qos)", "default_qos", "partition"},
		{"-- j.account\n--[==[ ]] j.qos = 1\n]==] x = 1", "none", "none"},
		{"log('j.account \\' j.qos = 1') log([[ j.account ]])", "none", "none"},
		{"log('--' .. j.account)", "account", "none"},
		{"log('a' ..account) j.account_name = j.qos_list", "none", "none"},
		{MODIFY("if record.account then for i in x do job.qos = 1 end end"), "none",
	         "none"},
		{MODIFY("if x then end") "function f(j) j.qos = j.account end", "account", "qos"},
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		const struct lua_filter filter = lua_filter_scan(cases[i].script, SLURM_UID);

		assert_string_equal(or_none(filter.account_field), cases[i].reads);
		assert_string_equal(or_none(filter.routing_field), cases[i].sets);
	}
	assert_true(lua_filter_scan("check(j.default_account)", SLURM_UID).reads_only_default);
	assert_false(
		lua_filter_scan("check(j.account or j.default_account)", 0).reads_only_default);
}

static void updates_are_at_risk_unless_slurm_user_is_singled_out(void **state)
{
	static const struct {
		const char *script;
		uid_t uid;
		bool refuses;
	} cases[] = {
		{MODIFY("return slurm.SUCCESS") "function f() return slurm.ERROR end", 450, false},
		{MODIFY("if x then return end return 0"), 450, false},
		{MODIFY("return slurm.ERROR"), 450, true},
		{"slurm_job_modify = function(a, b, c, d) return check(a) end", 450, true},
		{MODIFY("if who == 0 then return 0 end return -1"), 450, true},
		{MODIFY("if who == 0 then return 0 end return -1"), 0, false},
		{MODIFY("if x then return 0 end return -1"), 0, true},
		{"ADMIN = 450 " MODIFY("if who ~= ADMIN then return 2002 end"), 450, false},
		{MODIFY("if who < 1000 then return 0 end return -1"), 450, false},
		{MODIFY("if who < 1000 then return 0 end return -1"), 64030, true},
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		if (lua_filter_scan(cases[i].script, cases[i].uid).refuses_updates !=
		    cases[i].refuses)
			fail_msg("uid %u: %s", cases[i].uid, cases[i].script);
}

static void a_script_that_is_cut_off_anywhere_is_read_to_its_end(void **state)
{
	const char *whole =
		"--[=[ a ]=] x = 'b\\'' .. [[c]] " MODIFY("return y < 1") "j['qos'] = 1";

	(void)state;
	for (size_t length = 0; length <= strlen(whole); length++) {
		char *part = strndup(whole, length);

		assert_int_equal(lua_filter_scan(part, SLURM_UID).routing_field != NULL,
		                 length >= strlen(whole) - strlen(" 1"));
		free(part);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fields_count_in_code_only_and_by_what_is_done_to_them),
		cmocka_unit_test(updates_are_at_risk_unless_slurm_user_is_singled_out),
		cmocka_unit_test(a_script_that_is_cut_off_anywhere_is_read_to_its_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
