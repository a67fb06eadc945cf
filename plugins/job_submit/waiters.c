/* A slot holds the key and the start in one word, which is also the ticket. It refers to no other
 * memory, so the atomics here pair with nothing. */
#include "plugins/job_submit/waiters.h"

enum { PROBES = 16, SECOND = 1000 };

static uint32_t key_of(ticket_t ticket)
{
	return (uint32_t)(ticket >> 32);
}

int64_t waiters_age(ticket_t ticket, int64_t now)
{
	/* Wraps after 49 days. Another thread's start may lie a tick ahead of our now. */
	const uint32_t age = (uint32_t)now - (uint32_t)ticket;

	return age > UINT32_MAX - SECOND ? 0 : age;
}

/* Slurm's clients sleep 1 s, then 2 s, then 3 s. */
static int64_t next_sleep(int64_t age)
{
	int64_t sleep = SECOND;

	for (int64_t slept = sleep; slept <= age + SECOND / 2; slept += sleep)
		sleep += SECOND;
	return sleep;
}

static bool is_overdue(ticket_t ticket, int64_t now, int64_t timeout)
{
	const int64_t age = waiters_age(ticket, now);

	/* Every wait gets its first retry. */
	return age >= SECOND / 2 && age + next_sleep(age) > timeout;
}

/* An overdue wait is kept until all the clients that shared it have come back to hear so. */
static bool is_free(ticket_t ticket, int64_t now, int64_t timeout)
{
	return !ticket || waiters_age(ticket, now) > timeout + next_sleep(timeout);
}

static _Atomic ticket_t *slot_for(struct waiters *waiters, uint32_t key, uint32_t probe)
{
	return &waiters->slots[(key / 2 + probe) % WAITER_SLOTS];
}

enum wait_state waiters_enter(struct waiters *waiters, uint32_t key, int64_t now, int64_t timeout,
                              ticket_t *ticket)
{
	key |= 1; /* so that no ticket is 0 */
	for (uint32_t probe = 0; probe < PROBES; probe++) {
		*ticket = atomic_load(slot_for(waiters, key, probe));
		if (key_of(*ticket) == key && !is_free(*ticket, now, timeout))
			return is_overdue(*ticket, now, timeout) ? WAIT_OVER : WAIT_ONGOING;
	}
	for (uint32_t probe = 0; probe < PROBES; probe++) {
		_Atomic ticket_t *slot = slot_for(waiters, key, probe);
		const ticket_t fresh = (ticket_t)key << 32 | (uint32_t)now;

		*ticket = atomic_load(slot);
		if (is_free(*ticket, now, timeout) &&
		    atomic_compare_exchange_strong(slot, ticket, fresh)) {
			*ticket = fresh;
			return WAIT_BEGUN;
		}
		if (key_of(*ticket) == key)
			return WAIT_ONGOING; /* another job of theirs was just ahead of us */
	}
	return WAIT_NO_ROOM;
}

void waiters_forget(struct waiters *waiters, ticket_t ticket)
{
	for (uint32_t probe = 0; probe < PROBES; probe++) {
		ticket_t expected = ticket;

		atomic_compare_exchange_strong(slot_for(waiters, key_of(ticket), probe), &expected,
		                               0);
	}
}
