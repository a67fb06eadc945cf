#include "common/policy/edit.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/spelling.h"
#include "common/policy/inheritance.h"
#include "common/policy/model.h"

static bool is_this_cluster(const struct site *site, const char *name)
{
	return strcasecmp(name, site->cluster) == 0 || strcmp(name, "DEFAULT") == 0;
}

static bool has_account(const struct site *site, const char *name)
{
	return site_find_account(site, name);
}

static bool has_user(const struct site *site, const char *name)
{
	return site_has_user(site, name, NULL);
}

static bool has_partition(const struct site *site, const char *name)
{
	return site_find_partition_any_case(site, name);
}

static bool has_qos(const struct site *site, const char *name)
{
	return site_find_qos(site, name);
}

static bool has_tres(const struct site *site, const char *name)
{
	return tres_by_name(&site->tres, name);
}

/* The kinds of name on which a limit depends. An unknown Parent, or QOS in a list, is an error of
 * the planner's, which holds what depends on it. */
enum { KIND_CLUSTER, KIND_ACCOUNT, KIND_USER, KIND_PARTITION, KIND_QOS, KIND_TRES };
static const struct name_kind {
	const char *noun;
	bool (*exists)(const struct site *site, const char *name);
	enum line_kind line; /* whose subject it is */
	const char *keys;    /* whose values are lists of it */
} kinds[] = {
	[KIND_CLUSTER] = {"cluster", is_this_cluster, LINE_CLUSTER, NULL},
	[KIND_ACCOUNT] = {"account", has_account, LINE_ACCOUNT, "Account"},
	[KIND_USER] = {"user", has_user, LINE_USER, NULL},
	[KIND_PARTITION] = {"partition", has_partition, LINE_PARTITION, "Partition"},
	[KIND_QOS] = {"QOS", has_qos, LINE_QOS, NULL},
	[KIND_TRES] = {"TRES", has_tres, LINE_SETTINGS, NULL},
};

struct mentions {
	size_t count;
	const struct line *first;
	uint64_t shapes; /* a bit for each of its lines, by a hash of that line's keys */
};

static uint64_t shape_of(const struct line *line)
{
	uint64_t hash = hash_byte(HASH_SEED, (unsigned char)line->kind);

	for (size_t i = 0; i < line->pair_count; i++)
		hash = hash_bytes(hash, line->pairs[i].key->name, strlen(line->pairs[i].key->name));
	return UINT64_C(1) << hash % 61;
}

static void count_list(struct map *names, const char *list, const struct line *line)
{
	for (struct label name; text_next_name(&list, &name);) {
		struct mentions *mentions =
			map_struct(map_add(names, name.text), sizeof(*mentions));

		mentions->first = mentions->count++ ? mentions->first : line;
		mentions->shapes |= shape_of(line);
	}
}

/* By name, a struct mentions. */
static struct map count_mentions(const struct policy *policy, const struct name_kind *kind)
{
	struct map names = {.ignore_case = true};

	for (size_t i = 0; i < policy->line_count; i++) {
		const struct line *line = policy->lines[i];

		if (line->kind == kind->line)
			count_list(&names, line->name ? line->name : "DEFAULT", line);
		if (kind == &kinds[KIND_CLUSTER])
			count_list(&names, line->clusters, line);
		for (const struct pair *pair = line->pairs; pair < line->pairs + line->pair_count;
		     pair++)
			if (kind == &kinds[KIND_TRES] && key_lists_tres(pair->key))
				count_list(&names, pair->qualifier, line);
			else if (text_list_has(kind->keys, pair->key->name))
				count_list(&names, pair->text, line);
	}
	return names;
}

static size_t count_of(const struct map *names, const char *name)
{
	const struct map_entry *entry = map_find(names, name);

	return entry ? ((const struct mentions *)entry->pointer)->count : 0;
}

/* Such as "cs101-2026" and "cs101-2027", or the clusters c1 and c2. */
static bool are_numbered_alike(const char *a, const char *b)
{
	while (*a && (*a == *b || (isdigit((unsigned char)*a) && isdigit((unsigned char)*b))))
		a++, b++;
	return !*a && !*b;
}

/* One letter added, dropped, replaced or swapped, or two in a long name, on a line with the same
 * keys. */
static bool is_slip(const struct map_entry *meant, const struct map_entry *typed)
{
	enum { LONG_NAME = 7 };
	const struct mentions *old = meant->pointer, *new = typed->pointer;
	const size_t length = strlen(meant->key);
	const size_t distance = spelling_distance(span_of(typed->key), span_of(meant->key));

	return distance < length && distance <= (length < LONG_NAME ? 1 : 2) &&
	       old->shapes & new->shapes;
}

static void find_misspellings(const struct name_kind *kind, const struct map *before,
                              const struct map *after, const struct site *site,
                              struct names *faults)
{
	struct map dropped = {0};

	for (const struct map_entry *old = NULL; (old = map_next(before, old));)
		if (count_of(after, old->key) < count_of(before, old->key) &&
		    kind->exists(site, old->key))
			map_add(&dropped, old->key);
	for (const struct map_entry *new = NULL; dropped.count && (new = map_next(after, new));) {
		const struct line *line = ((const struct mentions *)new->pointer)->first;
		const bool is_unknown =
			!map_find(before, new->key) && !kind->exists(site, new->key);
		const char *meant = is_unknown ? spelling_nearest(&dropped, new->key) : NULL;

		if (meant && is_slip(map_find(before, meant), new) &&
		    (kind == &kinds[KIND_TRES] || !are_numbered_alike(meant, new->key)))
			names_add_line(
				faults,
				"%s:%u: the edit puts %s %s, which is unknown here, in place of "
				"%s. Correct the name. If you mean both changes, make them in "
				"two edits.",
				line->file, line->at, kind->noun, new->key, meant);
	}
	map_clear(&dropped, NULL);
}

void edit_find_misspellings(const struct policy *before, const struct policy *after,
                            const struct site *site, struct names *faults)
{
	for (size_t i = 0; before && i < COUNT_OF(kinds); i++) {
		struct map old = count_mentions(before, &kinds[i]);
		struct map new = count_mentions(after, &kinds[i]);

		find_misspellings(&kinds[i], &old, &new, site, faults);
		map_clear(&old, free);
		map_clear(&new, free);
	}
}

struct names edit_list_changed_users(const struct policy *before, const struct policy *after)
{
	struct map old = count_mentions(before, &kinds[KIND_USER]);
	struct map new = count_mentions(after, &kinds[KIND_USER]);
	struct names users = {0};

	for (const struct map_entry *user = NULL; (user = map_next(&old, user));)
		if (count_of(&new, user->key) < count_of(&old, user->key))
			names_add(&users, user->key);
	for (const struct map_entry *user = NULL; users.count && (user = map_next(&new, user));)
		if (!map_find(&old, user->key))
			names_add(&users, user->key);
	map_clear(&old, free);
	map_clear(&new, free);
	return users;
}

static bool loses_limit(const struct user_limits *before, const struct user_limits *after)
{
	for (size_t i = 0; i < before->cap_count; i++) {
		const struct setting *old = &before->caps[i];
		const struct setting new =
			after ? limits_get(after, old->field, old->tres_id) : VALUE_NONE;

		if (field_is_limit(old->field) &&
		    field_is_tighter(old->field, old->number, new.number) &&
		    (!new.origin || new.origin->level < old->origin->level ||
		     (new.origin->level == LEVEL_ACCOUNT &&
		      old->origin->level ==
		              LEVEL_ACCOUNT &&strcmp(new.origin->name, old->origin->name) != 0)))
			return true;
	}
	return false;
}

static bool assoc_loses_limit(struct limits *before, struct limits *after,
                              const struct site_assoc *assoc)
{
	return loses_limit(limits_for(before, assoc->user, assoc->account, NULL),
	                   after ? limits_for(after, assoc->user, assoc->account, NULL) : NULL);
}

/* Each partition is looked at in the pool that it has after the edit, whatever that is called. */
static bool loses_limit_in_pool(struct limits *before, struct limits *after,
                                const struct site *site, const struct site_assoc *assoc)
{
	for (size_t i = 0; i < site->partition_count; i++) {
		const struct pool *old =
			pools_of_partition(limits_pools(before), site->partitions[i].name);
		const struct pool *new =
			old ? pools_of_partition(limits_pools(after), site->partitions[i].name)
			    : NULL;

		if (old && assoc_loses_limit(limits_of_pool(before, old),
		                             new ? limits_of_pool(after, new) : NULL, assoc))
			return true;
	}
	return false;
}

/* The QOSName lines' QOS that lose a limit, with commas. The caller frees it. */
static char *list_freed_qos(const struct view *before, const struct view *after)
{
	struct names freed = {0};

	for (size_t i = 0; i < before->qos.count; i++) {
		const struct rules *old = &before->qos.items[i],
				   *new = rules_find(&after->qos, old->name);

		for (const struct limit_rule *rule = old->limits;
		     rule < old->limits + old->limit_count; rule++)
			if (field_is_limit(rule->field) && rule->kind != QUANTITY_UNLIMITED &&
			    !rules_limit(new, rule->field, rule->tres)->origin.file)
				names_add(&freed, old->name);
	}

	char *list = names_join(&freed, ",");

	names_clear(&freed);
	return list;
}

static bool holds_any(const struct site_assoc *assoc, const char *qos_list)
{
	for (struct label name; text_next_name(&qos_list, &name);)
		if (text_list_has(assoc->qos, name.text))
			return true;
	return false;
}

size_t edit_count_freed_users(const struct view *before, const struct view *after,
                              const struct site *site)
{
	struct limits *old = limits_create(before, site, site),
		      *new = limits_create(after, site, site);
	char *freed_qos = list_freed_qos(before, after);
	struct map users = {0};

	for (size_t i = site->account_count; i < site->assoc_count; i++) {
		const struct site_assoc *assoc = &site->assocs[i];

		if (strcmp(assoc->user, "root") != 0 &&
		    (assoc_loses_limit(old, new, assoc) || holds_any(assoc, freed_qos) ||
		     loses_limit_in_pool(old, new, site, assoc)))
			map_add(&users, assoc->user);
	}

	const size_t count = users.count;

	map_clear(&users, NULL);
	free(freed_qos);
	limits_destroy(new);
	limits_destroy(old);
	return count;
}
