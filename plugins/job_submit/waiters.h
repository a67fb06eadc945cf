/* When each user began to wait for the agent. libslurm would retry for ever, so the deadline is
 * kept here, where it holds whatever becomes of the agent. Lock-free; zeroed, it is empty. */
#ifndef STEWARD_WAITERS_H
#define STEWARD_WAITERS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "common/wire/reports.h"

enum { WAITER_SLOTS = 8192 };

/* Just past sbatch's last retry but one on Slurm 22.05. */
enum { LONGEST_EXTENSION_MS = 110000 };

struct waiters {
	_Atomic wait_id_t slots[WAITER_SLOTS];
	bool retries_each_second; /* set before the first wait */
};

enum wait_state {
	WAIT_BEGUN,
	WAIT_ONGOING,
	WAIT_OVER, /* the next retry would come after the deadline */
	WAIT_NO_ROOM,
};

/* key says who waits for what. Times are in milliseconds. With may_extend, a wait goes on past
 * the timeout, up to LONGEST_EXTENSION_MS. */
enum wait_state waiters_enter(struct waiters *waiters, uint32_t key, int64_t now, int64_t timeout,
                              bool may_extend, wait_id_t *wait_id);

int64_t waiters_age(wait_id_t wait_id, int64_t now);

/* The next attempt with this wait_id's key begins a new wait. Only for a wait that was answered: a
 * client may be asleep in any other, and would get a whole timeout again. */
void waiters_forget(struct waiters *waiters, wait_id_t wait_id);

#endif
