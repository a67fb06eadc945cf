#include "common/replay/planned_site.h"

#include "common/base/text.h"
#include "common/plan/planned_totals.h"
#include "common/waiting/plan_effects.h"

/* Without AccountingStorageEnforce, a job needs no account. */
static const char *account_of(const struct job_class *class)
{
	return class->account ? class->account : "root";
}

const struct site_assoc *planned_site_assoc(const struct site *site, const struct job_class *class)
{
	return site_assoc_on(site, class->user, account_of(class), class->partitions);
}

/* Adds a blank association to missing, unless it is there already. A NULL user means an account. */
static void note_missing(struct site *missing, struct map *noted, const char *user,
                         const char *account)
{
	struct site_assoc assoc = site_assoc_blank();

	assoc.user = user;
	assoc.account = account;
	assoc.parent = user ? NULL : "root";
	if (!map_add_format(noted, "%s\n%s", account, user ? user : "")->number++)
		site_add_assoc(missing, &assoc);
}

static void add_missing_assocs(struct site *database, const struct history *history)
{
	struct site *missing = site_create(database->cluster);
	struct map noted = {.ignore_case = true};

	for (size_t i = 0; i < history->class_count; i++) {
		const struct job_class *class = &history->classes[i];

		if (!site_find_account(database, account_of(class)))
			note_missing(missing, &noted, NULL, account_of(class));
		if (!planned_site_assoc(database, class))
			note_missing(missing, &noted, class->user, account_of(class));
	}
	for (size_t i = 0; i < missing->assoc_count; i++)
		site_add_assoc(database, &missing->assocs[i]);
	site_sort(database);
	map_clear(&noted, NULL);
	site_destroy(missing);
}

/* Caps on the whole cluster hold the jobs of a partition that has been removed, too. */
static void add_missing_partitions(struct site *cluster, const struct history *history)
{
	for (size_t i = 0; i < history->class_count; i++) {
		const char *rest = history->classes[i].partitions;

		for (struct label name; text_next_name(&rest, &name);) {
			if (!site_find_partition(cluster, name.text))
				*ARRAY_ADD(cluster->partitions, cluster->partition_count) =
					(struct site_partition){site_intern(cluster, name.text),
				                                .takes_jobs = true};
		}
	}
}

/* What "steward apply" would ask the admin to put into slurm.conf. */
static void set_up_steward(struct site *cluster, const struct site *database,
                           const struct view *view)
{

	cluster->config.job_submit_plugins = "steward";
	cluster->config.enforces_associations = cluster->config.enforces_limits = true;
	cluster->config.enforces_safe = true;
	cluster->config.priority_type = "priority/multifactor";
	cluster->config.priority_weight_assoc = 1;
	partitions_name_advised_qos(cluster, view, database, cluster);
}

struct plan *planned_site_make(struct site *cluster, struct site *database, const struct view *view,
                               const struct store *owned, const struct history *history)
{
	add_missing_assocs(database, history);
	add_missing_partitions(cluster, history);
	set_up_steward(cluster, database, view);

	/* With no job running, each exception holds at once. */
	struct plan *plan = plan_create(&(struct plan_input){.view = view,
	                                                     .database = database,
	                                                     .cluster = cluster,
	                                                     .owned = owned,
	                                                     .jobs = &(struct jobs){0},
	                                                     .options.adopt = true,
	                                                     .now = history->until});

	cluster->assoc_count = 0;
	for (size_t i = 0; i < plan->after->assoc_count; i++)
		site_add_assoc(cluster, &plan->after->assocs[i]);
	site_sort(cluster);
	site_take_plan(cluster, plan);
	return plan;
}
