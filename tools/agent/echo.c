#include "tools/agent/echo.h"

#include <pthread.h>

#include "common/base/clock.h"
#include "common/base/memory.h"

const int64_t echo_ms[ECHO_COUNT] = {500, 1500, 6000};

struct echo {
	struct names users;
	int64_t due;
	size_t readings;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct echo *echoes;
static size_t echo_count;

static struct names copy_of(const struct names *users)
{
	struct names copy = {0};

	for (size_t i = 0; i < users->count; i++)
		names_add(&copy, users->items[i]);
	return copy;
}

void echo_add(const struct names *users)
{
	pthread_mutex_lock(&lock);
	*ARRAY_ADD(echoes, echo_count) = (struct echo){.users = copy_of(users)};
	pthread_mutex_unlock(&lock);
}

bool echo_take(struct names *users)
{
	struct echo *next = NULL;

	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < echo_count; i++)
		if (echoes[i].due <= clock_ms() && (!next || echoes[i].due < next->due))
			next = &echoes[i];
	if (next && next->readings < ECHO_COUNT) {
		*users = copy_of(&next->users);
		next->due = clock_ms() + echo_ms[next->readings++];
	} else if (next) {
		*users = next->users;
		*next = echoes[--echo_count];
	}
	pthread_mutex_unlock(&lock);
	return next != NULL;
}
