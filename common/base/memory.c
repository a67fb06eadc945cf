#include "common/base/memory.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/text.h"

enum { ARENA_BLOCK_SIZE = 32 * 1024 };

struct arena_block {
	struct arena_block *older;
	size_t size, used;
	alignas(max_align_t) char bytes[];
};

void *must_have(void *allocated)
{
	if (!allocated) {
		fputs("steward: out of memory\n", stderr);
		_exit(1);
	}
	return allocated;
}

void *must_alloc(size_t count, size_t size)
{
	return must_have(calloc(count ? count : 1, size ? size : 1));
}

char *must_strdup(const char *text)
{
	return text ? must_have(strdup(text)) : NULL;
}

char *must_vformat(const char *format, va_list args)
{
	char *text;

	return must_have(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *must_format(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = must_vformat(format, args);
	va_end(args);
	return text;
}

void *array_grow(void *items, size_t count, size_t item_size)
{
	if ((count & (count - 1)) == 0)
		items = must_have(reallocarray(items, count ? 2 * count : 1, item_size));
	memset((char *)items + count * item_size, 0, item_size);
	return items;
}

void array_sort(void *items, size_t count, size_t item_size,
                int (*compare)(const void *, const void *))
{
	if (count > 1)
		qsort(items, count, item_size, compare);
}

size_t array_sort_unique(void *items, size_t count, size_t item_size,
                         int (*compare)(const void *, const void *))
{
	char *bytes = items;
	size_t kept = 0;

	array_sort(items, count, item_size, compare);
	for (size_t i = 0; i < count; i++)
		if (!kept || compare(bytes + (kept - 1) * item_size, bytes + i * item_size) != 0)
			memmove(bytes + kept++ * item_size, bytes + i * item_size, item_size);
	return kept;
}

int compare_uint32(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

int compare_uint64(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

void *arena_alloc(struct arena *arena, size_t size)
{
	struct arena_block *block = arena->newest;

	size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
	if (!block || block->size - block->used < size) {
		const size_t room = size > ARENA_BLOCK_SIZE ? size : ARENA_BLOCK_SIZE;

		block = must_alloc(1, sizeof(*block) + room);
		block->older = arena->newest;
		block->size = room;
		arena->newest = block;
	}
	block->used += size;
	return block->bytes + block->used - size;
}

char *arena_strndup(struct arena *arena, const char *start, size_t length)
{
	return memcpy(arena_alloc(arena, length + 1), start, length);
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return text ? arena_strndup(arena, text, strlen(text)) : NULL;
}

void arena_clear(struct arena *arena)
{
	while (arena->newest) {
		struct arena_block *block = arena->newest;

		arena->newest = block->older;
		free(block);
	}
}
