#include "tools/command/idle_lines.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/spelling.h"
#include "common/policy/idle.h"
#include "tools/nss/identity.h"
#include "tools/slurm/database.h"

enum extent { EXTENT_THIS_CLUSTER, EXTENT_ALL, EXTENT_UNKNOWN };

struct known {
	const struct site *stored;
	struct map names[NAME_GROUP + 1];
	enum extent stored_extent, partition_extent;
	bool is_offline;
};

static void add_stored_names(struct known *known)
{
	struct database *db = database_create(known->stored->cluster);
	struct error unheard;

	known->stored_extent = database_list_names(db, &known->names[NAME_ACCOUNT],
	                                           &known->names[NAME_USER], &unheard)
	                               ? EXTENT_ALL
	                               : EXTENT_UNKNOWN;
	database_destroy(db);
}

static void add_other_partitions(struct known *known)
{
	const struct map *clusters = &known->names[NAME_CLUSTER];

	known->partition_extent = EXTENT_ALL;
	for (const struct map_entry *at = NULL; (at = map_next(clusters, at));)
		if (strcmp(at->key, known->stored->cluster) != 0 &&
		    !controller_list_partitions(at->key, &known->names[NAME_PARTITION]))
			known->partition_extent = EXTENT_UNKNOWN;
}

static const char *nearest(enum name_kind kind, const char *name, void *context)
{
	const struct known *known = context;

	return spelling_nearest(&known->names[kind], name);
}

/* A policy matches names in any letter case, and a name service may not. */
static bool is_in_name_service(enum name_kind kind, const char *name)
{
	char *lower = must_strdup(name);

	text_lower(lower);

	const bool found =
		kind == NAME_GROUP
			? identity_may_have_group(name) || identity_may_have_group(lower)
			: identity_uid(name) != UID_UNKNOWN || identity_uid(lower) != UID_UNKNOWN;

	free(lower);
	return found;
}

static bool exists(enum name_kind kind, const char *name, void *context)
{
	struct known *known = context;
	const enum extent *extent =
		kind == NAME_PARTITION ? &known->partition_extent : &known->stored_extent;

	/* With a dump, this may not be the controller, so its name service tells nothing. */
	if (known->is_offline && (kind == NAME_USER || kind == NAME_GROUP))
		return true;
	if (map_find(&known->names[kind], name) ||
	    ((kind == NAME_USER || kind == NAME_GROUP) && is_in_name_service(kind, name)))
		return true;
	if (kind == NAME_CLUSTER || kind == NAME_GROUP || kind == NAME_QOS)
		return false;
	if (*extent == EXTENT_THIS_CLUSTER)
		(kind == NAME_PARTITION ? add_other_partitions : add_stored_names)(known);
	/* If some cluster could not be asked, the name may exist there. It is then reported only if
	 * it looks like a typing error for a known name. */
	return map_find(&known->names[kind], name) ||
	       (*extent == EXTENT_UNKNOWN && !nearest(kind, name, known));
}

static void find(const struct view *view, const struct site *cluster, struct known known,
                 size_t most, struct names *found)
{
	const struct site *stored = known.stored;
	const struct surroundings around = {stored->cluster, stored->clusters, view->day,
	                                    exists,          nearest,          &known};
	const char *rest = stored->clusters;

	if (!view->policy)
		return;
	for (size_t i = 0; i < COUNT_OF(known.names); i++)
		known.names[i].ignore_case = true;
	for (struct label name; text_next_name(&rest, &name);)
		map_add(&known.names[NAME_CLUSTER], name.text);
	for (const struct site_assoc *assoc = stored->assocs;
	     assoc < stored->assocs + stored->assoc_count; assoc++)
		map_add(&known.names[assoc->user ? NAME_USER : NAME_ACCOUNT],
		        assoc->user ? assoc->user : assoc->account);
	for (size_t i = 0; i < cluster->partition_count; i++)
		map_add(&known.names[NAME_PARTITION], cluster->partitions[i].name);
	for (size_t i = 0; i < stored->qos_count; i++)
		map_add(&known.names[NAME_QOS], stored->qos[i].name);
	for (size_t i = 0; i < view->qos.count; i++)
		map_add(&known.names[NAME_QOS], view->qos.items[i].name);
	identity_list_local_groups(&known.names[NAME_GROUP]);
	policy_find_idle(view->policy, &around, most, found);
	for (size_t i = 0; i < COUNT_OF(known.names); i++)
		map_clear(&known.names[i], NULL);
}

void idle_lines_find(const struct view *view, const struct site *cluster, const struct site *stored,
                     size_t most, struct names *found)
{
	find(view, cluster, (struct known){.stored = stored}, most, found);
}

void idle_lines_find_offline(const struct view *view, const struct site *cluster,
                             const struct site *stored, size_t most, struct names *found)
{
	const struct known known = {stored, .stored_extent = EXTENT_UNKNOWN,
	                            .partition_extent = EXTENT_UNKNOWN, .is_offline = true};

	find(view, cluster, known, most, found);
}
