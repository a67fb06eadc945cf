#include "tests/unit/kit.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "tools/write/apply_lease.h"

static void claim_at(time_t seconds_from_now)
{
	const struct timespec moment = {.tv_sec = time(NULL) + seconds_from_now};

	apply_lease_renew(".");
	assert_int_equal(
		utimensat(AT_FDCWD, "applying", (const struct timespec[]){moment, moment}, 0), 0);
}

static void a_claim_holds_until_it_is_released(void **state)
{
	(void)state;
	assert_false(apply_lease_is_held("."));
	apply_lease_renew(".");
	assert_true(apply_lease_is_held("."));
	apply_lease_release(".");
	assert_false(apply_lease_is_held("."));
}

static void a_claim_lapses_and_can_be_renewed(void **state)
{
	(void)state;
	claim_at(-APPLY_LEASE_MS / 1000);
	assert_false(apply_lease_is_held("."));
	apply_lease_renew(".");
	assert_true(apply_lease_is_held("."));
}

static void a_claim_lasts_through_a_long_batch(void **state)
{
	const int lock = open("writer.lock", O_RDWR | O_CREAT, 0600);

	(void)state;
	claim_at(-30);
	assert_false(apply_lease_is_held("."));
	assert_int_equal(flock(lock, LOCK_EX), 0);
	assert_true(apply_lease_is_held("."));
	claim_at(-APPLY_BATCH_MS / 1000);
	assert_false(apply_lease_is_held("."));
	close(lock);
}

static void a_clock_that_is_set_back_ends_a_claim(void **state)
{
	(void)state;
	claim_at(3600);
	assert_false(apply_lease_is_held("."));
}

static void a_claim_makes_no_folder_and_follows_no_link(void **state)
{
	(void)state;
	apply_lease_renew("state");
	assert_int_equal(access("state", F_OK), -1);
	assert_int_equal(symlink("other", "applying"), 0);
	apply_lease_renew(".");
	assert_int_equal(access("other", F_OK), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(a_claim_holds_until_it_is_released),
		SCRATCH_TEST(a_claim_lapses_and_can_be_renewed),
		SCRATCH_TEST(a_claim_lasts_through_a_long_batch),
		SCRATCH_TEST(a_clock_that_is_set_back_ends_a_claim),
		SCRATCH_TEST(a_claim_makes_no_folder_and_follows_no_link),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
