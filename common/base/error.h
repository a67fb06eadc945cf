/* Shared code describes an error; its caller reports it. */
#ifndef STEWARD_ERROR_H
#define STEWARD_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

struct error {
	char text[1024]; /* one line, safe to log or print */
};

/* Sets the text and returns false. The arguments may include err->text itself. */
bool error_set(struct error *err, const char *format, ...) PRINTF_LIKE(2);

#endif
