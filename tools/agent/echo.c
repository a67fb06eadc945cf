#include "tools/agent/echo.h"

#include <pthread.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tools/engine/new_rows.h"

const int64_t echo_ms[ECHO_COUNT] = {500, 1500, 6000};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct echo *echoes;
static size_t echo_count;

static void put(const struct echo *echo)
{
	pthread_mutex_lock(&lock);
	*ARRAY_ADD(echoes, echo_count) = *echo;
	pthread_mutex_unlock(&lock);
}

void echo_add(const struct names *users, struct site *added)
{
	struct echo echo = {.added = added};

	for (size_t i = 0; i < users->count; i++)
		names_add(&echo.users, users->items[i]);
	put(&echo);
}

bool echo_take(struct echo *echo)
{
	struct echo *next = NULL;

	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < echo_count; i++)
		if (echoes[i].due <= clock_ms() && (!next || echoes[i].due < next->due))
			next = &echoes[i];
	if (next) {
		*echo = *next;
		*next = echoes[--echo_count];
	}
	pthread_mutex_unlock(&lock);
	return next != NULL;
}

void echo_return(struct echo *echo, const struct site *read)
{
	const struct site *added = echo->added;

	if (read && echo->readings < ECHO_COUNT &&
	    !(added && new_rows_are_in(read, added->assocs, added->assoc_count))) {
		echo->due = clock_ms() + echo_ms[echo->readings++];
		put(echo);
		return;
	}
	names_clear(&echo->users);
	site_destroy(echo->added);
}
