#include "tests/unit/kit.h"

#include "tools/nss/identity.h"
#include "tools/write/batches.h"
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

static void a_batch_ends_at_20_users(void **state)
{
	(void)state;
	make_crowd(2);
	crowd[0].outcome = ENROLL_DONE;
	assert_int_equal(enroll_choose_batch(list, CROWD, BATCH_FIRST_JOBS), 20);
	assert_string_equal(list[0]->identity.name, "user002");
	assert_string_equal(list[19]->grants.items[0].account, "lab000");
}

static void a_batch_ends_at_20_accounts(void **state)
{
	(void)state;
	make_crowd(100);
	assert_int_equal(enroll_choose_batch(list, CROWD, BATCH_LISTED_USERS), 60);
}

static void names_that_differ_in_case_only_go_in_turn(void **state)
{
	(void)state;
	make_crowd(1);
	memcpy(crowd[CROWD - 1].identity.name, "User003", sizeof("User003"));
	assert_int_equal(enroll_choose_batch(list, CROWD, BATCH_FIRST_JOBS), 4);
}

static void a_group_is_looked_up_once_for_a_list(void **state)
{
	struct map group_names = {0};
	struct identity first, second;
	struct error err;

	(void)state;
	assert_true(identity_of_listed_name("root", &group_names, &first, &err));
	assert_string_equal(first.primary_group, "root");
	memcpy(map_find(&group_names, "0")->pointer, "kept", sizeof("kept"));
	assert_true(identity_of_listed_name("root", &group_names, &second, &err));
	assert_string_equal(second.primary_group, "kept");
	identity_clear(&first);
	identity_clear(&second);
	map_clear(&group_names, free);
}

/* The first batch of a plan that adds the accounts a0, a1 and so on, in groups of
 * siblings. Their parents are old0, then prefix1, prefix2... The step at moved is a move instead.
 */
static size_t first_batch_of_accounts(const char *prefix, size_t siblings, size_t moved)
{
	static struct site_assoc accounts[CROWD];
	static struct change changes[CROWD];
	static char names[CROWD][16], parents[CROWD][16];
	struct step steps[CROWD];

	for (size_t i = 0; i < CROWD; i++) {
		snprintf(names[i], sizeof(names[i]), "a%zu", i);
		snprintf(parents[i], sizeof(parents[i]), "%s%zu", i < siblings ? "old" : prefix,
		         i / siblings);
		accounts[i].account = names[i];
		changes[i] = (struct change){i == moved ? CHANGE_SET : CHANGE_ADD,
		                             {.assoc = &accounts[i]},
		                             .after = {FIELD_PARENT, .text = parents[i]}};
		steps[i] = (struct step){&changes[i], .count = 1};
	}
	return batch_length(steps, CROWD, 0);
}

static void a_batch_of_new_accounts_is_one_short_call(void **state)
{
	(void)state;
	assert_int_equal(first_batch_of_accounts("old", 10, CROWD), CROWD);
	assert_int_equal(first_batch_of_accounts("old", 2, CROWD), 100); /* 50 parents */
	assert_int_equal(first_batch_of_accounts("a", 10, CROWD), 10);   /* the next level */
	assert_int_equal(first_batch_of_accounts("old", 10, 7), 7);
	assert_int_equal(first_batch_of_accounts("old", 10, 0), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_batch_ends_at_20_users, clear_crowd),
		cmocka_unit_test_teardown(a_batch_ends_at_20_accounts, clear_crowd),
		cmocka_unit_test_teardown(names_that_differ_in_case_only_go_in_turn, clear_crowd),
		cmocka_unit_test(a_group_is_looked_up_once_for_a_list),
		cmocka_unit_test(a_batch_of_new_accounts_is_one_short_call),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
