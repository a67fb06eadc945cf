/* The users that an admin names, each once, with the place where they were first named. */
#ifndef STEWARD_USER_LIST_H
#define STEWARD_USER_LIST_H

#include "common/base/map.h"
#include "common/base/names.h"

enum { USER_LIST_LIMIT = 16 * 1024 * 1024 };

/* A zeroed list is empty. */
struct user_list {
	struct names names;
	struct names places; /* for each name, "FILE:LINE: " or "" */
	struct map index;
};

/* One name, or several with commas between them. */
void user_list_add(struct user_list *list, const char *names);

/* A file with one name a line; "-" is standard input. Adds nobody if it is not text. */
bool user_list_read(struct user_list *list, const char *path, struct error *err);

void user_list_clear(struct user_list *list);

#endif
