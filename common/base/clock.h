#ifndef STEWARD_CLOCK_H
#define STEWARD_CLOCK_H

#include <stdint.h>

/* Monotonic milliseconds, good to one kernel tick. Never a system call, so the hook may use it. */
int64_t clock_ms(void);

/* Not for the hook. A signal may end the sleep early. */
void clock_sleep_ms(int64_t duration);

/* Sleeps between two polls: 10 ms at first, doubling to 320. *pause_ms starts at 0. */
void clock_back_off(int64_t *pause_ms);

#endif
