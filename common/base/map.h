/* A hash table from strings, which it copies, to a pointer or a number. A zeroed map is empty. */
#ifndef STEWARD_MAP_H
#define STEWARD_MAP_H

#include <stdbool.h>
#include <stddef.h>

#include "common/base/error.h"

struct map_entry {
	union {
		void *pointer;
		const void *borrowed; /* what someone else owns */
		size_t number;
	};
	struct map_entry *next;
	char key[];
};

struct map {
	struct map_entry **buckets;
	size_t bucket_count, count;
	bool ignore_case; /* set before the first entry is added */
};

/* Entries keep their address until they are removed. */
struct map_entry *map_find(const struct map *map, const char *key);
/* The key's entry, which is zeroed if it is new. */
struct map_entry *map_add(struct map *map, const char *key) __attribute__((returns_nonnull));
/* The same for a key that is made of several things. */
struct map_entry *map_add_format(struct map *map, const char *format, ...) PRINTF_LIKE(2)
	__attribute__((returns_nonnull));
/* The entry's pointer. If that is NULL, it is first given zeroed memory, for map_clear to free. */
void *map_struct(struct map_entry *entry, size_t size) __attribute__((returns_nonnull));
void map_remove(struct map *map, const char *key);

/* The entry after this one, in no useful order. NULL starts and ends the walk. */
struct map_entry *map_next(const struct map *map, const struct map_entry *entry);

/* release, unless NULL, is given each entry's pointer. */
void map_clear(struct map *map, void (*release)(void *));

#endif
