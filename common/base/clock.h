#ifndef STEWARD_CLOCK_H
#define STEWARD_CLOCK_H

#include <stdint.h>
#include <time.h>

/* Monotonic milliseconds, good to one kernel tick. Never a system call, so the hook may use it. */
int64_t clock_ms(void);

/* Milliseconds since a time of day, such as a file's. Negative if that is still to come. */
int64_t clock_age_ms(struct timespec moment);

/* Not for the hook. The CPU time that this thread has used. */
int64_t clock_thread_cpu_us(void);

/* Not for the hook. A signal may end the sleep early. */
void clock_sleep_ms(int64_t duration);

/* Sleeps between two polls: 10 ms at first, doubling to 320. *pause_ms starts at 0. */
void clock_back_off(int64_t *pause_ms);

#endif
