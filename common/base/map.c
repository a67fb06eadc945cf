#include "common/base/map.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/memory.h"
#include "common/base/text.h"

static size_t bucket_of(const struct map *map, const char *key)
{
	const unsigned char fold = map->ignore_case ? 'a' - 'A' : 0;
	uint64_t hash = HASH_SEED;

	for (; *key; key++)
		hash = hash_byte(hash, (unsigned char)*key | fold);
	return (hash ^ hash >> 32) & (map->bucket_count - 1);
}

static struct map_entry **link_to(const struct map *map, const char *key)
{
	int (*const compare)(const char *, const char *) = map->ignore_case ? strcasecmp : strcmp;
	struct map_entry **link = &map->buckets[bucket_of(map, key)];

	while (*link && compare((*link)->key, key) != 0)
		link = &(*link)->next;
	return link;
}

static void grow(struct map *map)
{
	const struct map old = *map;

	map->bucket_count = old.bucket_count ? 2 * old.bucket_count : 16;
	map->buckets = must_alloc(map->bucket_count, sizeof(struct map_entry *));
	for (size_t i = 0; i < old.bucket_count; i++) {
		for (struct map_entry *entry = old.buckets[i], *next; entry; entry = next) {
			struct map_entry **head = &map->buckets[bucket_of(map, entry->key)];

			next = entry->next;
			entry->next = *head;
			*head = entry;
		}
	}
	free(old.buckets);
}

struct map_entry *map_find(const struct map *map, const char *key)
{
	return map->count ? *link_to(map, key) : NULL;
}

struct map_entry *map_add(struct map *map, const char *key)
{
	if (map->count == map->bucket_count)
		grow(map);

	struct map_entry **link = link_to(map, key);

	if (!*link) {
		const size_t size = strlen(key) + 1;

		*link = must_alloc(1, sizeof(**link) + size);
		memcpy((*link)->key, key, size);
		map->count++;
	}
	return *link;
}

struct map_entry *map_add_format(struct map *map, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *key = must_vformat(format, args);
	va_end(args);

	struct map_entry *entry = map_add(map, key);

	free(key);
	return entry;
}

void *map_struct(struct map_entry *entry, size_t size)
{
	if (!entry->pointer)
		entry->pointer = must_alloc(1, size);
	return entry->pointer;
}

void map_remove(struct map *map, const char *key)
{
	if (!map->count)
		return;

	struct map_entry **link = link_to(map, key);
	struct map_entry *entry = *link;

	if (entry) {
		*link = entry->next;
		free(entry);
		map->count--;
	}
}

struct map_entry *map_next(const struct map *map, const struct map_entry *entry)
{
	if (entry && entry->next)
		return entry->next;
	for (size_t i = entry ? bucket_of(map, entry->key) + 1 : 0; i < map->bucket_count; i++)
		if (map->buckets[i])
			return map->buckets[i];
	return NULL;
}

void map_clear(struct map *map, void (*release)(void *))
{
	for (size_t i = 0; i < map->bucket_count; i++) {
		for (struct map_entry *entry = map->buckets[i], *next; entry; entry = next) {
			next = entry->next;
			if (release)
				release(entry->pointer);
			free(entry);
		}
	}
	free(map->buckets);
	*map = (struct map){.ignore_case = map->ignore_case};
}
