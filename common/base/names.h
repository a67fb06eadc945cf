/* A list of strings that owns them. A zeroed list is empty. */
#ifndef STEWARD_NAMES_H
#define STEWARD_NAMES_H

#include <stdbool.h>
#include <stddef.h>

#include "common/base/error.h"

struct names {
	char **items;
	size_t count;
};

void names_add(struct names *names, const char *name);
/* Adds a line for people to read: formatted, then made safe with text_defuse. */
void names_add_line(struct names *names, const char *format, ...) PRINTF_LIKE(2);
bool names_has(const struct names *names, const char *name);        /* ignores letter case */
char *names_join(const struct names *names, const char *separator); /* the caller frees it */
void names_clear(struct names *names);

#endif
