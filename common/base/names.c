#include "common/base/names.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/memory.h"
#include "common/base/text.h"

void names_add(struct names *names, const char *name)
{
	*ARRAY_ADD(names->items, names->count) = must_strdup(name);
}

void names_add_all(struct names *names, const struct names *more, const struct names *except)
{
	for (size_t i = 0; i < more->count; i++)
		if (!except || !names_has(except, more->items[i]))
			names_add(names, more->items[i]);
}

void names_add_line(struct names *names, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *line = must_vformat(format, args);
	va_end(args);
	text_defuse(line);
	*ARRAY_ADD(names->items, names->count) = line;
}

bool names_has(const struct names *names, const char *name)
{
	for (size_t i = 0; i < names->count; i++)
		if (strcasecmp(names->items[i], name) == 0)
			return true;
	return false;
}

char *names_join(const struct names *names, const char *separator)
{
	char *joined = NULL;
	size_t size = 0;
	FILE *out = must_have(open_memstream(&joined, &size));

	for (size_t i = 0; i < names->count; i++)
		fprintf(out, "%s%s", i ? separator : "", names->items[i]);
	fclose(out);
	return must_have(joined);
}

char *names_join_first(const struct names *first, size_t total)
{
	char *list = names_join(first, ", ");

	if (total <= first->count)
		return list;

	char *with_rest = must_format("%s, and %zu more", list, total - first->count);

	free(list);
	return with_rest;
}

static int by_text(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

void names_sort(struct names *names)
{
	array_sort(names->items, names->count, sizeof(*names->items), by_text);
}

void names_clear(struct names *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->items[i]);
	free(names->items);
	*names = (struct names){0};
}
