/* The hook's shared structures under contention. ThreadSanitizer judges the ordering, and
 * AddressSanitizer a value freed too early. */
#include "tests/unit/kit.h"

#include <pthread.h>
#include <sched.h>

#include "common/base/memory.h"
#include "plugins/job_submit/cache.h"
#include "plugins/job_submit/queue.h"
#include "plugins/job_submit/waiters.h"

enum { THREADS = 8, VALUE_WORDS = 64, PUBLICATIONS = 300, ITEMS_EACH = 5000 };

/* cmocka's assertions are for the main thread, so the others count their faults. */
struct worker {
	pthread_t thread;
	void *shared;
	uint64_t number, rounds, faults;
};

static atomic_bool stop;
static atomic_uint started;

static void start_all(struct worker *workers, void *(*run)(void *), void *shared)
{
	atomic_store(&stop, false);
	atomic_store(&started, 0);
	for (uint64_t i = 0; i < THREADS; i++) {
		workers[i] = (struct worker){.shared = shared, .number = i};
		assert_int_equal(pthread_create(&workers[i].thread, NULL, run, &workers[i]), 0);
	}
}

static void join_all(struct worker *workers)
{
	atomic_store(&stop, true);
	for (size_t i = 0; i < THREADS; i++) {
		assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
		assert_int_equal(workers[i].faults, 0);
	}
}

static uint64_t *value_of(uint64_t version)
{
	uint64_t *value = must_alloc(VALUE_WORDS, sizeof(*value));

	for (size_t i = 0; i < VALUE_WORDS; i++)
		value[i] = version;
	return value;
}

static void *read_cache(void *argument)
{
	struct worker *self = argument;

	for (uint64_t newest = 0; !atomic_load(&stop);) {
		const struct cache_lease lease = cache_acquire(self->shared);
		const uint64_t *value = lease.value;

		self->faults += value[0] < newest;
		newest = value[0];
		if (self->rounds++ == 0)
			atomic_fetch_add(&started, 1);
		sched_yield(); /* the writer gets its turn while we hold the value */
		for (size_t i = 0; i < VALUE_WORDS; i++)
			self->faults += value[i] != newest;
		cache_release(lease);
	}
	return NULL;
}

static void readers_see_whole_values_while_a_writer_publishes(void **state)
{
	struct cache cache = {0};
	struct worker readers[THREADS];

	(void)state;
	assert_null(cache_publish(&cache, value_of(1)));
	start_all(readers, read_cache, &cache);
	while (atomic_load(&started) < THREADS)
		sched_yield();
	for (uint64_t version = 2; version <= PUBLICATIONS; version++) {
		uint64_t *old = cache_publish(&cache, value_of(version));

		assert_int_equal(old[0], version - 1);
		explicit_bzero(old, VALUE_WORDS * sizeof(*old));
		free(old);
	}
	join_all(readers);
	free(cache_publish(&cache, NULL));
}

struct item {
	uint64_t producer, sequence, check;
};

static void *fill_queue(void *argument)
{
	struct worker *self = argument;

	while (self->rounds < ITEMS_EACH) {
		const struct item item = {self->number, self->rounds, ~self->rounds};

		if (queue_push(self->shared, &item))
			self->rounds++;
		else
			sched_yield();
	}
	return NULL;
}

static void every_item_arrives_once_and_in_its_producers_order(void **state)
{
	struct queue *queue = queue_create(100, sizeof(struct item));
	struct worker producers[THREADS];
	uint64_t expected[THREADS] = {0};

	(void)state;
	start_all(producers, fill_queue, queue);
	for (size_t taken = 0; taken < (size_t)THREADS * ITEMS_EACH;) {
		const struct item *item = queue_peek(queue);

		if (!item) {
			sched_yield();
			continue;
		}
		assert_int_equal(item->sequence, expected[item->producer]++);
		assert_int_equal(item->check, ~item->sequence);
		queue_pop(queue);
		taken++;
	}
	join_all(producers);
	assert_null(queue_peek(queue));
	queue_destroy(queue);
}

static void a_full_queue_refuses_until_an_item_is_taken(void **state)
{
	struct queue *queue = queue_create(3, sizeof(int));

	(void)state;
	for (int i = 0; i < 3; i++)
		assert_true(queue_push(queue, &i));
	assert_false(queue_push(queue, &(int){3}));
	assert_int_equal(*(const int *)queue_peek(queue), 0);
	queue_pop(queue);
	assert_true(queue_push(queue, &(int){3}));
	queue_destroy(queue);
}

enum { KEYS = 500, TIMEOUT_MS = 30000 };

static void *enter_waits(void *argument)
{
	struct worker *self = argument;

	for (uint32_t key = 0; key < KEYS; key++) {
		wait_id_t wait_id;
		const enum wait_state state =
			waiters_enter(self->shared, 2 * key, 5000, TIMEOUT_MS, false, &wait_id);

		self->rounds += state == WAIT_BEGUN;
		self->faults += state != WAIT_BEGUN && state != WAIT_ONGOING;
	}
	return NULL;
}

static void jobs_that_come_at_once_share_one_wait(void **state)
{
	struct waiters *waiters = must_alloc(1, sizeof(*waiters));
	struct worker hooks[THREADS];
	uint64_t begun = 0;

	(void)state;
	start_all(hooks, enter_waits, waiters);
	join_all(hooks);
	for (size_t i = 0; i < THREADS; i++)
		begun += hooks[i].rounds;
	assert_int_equal(begun, KEYS);
	free(waiters);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(readers_see_whole_values_while_a_writer_publishes),
		cmocka_unit_test(every_item_arrives_once_and_in_its_producers_order),
		cmocka_unit_test(a_full_queue_refuses_until_an_item_is_taken),
		cmocka_unit_test(jobs_that_come_at_once_share_one_wait),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
