#include "common/site/cap_qos_name.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"

#define PREFIX "steward-"
#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_-"

enum { CLUSTER_ROOM = 10, ORIGINAL_ROOM = 12, HASH_LENGTH = 6, POOL_ROOM = 10 };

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

struct qos_name cap_qos_name(const char *cluster, const char *subject, uint64_t variant,
                             const char *original)
{
	const struct qos_name last = part_of(original, ORIGINAL_ROOM, 0);
	struct qos_name name = {PREFIX};

	text_append(name.text, sizeof(name.text), "%s.", part_of(cluster, CLUSTER_ROOM, 0).text);

	const size_t room = sizeof(name.text) - 2 - strlen(name.text) - strlen(last.text);

	if (*subject || variant)
		text_append(name.text, sizeof(name.text), "%s.",
		            part_of(*subject ? subject : "all", room, variant).text);
	text_append(name.text, sizeof(name.text), "%s", last.text);
	return name;
}

/* Up to the subject. Pool and subject share the room that the cluster and the original leave. */
static struct qos_name start_in_pool(const char *cluster, const char *pool,
                                     const struct qos_name *last)
{
	struct qos_name name = cap_qos_name(cluster, "", 0, "");
	const size_t room = sizeof(name.text) - 3 - strlen(name.text) - strlen(last->text);

	text_append(name.text, sizeof(name.text), "%s.",
	            part_of(pool, MIN(POOL_ROOM, room / 2), 0).text);
	return name;
}

struct qos_name cap_qos_name_in_pool(const char *cluster, const char *pool, const char *subject,
                                     uint64_t variant, const char *original)
{
	const struct qos_name last = part_of(original, ORIGINAL_ROOM, 0);
	struct qos_name name = start_in_pool(cluster, pool, &last);
	const size_t room = sizeof(name.text) - 2 - strlen(name.text) - strlen(last.text);

	text_append(name.text, sizeof(name.text), "%s.%s",
	            part_of(*subject ? subject : "all", room, variant).text, last.text);
	return name;
}

bool cap_qos_is_for_pool(const char *cluster, const struct site_qos *copy, const char *pool)
{
	enum { DOTS_IN_POOL = 3 };
	size_t dots = 0;

	for (const char *c = copy->name; *c; c++)
		dots += *c == '.';
	if (!pool || dots != DOTS_IN_POOL)
		return !pool && dots != DOTS_IN_POOL;

	const struct qos_name last = part_of(strrchr(copy->name, '.') + 1, ORIGINAL_ROOM, 0);
	const struct qos_name start = start_in_pool(cluster, pool, &last);

	return strncmp(copy->name, start.text, strlen(start.text)) == 0;
}

static bool has_cap_name(const struct site_qos *qos)
{
	return strncmp(qos->name, PREFIX, strlen(PREFIX)) == 0 && strchr(qos->name, '.');
}

void cap_qos_recognize(struct site *site)
{
	const struct qos_name own = cap_qos_name(site->cluster, "", 0, "");
	struct map originals = {0};

	for (struct site_qos *qos = site->qos; qos && qos < site->qos + site->qos_count; qos++) {
		qos->is_cap = strncmp(qos->name, own.text, strlen(own.text)) == 0;
		if (!qos->is_cap)
			map_add(&originals, part_of(qos->name, ORIGINAL_ROOM, 0).text)->pointer =
				qos;
	}
	for (struct site_qos *qos = site->qos; qos && qos < site->qos + site->qos_count; qos++) {
		const struct map_entry *found =
			has_cap_name(qos) ? map_find(&originals, strrchr(qos->name, '.') + 1)
					  : NULL;

		qos->original = found ? ((const struct site_qos *)found->pointer)->name : NULL;
	}
	map_clear(&originals, NULL);
}
