/* Not thread-local storage, which a loaded library allocates at each thread's first use. */
#include "plugins/job_submit/components.h"

#include <pthread.h>
#include <stdatomic.h>

#include "common/base/text.h"

enum { SLOT_COUNT = 61 };

struct slot {
	struct tally tally; /* first, so that its address is the slot's */
	atomic_bool busy;
	pthread_t thread;
	uid_t uid;
	uint32_t next_offset;
};

static struct slot slots[SLOT_COUNT];

struct tally *components_enter(uid_t uid, uint32_t offset)
{
	const pthread_t self = pthread_self();
	struct slot *slot = &slots[hash_bytes(HASH_SEED, &self, sizeof(self)) % SLOT_COUNT];

	/* Pairs with components_leave. Whoever holds the slot makes it their own, so a thread that
	 * is turned away here cannot take an older job's tally for this one's. */
	if (atomic_exchange_explicit(&slot->busy, true, memory_order_acquire))
		return NULL;
	if (!offset || offset != slot->next_offset || uid != slot->uid ||
	    !pthread_equal(self, slot->thread))
		slot->tally = (struct tally){0};
	slot->thread = self;
	slot->uid = uid;
	slot->next_offset = offset + 1;
	return &slot->tally;
}

void components_leave(struct tally *tally)
{
	if (tally)
		atomic_store_explicit(&((struct slot *)tally)->busy, false, memory_order_release);
}
