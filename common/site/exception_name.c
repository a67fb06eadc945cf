#include "common/site/exception_name.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"

#define PREFIX "steward-"
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_-"

enum {
	CLUSTER_ROOM = 10,
	POOL_ROOM = 10,
	CUT_ORIGINAL_ROOM = 12,
	HASH_LENGTH = 6,
	LEAST_ROOM = 1 + HASH_LENGTH, /* for a pool or a subject, beside a whole original */
};

/* text itself if it is plain and fits; else its start, '_' and a hash. */
static struct qos_name part_of(const char *text, size_t room, uint64_t variant)
{
	const size_t length = strlen(text), digits = MIN(HASH_LENGTH, room - 1);
	uint64_t hash = hash_bytes(HASH_SEED ^ variant, text, length);
	struct qos_name part = {""};
	size_t at = 0;

	if (!variant && length <= room && strspn(text, PLAIN_CHARACTERS) == length) {
		text_copy(part.text, sizeof(part.text), text);
		return part;
	}
	for (; at < length && at < room - digits - 1; at++) {
		const char letter = (char)tolower((unsigned char)text[at]);

		part.text[at] = *(strchr(PLAIN_CHARACTERS, letter) ? &letter : "_");
	}
	part.text[at++] = '_';
	for (size_t i = 0; i < digits; i++, hash /= 36)
		part.text[at++] = PLAIN_CHARACTERS[hash % 36];
	return part;
}

static struct qos_name prefix_of(const char *cluster)
{
	struct qos_name name = {PREFIX};

	text_append(name.text, sizeof(name.text), "%s.", part_of(cluster, CLUSTER_ROOM, 0).text);
	return name;
}

static size_t room_after(const struct qos_name *name)
{
	return sizeof(name->text) - 1 - strlen(name->text);
}

/* People and portals tell a job's QOS by the end of the name, so the original gets room first. */
struct qos_name exception_name(const char *cluster, const char *pool, const char *subject,
                               uint64_t variant, const char *original)
{
	struct qos_name name = prefix_of(cluster);
	const size_t dots = pool ? 2 : 1;
	const size_t pool_room = pool ? MIN(strlen(pool), LEAST_ROOM) : 0;
	struct qos_name last =
		part_of(original, room_after(&name) - dots - pool_room - LEAST_ROOM, 0);

	if (strcmp(last.text, original) != 0)
		last = part_of(original, CUT_ORIGINAL_ROOM, 0);

	const size_t shared_room = room_after(&name) - dots - strlen(last.text);

	if (pool)
		text_append(name.text, sizeof(name.text), "%s.",
		            part_of(pool, MIN(POOL_ROOM, shared_room / 2), 0).text);
	text_append(name.text, sizeof(name.text), "%s.%s",
	            part_of(subject, room_after(&name) - 1 - strlen(last.text), variant).text,
	            last.text);
	return name;
}

enum exception_scope exception_scope(const struct site_qos *copy)
{
	size_t dots = 0;

	for (const char *c = copy->name; *c; c++)
		dots += *c == '.';
	if (dots < 2)
		return EXCEPTION_NO_SUBJECT;
	return dots == 2 ? EXCEPTION_ON_CLUSTER : EXCEPTION_IN_POOL;
}

static bool has_cap_name(const struct site_qos *qos)
{
	return strncmp(qos->name, PREFIX, strlen(PREFIX)) == 0 && strchr(qos->name, '.');
}

void exception_recognize(struct site *site)
{
	const struct qos_name own = prefix_of(site->cluster);
	struct map originals = {0};

	for (struct site_qos *qos = site->qos; qos && qos < site->qos + site->qos_count; qos++) {
		qos->is_exception = strncmp(qos->name, own.text, strlen(own.text)) == 0;
		if (qos->is_exception)
			continue;
		map_add(&originals, qos->name)->pointer = qos;
		map_add(&originals, part_of(qos->name, CUT_ORIGINAL_ROOM, 0).text)->pointer = qos;
	}
	for (struct site_qos *qos = site->qos; qos && qos < site->qos + site->qos_count; qos++) {
		const struct map_entry *found =
			has_cap_name(qos) ? map_find(&originals, strrchr(qos->name, '.') + 1)
					  : NULL;

		qos->original = found ? ((const struct site_qos *)found->pointer)->name : NULL;
	}
	map_clear(&originals, NULL);
}
