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
/* Adds the names in more, other than those in except, which may be NULL. */
void names_add_all(struct names *names, const struct names *more, const struct names *except);
/* Adds a line for people to read: formatted, then made safe with text_defuse. */
void names_add_line(struct names *names, const char *format, ...) PRINTF_LIKE(2);
bool names_has(const struct names *names, const char *name);        /* ignores letter case */
char *names_join(const struct names *names, const char *separator); /* the caller frees it */
/* "a, b, and 3 more", for a list that has only the first of total names. The caller frees it. */
char *names_join_first(const struct names *first, size_t total);
void names_sort(struct names *names);
void names_clear(struct names *names);

#endif
