#include "tests/unit/kit.h"

#include "common/base/text.h"
#include "tools/write/enroll_pace.h"

enum { COUNT = 300 };

static struct enrollment all[COUNT], *list[COUNT];
static struct enroll_pace pace;

/* Users take the accounts in turn, which is the worst order. */
static void fill(size_t account_count)
{
	pace = (struct enroll_pace){0};
	for (size_t i = 0; i < COUNT; i++) {
		list[i] = &all[i];
		all[i] = (struct enrollment){.identity = {(uid_t)i, must_format("u%03zu", i)}};
		ARRAY_ADD(all[i].grants.items, all[i].grants.count)->account =
			must_format("a%03zu", i % account_count);
	}
}

static int clear(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT; i++) {
		identity_clear(&all[i].identity);
		grants_clear(&all[i].grants);
	}
	return 0;
}

static size_t choose(void)
{
	return enroll_pace_choose(&pace, list, COUNT).users;
}

static void a_batch_is_bounded_in_users_and_sorted_by_account(void **state)
{
	(void)state;
	fill(3);
	assert_int_equal(choose(), 50);
	assert_string_equal(list[49]->grants.items[0].account, "a000");
}

static void a_batch_is_bounded_in_accounts(void **state)
{
	(void)state;
	fill(100);
	assert_int_equal(choose(), 30);
}

static void the_first_batch_fits_the_site_and_its_version(void **state)
{
	static const struct {
		size_t site_users;
		uint32_t version;
		size_t batch;
	} cases[] = {{100, 2605, 50}, {5000, 2311, 100}, {100000, 2605, 200}, {100000, 2302, 30}};

	(void)state;
	fill(100);
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		pace = (struct enroll_pace){0};
		enroll_pace_begin(&pace, cases[i].site_users, cases[i].version);
		enroll_pace_begin(&pace, 0, 0);
		assert_int_equal(choose(), cases[i].batch);
	}
}

static void learn(size_t count, int64_t write_ms, int64_t stall_ms)
{
	enroll_pace_learn(&pace, enroll_pace_choose(&pace, list, count), write_ms, stall_ms);
}

static void the_size_follows_the_time_that_the_last_batch_took(void **state)
{
	(void)state;
	fill(1);
	learn(1, 100, 50);
	assert_int_equal(choose(), 50);
	for (int i = 0; i < 10; i++)
		learn(COUNT, 100, 50);
	assert_int_equal(choose(), 200);
	learn(COUNT, 4000, 50);
	assert_int_equal(choose(), 100);
	learn(COUNT, 100, 1000);
	assert_int_equal(choose(), 50);
	for (int i = 0; i < 10; i++)
		learn(COUNT, 600000, 50);
	assert_int_equal(choose(), 20);
}

static size_t size_after(int batches, int64_t rebuild_ms, int64_t stall_ms_per_user)
{
	for (int i = 0; i < batches; i++)
		learn(COUNT, 500, rebuild_ms + stall_ms_per_user * (int64_t)choose());
	return choose();
}

static void a_cost_that_every_batch_has_does_not_keep_batches_small(void **state)
{
	(void)state;
	fill(1);
	learn(1, 500, 1500);
	assert_int_equal(choose(), 200);
	pace = (struct enroll_pace){0};
	assert_int_equal(size_after(2, 1500, 2), 200);
	assert_int_equal(size_after(8, 3500, 2), 200); /* the site has grown */
	assert_int_equal(size_after(8, 60000, 2), 20);
}

static void nor_does_one_that_every_commit_has_in_slurmdbd(void **state)
{
	(void)state;
	fill(1);
	learn(COUNT, 2500, 200);
	learn(COUNT, 2800, 200);
	assert_int_equal(choose(), 200);
}

static void a_cost_that_every_user_has_does(void **state)
{
	(void)state;
	fill(1);
	for (int i = 0; i < 20; i++)
		assert_in_range(size_after(1, 0, 100), 20, 50);
}

static void whoever_failed_alone_waits_for_the_rest(void **state)
{
	(void)state;
	fill(1);
	for (size_t i = 10; i < COUNT; i++)
		all[i].outcome = ENROLL_DONE;
	all[0].largest_batch = all[0].lone_failures = 1;
	assert_int_equal(choose(), 9);
	assert_ptr_equal(list[9], &all[0]);
	all[1].largest_batch = 4;
	assert_int_equal(choose(), 4);
}

static void namesakes_go_in_separate_batches(void **state)
{
	(void)state;
	fill(1);
	memcpy(all[7].identity.name, "U002", 4);
	assert_int_equal(choose(), 3);
	all[7].identity.uid = 2;
	assert_int_equal(choose(), 50);
}

#define TEST(name) cmocka_unit_test_teardown(name, clear)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_batch_is_bounded_in_users_and_sorted_by_account),
		TEST(a_batch_is_bounded_in_accounts),
		TEST(the_first_batch_fits_the_site_and_its_version),
		TEST(the_size_follows_the_time_that_the_last_batch_took),
		TEST(a_cost_that_every_batch_has_does_not_keep_batches_small),
		TEST(nor_does_one_that_every_commit_has_in_slurmdbd),
		TEST(a_cost_that_every_user_has_does),
		TEST(whoever_failed_alone_waits_for_the_rest),
		TEST(namesakes_go_in_separate_batches),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
