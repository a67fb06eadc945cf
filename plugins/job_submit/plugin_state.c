#include "plugins/job_submit/plugin_state.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/base/clock.h"

enum {
	MISS_CAPACITY = 1024,
	EVENT_CAPACITY = 512,
	LIVE_MS = 4000,    /* several heartbeats, so that a busy host does not look like a fault */
	RECENT_MS = 10000, /* long enough to restart the agent */
};

struct plugin_state *plugin_state_create(void)
{
	struct plugin_state *shared = calloc(1, sizeof(*shared));

	if (!shared)
		return NULL;
	shared->misses = queue_create(MISS_CAPACITY, sizeof(struct miss));
	shared->events = queue_create(EVENT_CAPACITY, sizeof(struct event));
	shared->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (shared->misses && shared->events && shared->wake_fd >= 0)
		return shared;
	plugin_state_destroy(shared);
	return NULL;
}

void plugin_state_destroy(struct plugin_state *shared)
{
	if (!shared)
		return;
	free(cache_publish(&shared->snapshot, NULL));
	free(cache_publish(&shared->heartbeat, NULL));
	queue_destroy(shared->misses);
	queue_destroy(shared->events);
	if (shared->wake_fd >= 0)
		close(shared->wake_fd);
	free(shared);
}

/* These stores pair with the loads in plugin_state_freshness. The hook calls that before it takes
 * the snapshot, so it gets the one that was vouched for, or a newer one. */
void plugin_state_trust(struct plugin_state *shared)
{
	atomic_store(&shared->recent_until, clock_ms() + RECENT_MS);
	atomic_store(&shared->live_until, clock_ms() + LIVE_MS);
}

void plugin_state_distrust(struct plugin_state *shared)
{
	atomic_store(&shared->live_until, 0);
}

enum freshness plugin_state_freshness(const struct plugin_state *shared)
{
	const int64_t now = clock_ms();

	if (now < atomic_load(&shared->live_until))
		return FRESHNESS_LIVE;
	return now < atomic_load(&shared->recent_until) ? FRESHNESS_RECENT : FRESHNESS_STALE;
}

void plugin_state_count(struct plugin_state *shared, enum counter counter)
{
	/* A tally: it orders nothing. */
	atomic_fetch_add_explicit(&shared->counters[counter], 1, memory_order_relaxed);
}

bool plugin_state_first_in_second(struct plugin_state *shared, uid_t uid)
{
	const uint64_t mark = (uint64_t)uid << 32 | (uint32_t)(clock_ms() / 1000);

	return atomic_exchange_explicit(&shared->rechecked[uid % COUNT_OF(shared->rechecked)], mark,
	                                memory_order_relaxed) != mark;
}

void plugin_state_wake(struct plugin_state *shared)
{
	eventfd_write(shared->wake_fd, 1);
}
