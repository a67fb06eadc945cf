/* A time in the past, as an admin types it. */
#ifndef STEWARD_MOMENT_H
#define STEWARD_MOMENT_H

#include <stdbool.h>
#include <time.h>

/* YYYY-MM-DD with perhaps THH:MM or THH:MM:SS, in local time; today or yesterday, for their start;
 * or an age such as 90s, 15m, 2h, 7d or 1w. */
bool moment_parse(const char *text, time_t now, time_t *moment);

#endif
