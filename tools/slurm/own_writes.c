#include "tools/slurm/own_writes.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/memory.h"

/* A write that failed must not hide another's for long. */
enum { EXPECTED_MS = 10000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct expected {
	uint32_t assoc_id;
	int64_t until;
} * expected;
static size_t expected_count;

static void forget_overdue(void)
{
	for (size_t i = expected_count; i-- > 0;)
		if (expected[i].until < clock_ms())
			expected[i] = expected[--expected_count];
}

void own_writes_expect(uint32_t assoc_id)
{
	pthread_mutex_lock(&lock);
	forget_overdue();
	*ARRAY_ADD(expected, expected_count) =
		(struct expected){assoc_id, clock_ms() + EXPECTED_MS};
	pthread_mutex_unlock(&lock);
}

static bool use_up(unsigned long assoc_id)
{
	for (size_t i = 0; i < expected_count; i++) {
		if (expected[i].assoc_id == assoc_id) {
			expected[i] = expected[--expected_count];
			return true;
		}
	}
	return false;
}

/* That of a change to associations reads "(id_assoc=7 || id_assoc=9)". */
bool own_writes_match(const char *condition)
{
	static const char key[] = "id_assoc=";
	bool matches = true;

	if (!condition || condition[0] != '(' || strncmp(condition + 1, key, strlen(key)) != 0)
		return false;
	pthread_mutex_lock(&lock);
	forget_overdue();
	for (const char *at = condition; (at = strstr(at, key)); at += strlen(key))
		matches &= use_up(strtoul(at + strlen(key), NULL, 10));
	pthread_mutex_unlock(&lock);
	return matches;
}
