#include "common/plan/planner.h"

#include <stdlib.h>
#include <string.h>

void planner_say(struct names *list, const struct origin *origin, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = must_vformat(format, args);
	va_end(args);
	names_add_line(list, "%s:%u: %s", origin->file, origin->line, text);
	free(text);
	if (list->count > 1 &&
	    strcmp(list->items[list->count - 2], list->items[list->count - 1]) == 0)
		free(list->items[--list->count]);
}

size_t planner_parent(const struct planner *planner, const struct site_assoc *assoc)
{
	const struct site_assoc *parent = site_parent(planner->site, assoc);

	return parent ? (size_t)(parent - planner->site->assocs) : SIZE_MAX;
}

struct assoc_notes *planner_notes(const struct planner *planner, const struct site_assoc *assoc)
{
	return &planner->notes[assoc - planner->site->assocs];
}
