#include "plugins/job_submit/board.h"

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

struct board *board_create(void)
{
	struct board *board = calloc(1, sizeof(*board));

	if (!board)
		return NULL;
	board->misses = queue_create(MISS_CAPACITY, sizeof(struct miss));
	board->events = queue_create(EVENT_CAPACITY, sizeof(struct event));
	board->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (board->misses && board->events && board->wake_fd >= 0)
		return board;
	board_destroy(board);
	return NULL;
}

void board_destroy(struct board *board)
{
	if (!board)
		return;
	free(cache_publish(&board->snapshot, NULL));
	free(cache_publish(&board->bulletin, NULL));
	queue_destroy(board->misses);
	queue_destroy(board->events);
	if (board->wake_fd >= 0)
		close(board->wake_fd);
	free(board);
}

/* These stores pair with the loads in board_freshness. The hook calls that before it takes the
 * snapshot, so it gets the one that was vouched for, or a newer one. */
void board_vouch(struct board *board)
{
	atomic_store(&board->recent_until, clock_ms() + RECENT_MS);
	atomic_store(&board->live_until, clock_ms() + LIVE_MS);
}

void board_doubt(struct board *board)
{
	atomic_store(&board->live_until, 0);
}

enum freshness board_freshness(const struct board *board)
{
	const int64_t now = clock_ms();

	if (now < atomic_load(&board->live_until))
		return FRESHNESS_LIVE;
	return now < atomic_load(&board->recent_until) ? FRESHNESS_RECENT : FRESHNESS_STALE;
}

void board_count(struct board *board, enum counter counter)
{
	/* A tally: it orders nothing. */
	atomic_fetch_add_explicit(&board->counters[counter], 1, memory_order_relaxed);
}

bool board_first_in_second(struct board *board, uid_t uid)
{
	const uint64_t mark = (uint64_t)uid << 32 | (uint32_t)(clock_ms() / 1000);

	/* It refers to no other memory, so it orders nothing. */
	return atomic_exchange_explicit(&board->rechecked[uid % COUNT_OF(board->rechecked)], mark,
	                                memory_order_relaxed) != mark;
}

void board_wake(struct board *board)
{
	eventfd_write(board->wake_fd, 1);
}
