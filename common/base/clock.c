#include "common/base/clock.h"

#include <sys/param.h>
#include <time.h>

int64_t clock_ms(void)
{
	struct timespec now = {0};

	/* The precise clock enters the kernel on clock sources that the vDSO cannot read. */
	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void clock_sleep_ms(int64_t duration)
{
	const struct timespec span = {duration / 1000, duration % 1000 * 1000000};

	nanosleep(&span, NULL);
}

void clock_back_off(int64_t *pause_ms)
{
	*pause_ms = MIN(MAX(2 * *pause_ms, 10), 320);
	clock_sleep_ms(*pause_ms);
}
