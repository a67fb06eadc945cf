#include "tests/unit/kit.h"

#include "common/base/memory.h"
#include "common/wire/heartbeat.h"
#include "plugins/job_submit/waiters.h"

enum { KEY = 42, TIMEOUT_MS = 30000 };

static int create(void **state)
{
	*state = must_alloc(1, sizeof(struct waiters));
	return 0;
}

static int destroy(void **state)
{
	free(*state);
	return 0;
}

static enum wait_state enter(void **state, int64_t now)
{
	wait_id_t wait_id;

	return waiters_enter(*state, KEY, now, TIMEOUT_MS, false, &wait_id);
}

/* Clients retry as Slurm's do, from random starts, against one user's wait. */
static void no_client_waits_past_the_timeout(void **state)
{
	enum { CLIENTS = 20, STEP_MS = 50, ROUND_TRIP_MS = STEP_MS };
	uint64_t seed = 7;

	for (int round = 0; round < 100; round++) {
		const int64_t timeout = (2 + random_below(&seed, 60)) * INT64_C(1000);
		/* Half of the rounds cross the point where the stored time wraps. */
		const int64_t epoch =
			(INT64_C(1) << (round % 2 ? 32 : 20)) / STEP_MS * STEP_MS - 10000;
		int64_t began[CLIENTS], next[CLIENTS], sleep[CLIENTS] = {0};
		size_t waiting = CLIENTS;

		memset(*state, 0, sizeof(struct waiters));
		for (size_t i = 0; i < CLIENTS; i++)
			began[i] = next[i] = epoch + (int64_t)random_below(&seed, 2000) * STEP_MS;
		for (int64_t now = epoch; waiting; now += STEP_MS) {
			for (size_t i = 0; i < CLIENTS; i++) {
				wait_id_t wait_id;

				if (next[i] != now)
					continue;
				assert_true(now - began[i] <= timeout + 1000);
				sleep[i] += 1000;
				if (waiters_enter(*state, KEY, now, timeout, false, &wait_id) ==
				    WAIT_OVER)
					waiting--;
				else
					next[i] = now + sleep[i] + ROUND_TRIP_MS;
			}
		}
	}
}

static void a_lone_client_is_told_at_its_last_retry_in_time(void **state)
{
	assert_int_equal(enter(state, 1000), WAIT_BEGUN);
	assert_int_equal(enter(state, 1000 + 21000), WAIT_ONGOING);
	assert_int_equal(enter(state, 1000 + 28000), WAIT_OVER);
	assert_int_equal(enter(state, 1000 + 60000), WAIT_BEGUN);
}

static void a_client_that_retries_each_second_gets_the_whole_timeout(void **state)
{
	((struct waiters *)*state)->retries_each_second = true;
	assert_int_equal(enter(state, 1000), WAIT_BEGUN);
	assert_int_equal(enter(state, 1000 + 28500), WAIT_ONGOING);
	assert_int_equal(enter(state, 1000 + 29500), WAIT_OVER);
}

static void no_client_that_waits_sleeps_through_a_refusal(void **state)
{
	static const uint32_t timeouts[] = {1, 30, 120, 600, 3600};

	for (size_t i = 0; i < sizeof(timeouts) / sizeof(*timeouts); i++) {
		const int64_t timeout = timeouts[i] * INT64_C(1000);
		wait_id_t wait_id;

		memset(*state, 0, sizeof(struct waiters));
		for (int64_t now = 1000, sleep = 1000;
		     waiters_enter(*state, KEY, now, timeout, false, &wait_id) != WAIT_OVER;
		     now += sleep, sleep += 1000)
			assert_true(sleep < heartbeat_refusal_life_ms(timeouts[i]));
	}
	assert_int_equal(heartbeat_refusal_life_ms(TIMEOUT_MS / 1000), 15000);
}

/* When a client that retries as Slurm's do is turned away, if the backlog lasts for so long. */
static int64_t turned_away_at(void **state, int64_t timeout, int64_t backlog)
{
	wait_id_t first, wait_id;
	int64_t now = 0;

	memset(*state, 0, sizeof(struct waiters));
	waiters_enter(*state, KEY, now, timeout, false, &first);
	for (int64_t sleep = 1000;; sleep += 1000) {
		now += sleep;

		const enum wait_state wait =
			waiters_enter(*state, KEY, now, timeout, now < backlog, &wait_id);

		assert_int_equal(wait_id, first);
		if (wait == WAIT_OVER)
			break;
	}
	waiters_forget(*state, first);
	assert_int_equal(enter(state, now), WAIT_BEGUN);
	return now / 1000;
}

static void a_backlog_extends_a_wait_but_not_for_ever(void **state)
{
	assert_int_equal(turned_away_at(state, TIMEOUT_MS, 0), 28);
	assert_int_equal(turned_away_at(state, TIMEOUT_MS, 60000), 66);
	assert_int_equal(turned_away_at(state, 2000, 80000), 91);
	assert_int_equal(turned_away_at(state, TIMEOUT_MS, INT64_MAX), 105);
	assert_int_equal(turned_away_at(state, 200000, INT64_MAX), 190);
}

static void a_forgotten_wait_begins_anew_with_another_id(void **state)
{
	wait_id_t first, second;

	waiters_enter(*state, KEY, 1000, TIMEOUT_MS, false, &first);
	waiters_forget(*state, first);
	assert_int_equal(waiters_enter(*state, KEY, 2000, TIMEOUT_MS, false, &second), WAIT_BEGUN);
	assert_int_not_equal(first, second);
	waiters_forget(*state, first);
	assert_int_equal(enter(state, 3000), WAIT_ONGOING);
}

static void a_full_table_takes_no_more(void **state)
{
	wait_id_t wait_id;

	for (uint32_t slot = 0; slot < WAITER_SLOTS; slot++)
		assert_int_equal(waiters_enter(*state, 2 * slot, 1000, TIMEOUT_MS, false, &wait_id),
		                 WAIT_BEGUN);
	assert_int_equal(waiters_enter(*state, 2 * WAITER_SLOTS, 1000, TIMEOUT_MS, false, &wait_id),
	                 WAIT_NO_ROOM);
}

#define WITH_TABLE(test) cmocka_unit_test_setup_teardown(test, create, destroy)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_TABLE(no_client_waits_past_the_timeout),
		WITH_TABLE(a_lone_client_is_told_at_its_last_retry_in_time),
		WITH_TABLE(a_client_that_retries_each_second_gets_the_whole_timeout),
		WITH_TABLE(no_client_that_waits_sleeps_through_a_refusal),
		WITH_TABLE(a_backlog_extends_a_wait_but_not_for_ever),
		WITH_TABLE(a_forgotten_wait_begins_anew_with_another_id),
		WITH_TABLE(a_full_table_takes_no_more),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
