/* Allocation for steward's own programs, which end when memory does. No plugin links this. */
#ifndef STEWARD_MEMORY_H
#define STEWARD_MEMORY_H

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include "common/base/error.h"

/* Passes on the result of a library call that allocates, or ends the program if it is NULL. */
void *must_have(void *allocated) __attribute__((returns_nonnull));

void *must_alloc(size_t count, size_t size) __attribute__((returns_nonnull)); /* zeroed */
char *must_strdup(const char *text);                                          /* NULL stays NULL */
char *must_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
char *must_vformat(const char *format, va_list args)
	__attribute__((format(printf, 1, 0), returns_nonnull));

/* Makes room for item number count, zeroed. The capacity follows from the count, so an array must
 * have been made by this function alone. Its count may shrink. */
void *array_grow(void *items, size_t count, size_t item_size) __attribute__((returns_nonnull));

/* Adds a zeroed item and gives its address, which holds until the next one is added. */
#define ARRAY_ADD(items, count)                                                                    \
	((items) = array_grow((items), (count), sizeof(__typeof__(*(items)))), &(items)[(count)++])

/* qsort, for an array that may be empty and NULL. */
void array_sort(void *items, size_t count, size_t item_size,
                int (*compare)(const void *, const void *));

/* The same, and drops each item that equals the one before. Gives how many are left. */
size_t array_sort_unique(void *items, size_t count, size_t item_size,
                         int (*compare)(const void *, const void *));
/* For arrays of such numbers, rising. */
int compare_uint32(const void *left, const void *right);
int compare_uint64(const void *left, const void *right);

/* Many small things that are freed together. A zeroed arena is an empty one. */
struct arena {
	struct arena_block *newest;
};

void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull)); /* zeroed */
char *arena_strdup(struct arena *arena, const char *text); /* NULL stays NULL */
char *arena_strndup(struct arena *arena, const char *start, size_t length);
void arena_clear(struct arena *arena);

#endif
