#include "common/split/door.h"

#include <pthread.h>

#include "tests/unit/kit.h"

enum { ALICE = 1001, NOW = 100000, A = 1, B = 2, RACERS = 4, RACES = 2000 };

static struct door *door;
static struct ledger *ledger;

static int set_up(void **state)
{
	(void)state;
	door = calloc(1, sizeof(*door));
	ledger = calloc(1, sizeof(*ledger) + 4 * sizeof(struct ledger_seat));
	return !door || !ledger;
}

static int tear_down(void **state)
{
	(void)state;
	free(door);
	free(ledger);
	return 0;
}

static void add_seat(uint32_t key, uint32_t flags, uint32_t cpus)
{
	ledger->seats[ledger->seat_count++] = (struct ledger_seat){ALICE, key, flags, cpus};
}

static enum admission arrive(uint32_t key, int64_t at)
{
	return door_decide(door, ledger, &(struct arrival){.uid = ALICE, .key = key, .at = at});
}

static void one_association_never_waits(void **state)
{
	(void)state;
	assert_int_equal(arrive(A, NOW), ADMIT_AND_KNOCK);
	assert_int_equal(arrive(A, NOW + 1), ADMIT);
	add_seat(A, SEAT_HOLDS, UINT32_MAX);
	assert_int_equal(arrive(A, NOW + 5000), ADMIT);
}

static void a_second_waits_until_the_ledger_accounts_for_the_first(void **state)
{
	(void)state;
	arrive(A, NOW);
	ledger->as_of = NOW;
	assert_int_equal(arrive(B, NOW + 60000), AWAIT_SPLIT);
	ledger->as_of = NOW + 1;
	assert_int_equal(arrive(B, NOW + 60000), ADMIT_AND_KNOCK);
}

static void a_split_lets_in_those_it_has_admitted(void **state)
{
	(void)state;
	add_seat(A, SEAT_DIVIDED | SEAT_ADMITTED, 0);
	add_seat(B, SEAT_DIVIDED, UINT32_MAX);
	assert_int_equal(arrive(A, NOW), ADMIT);
	assert_int_equal(arrive(B, NOW), AWAIT_SPLIT);
	assert_int_equal(arrive(3, NOW), AWAIT_SPLIT);
}

static void a_job_from_before_the_second_association_counts(void **state)
{
	(void)state;
	door_note(door, &(struct arrival){.uid = ALICE, .key = A, .at = NOW});
	ledger->as_of = NOW + 10000;
	assert_int_equal(arrive(B, NOW + 11000), AWAIT_SPLIT);
	ledger->as_of = NOW + 11001;
	assert_int_equal(arrive(B, NOW + 13000), ADMIT_AND_KNOCK);
}

static void only_what_would_be_denied_waits_for_a_window(void **state)
{
	struct arrival job = {ALICE, A, NOW, true, .cpus = 8};

	(void)state;
	add_seat(A, SEAT_DIVIDED | SEAT_ADMITTED | SEAT_LACKS_GRES, 8);
	assert_int_equal(door_decide(door, ledger, &job), ADMIT);
	job.needs_gres = true;
	assert_int_equal(door_decide(door, ledger, &job), AWAIT_WINDOW);
	job = (struct arrival){ALICE, A, NOW, true, .cpus = 9};
	assert_int_equal(door_decide(door, ledger, &job), AWAIT_WINDOW);
	job.is_denied_on_limit = false;
	assert_int_equal(door_decide(door, ledger, &job), ADMIT);
}

static atomic_uint winners[RACES], next_key;
static pthread_barrier_t start;

static void *race(void *unused)
{
	const uint32_t key = atomic_fetch_add(&next_key, 1) + 1;

	for (uint32_t uid = 0; uid < RACES; uid++) {
		if (uid % 100 == 0)
			pthread_barrier_wait(&start);
		if (door_decide(door, ledger,
		                &(struct arrival){.uid = uid, .key = key, .at = NOW}) !=
		    AWAIT_SPLIT)
			atomic_fetch_add(&winners[uid], 1);
	}
	return unused;
}

static void of_associations_that_open_at_once_one_gets_in(void **state)
{
	pthread_t threads[RACERS];

	(void)state;
	pthread_barrier_init(&start, NULL, RACERS);
	for (size_t i = 0; i < RACERS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, race, NULL), 0);
	for (size_t i = 0; i < RACERS; i++)
		pthread_join(threads[i], NULL);
	pthread_barrier_destroy(&start);
	for (size_t uid = 0; uid < RACES; uid++)
		assert_int_equal(winners[uid], 1);
}

static void a_ledger_is_as_long_as_it_says(void **state)
{
	(void)state;
	add_seat(A, 0, 0);
	assert_non_null(ledger_check(ledger, sizeof(*ledger) + sizeof(struct ledger_seat)));
	assert_null(ledger_check(ledger, sizeof(*ledger)));
	assert_null(ledger_check(ledger, 3));
	assert_int_equal(seat_key("physics", "AMD"), seat_key("physics", "amd"));
	assert_int_not_equal(seat_key("physics", "amd"), seat_key("physicsamd", NULL));
}

static void a_window_that_is_left_open_is_for_components_only(void **state)
{
	const struct arrival component = {
		.uid = ALICE, .key = A, .at = NOW, .must_be_startable = true, .cpus = 8};

	(void)state;
	add_seat(A, SEAT_DIVIDED | SEAT_ADMITTED, 8);
	assert_int_equal(door_decide(door, ledger, &component), ADMIT);
	ledger->seats[0].cpus = 7;
	assert_int_equal(door_decide(door, ledger, &component), AWAIT_WINDOW);
	ledger->seats[0].cpus = UINT32_MAX;
	ledger->seats[0].flags |= SEAT_CLOSED;
	assert_int_equal(door_decide(door, ledger, &component), AWAIT_WINDOW);
	assert_int_equal(arrive(A, NOW), ADMIT);
	ledger->seats[0].flags ^= SEAT_CLOSED | SEAT_LEFT_OPEN;
	assert_int_equal(door_decide(door, ledger, &component), ADMIT_WITH_DELAY);
	assert_int_equal(arrive(A, NOW), AWAIT_SPLIT);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(one_association_never_waits),
		TEST(a_second_waits_until_the_ledger_accounts_for_the_first),
		TEST(a_split_lets_in_those_it_has_admitted),
		TEST(a_job_from_before_the_second_association_counts),
		TEST(only_what_would_be_denied_waits_for_a_window),
		TEST(a_window_that_is_left_open_is_for_components_only),
		TEST(of_associations_that_open_at_once_one_gets_in),
		TEST(a_ledger_is_as_long_as_it_says),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
