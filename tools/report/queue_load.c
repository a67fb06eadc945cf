#include "tools/report/queue_load.h"

#include <stdlib.h>

#include "tools/nss/identity.h"
#include "tools/slurm/controller.h"
#include "tools/slurm/jobs.h"

enum { MOST_LOOKUPS = 200 };

/* Adds the names of the users who have pending jobs. False if there are too many to look up, or if
 * one has no name: the caller must then read all users. */
static bool list_owners(const struct jobs *jobs, struct names *owners)
{
	struct map uids = {0};
	bool is_whole = true;
	char key[16];

	for (size_t i = 0; is_whole && i < jobs->count; i++) {
		snprintf(key, sizeof(key), "%u", jobs->items[i].uid);
		if (jobs->items[i].phase != JOB_PHASE_PENDING || map_add(&uids, key)->number++)
			continue;

		char *name = uids.count <= MOST_LOOKUPS ? identity_name(jobs->items[i].uid) : NULL;

		is_whole = name != NULL;
		if (name)
			names_add(owners, name);
		free(name);
	}
	map_clear(&uids, NULL);
	return is_whole;
}

bool queue_load(struct loaded_queue *loaded, uid_t uid, bool needs_site, struct error *err)
{
	struct names owners = {0};

	*loaded = (struct loaded_queue){.names = controller_load_assocs(&(struct scope){0}, err)};
	if (!loaded->names || !jobs_load(loaded->names, uid, &loaded->jobs, err))
		return false;

	const bool has_names = list_owners(&loaded->jobs, &owners);

	if (has_names && !owners.count && !needs_site)
		return true;
	loaded->site =
		controller_load_site(&(struct scope){.all_users = !has_names,
	                                             .users = (const char *const *)owners.items,
	                                             .user_count = owners.count,
	                                             .with_usage = true},
	                             err);
	names_clear(&owners);
	if (loaded->site)
		loaded->queue = queue_of(loaded->site, &loaded->jobs);
	return loaded->site != NULL;
}

void loaded_queue_clear(struct loaded_queue *loaded)
{
	free(loaded->queue.items);
	site_destroy(loaded->site);
	jobs_clear(&loaded->jobs);
	site_destroy(loaded->names);
	*loaded = (struct loaded_queue){0};
}
