#include "tests/unit/kit.h"

#include "tools/write/enroll.h"

enum { CROWD = 300 };

static struct enrollment crowd[CROWD], *list[CROWD];

static void make_crowd(size_t accounts)
{
	for (size_t i = 0; i < CROWD; i++) {
		struct enrollment *one = list[i] = &crowd[i];

		*one = (struct enrollment){
			.identity = {(uid_t)i, .name = must_format("user%03zu", i)}};
		ARRAY_ADD(one->grants.items, one->grants.count)->account =
			must_format("lab%03zu", i % accounts);
	}
}

static int clear_crowd(void **state)
{
	(void)state;
	for (size_t i = 0; i < CROWD; i++) {
		identity_clear(&crowd[i].identity);
		grants_clear(&crowd[i].grants);
	}
	return 0;
}

static void a_batch_ends_at_40_users(void **state)
{
	(void)state;
	make_crowd(2);
	crowd[0].outcome = ENROLL_DONE;
	assert_int_equal(enroll_choose_batch(list, CROWD, BATCH_FIRST_JOBS), 40);
	assert_string_equal(list[0]->identity.name, "user002");
	assert_string_equal(list[39]->grants.items[0].account, "lab000");
}

static void a_batch_ends_at_10_accounts(void **state)
{
	(void)state;
	make_crowd(100);
	assert_int_equal(enroll_choose_batch(list, CROWD, BATCH_FIRST_JOBS), 30);
}

static void names_that_differ_in_case_only_go_in_turn(void **state)
{
	(void)state;
	make_crowd(1);
	memcpy(crowd[CROWD - 1].identity.name, "User003", sizeof("User003"));
	assert_int_equal(enroll_choose_batch(list, CROWD, BATCH_FIRST_JOBS), 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_batch_ends_at_40_users, clear_crowd),
		cmocka_unit_test_teardown(a_batch_ends_at_10_accounts, clear_crowd),
		cmocka_unit_test_teardown(names_that_differ_in_case_only_go_in_turn, clear_crowd),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
