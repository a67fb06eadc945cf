#include "common/base/clock.h"

#include <sys/param.h>

static int64_t in_ms(struct timespec moment)
{
	return moment.tv_sec * INT64_C(1000) + moment.tv_nsec / 1000000;
}

int64_t clock_ms(void)
{
	struct timespec now = {0};

	/* The precise clock enters the kernel on clock sources that the vDSO cannot read. */
	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return in_ms(now);
}

int64_t clock_age_ms(struct timespec moment)
{
	struct timespec now = {0};

	clock_gettime(CLOCK_REALTIME, &now);
	return in_ms(now) - in_ms(moment);
}

int64_t clock_thread_cpu_us(void)
{
	struct timespec used = {0};

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * INT64_C(1000000) + used.tv_nsec / 1000;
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
