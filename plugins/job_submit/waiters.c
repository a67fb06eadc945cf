/* A slot holds the key and the start in one word, which is also the wait id. It refers to no other
 * memory, so the atomics here pair with nothing. */
#include "plugins/job_submit/waiters.h"

enum { PROBES = 16, SECOND = 1000 };

/* Set in a slot, but in no wait id, once the wait has outlasted the timeout. */
#define EXTENDED UINT64_C(1)

static uint32_t key_of(wait_id_t wait_id)
{
	return (uint32_t)(wait_id >> 32);
}

int64_t waiters_age(wait_id_t wait_id, int64_t now)
{
	/* Wraps after 49 days. Another thread's start may lie a tick ahead of our now. */
	const uint32_t age = (uint32_t)now - (uint32_t)wait_id;

	return age > UINT32_MAX - SECOND ? 0 : age;
}

/* How long a client that has waited for age sleeps before its next retry. Most of Slurm's clients
 * sleep 1 s, then 2 s, then 3 s and so on, and none sleeps longer than that. */
static int64_t next_sleep(int64_t age)
{
	int64_t sleep = SECOND;

	for (int64_t slept = sleep; slept <= age + SECOND / 2; slept += sleep)
		sleep += SECOND;
	return sleep;
}

static bool is_overdue(const struct waiters *waiters, wait_id_t wait_id, int64_t now,
                       int64_t timeout)
{
	const int64_t age = waiters_age(wait_id, now);
	const int64_t sleep = waiters->retries_each_second ? SECOND : next_sleep(age);

	/* Every wait gets its first retry. */
	return age >= SECOND / 2 && age + sleep > timeout;
}

/* An overdue wait is kept until all the clients that shared it have come back to hear so. */
static bool is_free(wait_id_t slot, int64_t now, int64_t timeout)
{
	if (slot & EXTENDED)
		timeout = LONGEST_EXTENSION_MS;
	return !slot || waiters_age(slot, now) > timeout + next_sleep(timeout);
}

static _Atomic wait_id_t *slot_for(struct waiters *waiters, uint32_t key, uint32_t probe)
{
	return &waiters->slots[(key / 2 + probe) % WAITER_SLOTS];
}

enum wait_state waiters_enter(struct waiters *waiters, uint32_t key, int64_t now, int64_t timeout,
                              bool may_extend, wait_id_t *wait_id)
{
	key |= 1; /* so that no wait id is 0 */
	for (uint32_t probe = 0; probe < PROBES; probe++) {
		_Atomic wait_id_t *slot = slot_for(waiters, key, probe);
		wait_id_t found = atomic_load(slot);

		*wait_id = found & ~EXTENDED;
		if (key_of(found) != key || is_free(found, now, timeout))
			continue;
		if (!is_overdue(waiters, *wait_id, now, timeout))
			return WAIT_ONGOING;
		if (!may_extend || is_overdue(waiters, *wait_id, now, LONGEST_EXTENSION_MS))
			return WAIT_OVER;
		/* If this fails, another job has extended the wait, or its answer has come. */
		atomic_compare_exchange_strong(slot, &found, found | EXTENDED);
		return WAIT_ONGOING;
	}
	for (uint32_t probe = 0; probe < PROBES; probe++) {
		_Atomic wait_id_t *slot = slot_for(waiters, key, probe);
		const wait_id_t fresh = ((wait_id_t)key << 32 | (uint32_t)now) & ~EXTENDED;

		*wait_id = atomic_load(slot);
		if (is_free(*wait_id, now, timeout) &&
		    atomic_compare_exchange_strong(slot, wait_id, fresh)) {
			*wait_id = fresh;
			return WAIT_BEGUN;
		}
		if (key_of(*wait_id) == key)
			return WAIT_ONGOING; /* another job of theirs was just ahead of us */
	}
	return WAIT_NO_ROOM;
}

void waiters_forget(struct waiters *waiters, wait_id_t wait_id)
{
	for (uint32_t probe = 0; probe < PROBES; probe++) {
		_Atomic wait_id_t *slot = slot_for(waiters, key_of(wait_id), probe);
		wait_id_t found = atomic_load(slot);

		if ((found & ~EXTENDED) == wait_id)
			atomic_compare_exchange_strong(slot, &found, 0);
	}
}
