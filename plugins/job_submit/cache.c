/* Every operation here is sequentially consistent: a reader counts itself and then loads, and the
 * writer exchanges and then reads the count. In one order, one of them must see the other. */
#include "plugins/job_submit/cache.h"

#include <time.h>

struct cache_lease cache_acquire(struct cache *cache)
{
	atomic_uint *readers = &cache->readers[atomic_load(&cache->side) & 1];

	/* Counted before the load, so that cache_publish cannot miss this reader. */
	atomic_fetch_add(readers, 1);
	return (struct cache_lease){atomic_load(&cache->value), readers};
}

void cache_release(struct cache_lease lease)
{
	/* Pairs with the load in drain: our reads are over before the value is freed. */
	atomic_fetch_sub(lease.readers, 1);
}

/* Sends new readers to the other count, so that a steady stream of them cannot hold us here. */
static void drain(struct cache *cache)
{
	const unsigned side = atomic_fetch_add(&cache->side, 1) & 1;

	while (atomic_load(&cache->readers[side]) > 0)
		nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
}

void *cache_publish(struct cache *cache, void *value)
{
	void *old = atomic_exchange(&cache->value, value);

	/* Both, since a reader may have chosen its side long before it counted itself. */
	drain(cache);
	drain(cache);
	return old;
}
