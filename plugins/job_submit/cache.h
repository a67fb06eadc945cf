/* One pointer that many threads read and one replaces. Readers never wait. A zeroed cache is empty.
 */
#ifndef STEWARD_CACHE_H
#define STEWARD_CACHE_H

#include <stdatomic.h>

struct cache {
	void *_Atomic value;
	atomic_uint side;
	atomic_uint readers[2];
};

struct cache_lease {
	const void *value; /* NULL if nothing was published */
	atomic_uint *readers;
};

/* The value stays whole until the lease is given back. */
struct cache_lease cache_acquire(struct cache *cache);
void cache_release(struct cache_lease lease);

/* For the one writer. Returns the old value once no reader has it. */
void *cache_publish(struct cache *cache, void *value);

#endif
