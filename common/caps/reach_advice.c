#include "common/caps/reach_advice.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/caps/cap_qos_design.h"
#include "common/site/own_qos.h"

/* One user's routes for one measure. */
struct finding {
	struct totals *totals;
	const struct user_totals *user;
	const struct measure *measure;
	uint64_t total;
	const struct route *routes;
	size_t count;
};

static bool is_stewards(const struct finding *finding, const struct site_qos *qos)
{
	return qos->is_cap || own_qos_is(finding->totals->site, qos->name);
}

static char *clearing_command(const struct measure *measure, const struct site_qos *qos,
                              const char *key)
{
	const bool by_tres = strstr(key, "TRES");

	return must_format("sacctmgr modify qos %s set %s=%s%s-1", qos->name, key,
	                   by_tres ? measure->name : "", by_tres ? "=" : "");
}

static char *replaced_cap(const struct finding *finding)
{
	for (size_t i = 0; i < finding->count; i++) {
		const struct route *route = &finding->routes[i];

		if (!route->override || is_stewards(finding, route->override) ||
		    route->by_assoc <= finding->total || route->by_counter <= finding->total)
			continue;

		char *command =
			clearing_command(finding->measure, route->override, route->override_key);
		char *cause = must_format("QOS %s sets %s, which overrides the cap. Run: %s",
		                          route->override->name, route->override_key, command);

		free(command);
		return cause;
	}
	return NULL;
}

static char *missing_value(const struct finding *finding)
{
	for (size_t i = 0; i < finding->count; i++)
		if (!finding->routes[i].override && finding->routes[i].by_assoc == AMOUNT_UNSET)
			return must_format("An association does not have the policy's value yet. "
			                   "\"steward plan\" says what is left to write.");
	return NULL;
}

static char *no_cap_qos_at_all(const struct finding *finding)
{
	const struct totals *totals = finding->totals;

	if (totals->view->settings.cap_scope == CAP_SCOPE_ASSOCIATION)
		return must_format("Under CapScope=association each association has the whole cap. "
		                   "CapScope=user makes it one total.");
	if (totals->uses_cap_qos)
		return NULL;
	return must_format("Only steward's plugin puts jobs in a QOS that counts them together. It "
	                   "needs Mode=enforce, and in slurm.conf JobSubmitPlugins=steward and "
	                   "AccountingStorageEnforce=limits.");
}

static char *old_release(const struct finding *finding)
{
	const uint32_t release = field_first_release(finding->measure->per_user);

	if (!finding->measure->no_qos_counts)
		return NULL;
	return must_format("Slurm counts %s over several associations only from %u.%02u on. "
	                   "Upgrade it, or set CapScope=association.",
	                   fields[finding->measure->per_user].key, release / 100, release % 100);
}

static char *pool_counts_apart(const struct finding *finding)
{
	const struct totals *totals = finding->totals;

	for (const struct route *route = finding->routes; route < finding->routes + finding->count;
	     route++) {
		const struct pool *pool = totals_pool_at(totals, route->partition);

		if (pool && route->counter &&
		    (route->counter == route->partition_qos ||
		     (route->counter->is_cap &&
		      cap_qos_is_for_pool(totals->site->cluster, route->counter, pool->name))))
			return must_format("Pool %s counts their jobs by itself, and Slurm tests a "
			                   "job against one count for each user only. Put the cap "
			                   "on pools alone, or set CapScope=association.",
			                   pool->name);
	}
	return NULL;
}

static char *counts_before_pool(const struct finding *finding)
{
	for (const struct route *route = finding->routes; route < finding->routes + finding->count;
	     route++)
		if (route->counter && !is_stewards(finding, route->counter))
			return must_format("QOS %s has OverPartQOS and a %s of its own, which "
			                   "counts in place of the pool's. Take one of the two "
			                   "from it, or keep it out of the pool with DenyQos.",
			                   route->counter->name,
			                   field_name(finding->measure->per_user));
	return NULL;
}

static char *no_pool_copy(const struct finding *finding)
{
	const struct cap_qos_set *set = finding->user->cap_qos;

	if (!finding->totals->has_hook)
		return must_format(
			"Only steward's plugin gives a user a value of their own in a pool. It "
			"needs Mode=enforce, and in slurm.conf JobSubmitPlugins=steward.");
	return set->lacking.pool == finding->measure->pool ? reach_lacking_copy(set) : NULL;
}

static char *several_pool_copies(const struct finding *finding)
{
	if (finding->user->job_qos_count > 1)
		return must_format(
			"Their value is not the pool's, and Slurm counts each of their QOS by "
			"itself. Leave them one there, with QOS= or the partitions' DenyQos.");
	return must_format("Their associations have different limits in the pool, so no one QOS "
	                   "fits all. Give those the same.");
}

char *reach_lacking_copy(const struct cap_qos_set *set)
{
	return must_format("QOS %s cannot be copied to carry their value in pool %s, since %s. "
	                   "Take that from the QOS, or the QOS from them with QOS-=.",
	                   set->lacking.original->name, set->lacking.pool->name,
	                   set->lacking.obstacle);
}

static char *partition_limit(const struct finding *finding)
{
	for (size_t i = 0; i < finding->count; i++) {
		const struct route *route = &finding->routes[i];

		if (!route->counter || route->counter != route->partition_qos ||
		    is_stewards(finding, route->counter))
			continue;

		const char *key = field_name(finding->measure->per_user);
		char *command = clearing_command(finding->measure, route->counter, key);
		char *cause = must_format(
			"On partition %s, Slurm applies %s of QOS %s in place of the total, and "
			"steward may not cancel that. To do without it, run: %s",
			finding->totals->cluster->partitions[route->partition].name, key,
			route->counter->name, command);

		free(command);
		return cause;
	}
	return NULL;
}

/* A partition that names a missing QOS stops slurmctld, so the line is given only once it exists.
 */
static char *partition_cure(const struct finding *finding)
{
	struct totals *totals = finding->totals;
	const struct label name = own_qos_name(totals->site, NULL);
	const struct limit usual =
		measure_in_policy(finding->measure, limits_of_cluster(totals->limits));
	const struct site_qos *qos = totals_find_qos(totals, name.text);
	const char *elsewhere = NULL;

	for (size_t i = 0; i < finding->count && !elsewhere; i++) {
		const struct route *route = &finding->routes[i];

		if (!route->partition_qos || strcmp(route->partition_qos->name, name.text) != 0)
			elsewhere = totals->cluster->partitions[route->partition].name;
	}
	if (usual.amount != finding->total || limits_pools(totals->limits)->count ||
	    (totals->view->settings.cap_qos && !elsewhere))
		return NULL;
	if (!totals->view->settings.cap_qos || !qos ||
	    !qos->id) /* one that is only planned has none */
		return must_format("Set CapQOS=yes, and put the lines that \"steward apply\" then "
		                   "prints into slurm.conf.");
	return must_format("In slurm.conf, name steward's QOS in each partition, as in "
	                   "PartitionName=%s QOS=%s, and run scontrol reconfigure.",
	                   elsewhere, name.text);
}

static char *with_cure(const struct finding *finding, char *cause, const char *other_cure)
{
	char *cure = partition_cure(finding);
	char *whole = must_format("%s %s", cause, cure ? cure : other_cure);

	free(cure);
	free(cause);
	return whole;
}

static char *uncopied_qos(const struct finding *finding)
{
	for (size_t i = 0; i < finding->count; i++) {
		const struct route *route = &finding->routes[i];
		const char *obstacle = cap_qos_obstacle(finding->totals, route->asked, NULL);

		if (route->job_qos->is_cap || (route->by_counter <= finding->total))
			continue;
		if (obstacle)
			return with_cure(
				finding,
				must_format("QOS %s cannot be copied to carry the total, since "
			                    "%s.",
			                    route->asked->name, obstacle),
				"Take it from them with QOS-=, or set CapScope=association.");
		if (!text_list_has(finding->user->rows[route->row].qos, route->asked->name))
			return must_format("They may use any QOS, and each counts by itself. In "
			                   "slurm.conf, add qos to AccountingStorageEnforce.");
	}
	return NULL;
}

static char *several_qos(const struct finding *finding)
{
	struct names names = {0};

	for (size_t i = 0; i < finding->count; i++)
		if (!names_has(&names, finding->routes[i].asked->name))
			names_add(&names, finding->routes[i].asked->name);
	names_sort(&names);

	char *list = names_join(&names, ", ");
	char *cause =
		names.count < 2
			? NULL
			: with_cure(finding,
	                            must_format("Slurm counts each of their QOS by itself (%s).",
	                                        list),
	                            "Leave them one with QOS=, or set CapScope=association.");

	free(list);
	names_clear(&names);
	return cause;
}

static char *unlike_rows(const struct finding *finding)
{
	return with_cure(finding,
	                 must_format("No one QOS fits all their associations: those differ in what "
	                             "they cap, or have a limit that it would cancel."),
	                 "Give the associations the same limits, or set CapScope=association.");
}

static char *unlisted_copy(const struct finding *finding)
{
	const struct cap_qos_set *wanted = finding->user->cap_qos;

	for (size_t i = 0; i < wanted->count; i++)
		for (size_t row = 0; row < finding->user->count; row++)
			if (wanted->items[i].members[row] &&
			    !text_list_has(finding->user->rows[row].cap_qos,
			                   wanted->items[i].name.text))
				return must_format(
					"An association does not list its cap QOS yet. If that "
					"lasts, run: steward apply");
	return NULL;
}

char *reach_cause(struct totals *totals, struct user_totals *user, size_t measure)
{
	/* The last always has an answer. */
	static char *(*const causes[])(const struct finding *) = {
		replaced_cap,      missing_value,   no_cap_qos_at_all, old_release, unlisted_copy,
		pool_counts_apart, partition_limit, uncopied_qos,      several_qos, unlike_rows,
	};
	static char *(*const in_pool[])(const struct finding *) = {
		counts_before_pool, no_pool_copy, unlisted_copy, several_pool_copies};
	struct finding finding = {.totals = totals,
	                          .user = user,
	                          .measure = &totals->measures[measure],
	                          .total = totals_largest(user, NULL, measure).amount};
	struct route *routes = reach_routes(totals, user, measure, &finding.count);
	char *cause = NULL;

	finding.routes = routes;
	cap_qos_of_user(totals, user);
	for (size_t i = 0; !cause; i++)
		cause = (finding.measure->pool ? in_pool : causes)[i](&finding);
	free(routes);
	return cause;
}

/* The users who share a cause. */
struct group {
	char *cause;
	struct names named;
	size_t count;
};

struct groups {
	struct group *items;
	size_t count;
	struct map by_user; /* of the users who are alike, by their address: the group's number */
};

static struct group *group_of(struct groups *groups, struct totals *totals,
                              struct user_totals *user, size_t measure)
{
	char key[24];

	snprintf(key, sizeof(key), "%p", (void *)user);

	struct map_entry *known = map_add(&groups->by_user, key);

	if (known->number)
		return &groups->items[known->number - 1];

	char *cause = reach_cause(totals, user, measure);
	size_t at = 0;

	while (at < groups->count && strcmp(groups->items[at].cause, cause) != 0)
		at++;
	if (at == groups->count)
		ARRAY_ADD(groups->items, groups->count)->cause = cause;
	else
		free(cause);
	known->number = at + 1;
	return &groups->items[at];
}

static void note_user(struct groups *groups, struct totals *totals, const struct site_assoc *rows,
                      size_t count, size_t first_measure, size_t most_named)
{
	struct user_totals *user = totals_of_user(totals, rows, count);
	const struct reach *reach = reach_of_user(totals, user);
	size_t at = first_measure;

	while (at < totals->all_count && reach[at].amount <= reach[at].total.amount)
		at++;
	if (at == totals->all_count)
		return;

	const struct measure *measure = &totals->measures[at];
	struct group *group = group_of(groups, totals, user, at);

	if (++group->count <= most_named)
		names_add_line(
			&group->named, "%s (%s=%s with a cap of %s%s%s)", rows->user, measure->name,
			tres_amount_text(measure->tres_id, reach[at].amount).text,
			tres_amount_text(measure->tres_id, reach[at].total.amount).text,
			measure->pool ? " in pool " : "", measure->pool ? measure->pool->name : "");
}

enum reach_scope reach_promised(const struct view *view)
{
	return view->settings.cap_scope == CAP_SCOPE_USER ? REACH_EVERYWHERE : REACH_IN_POOLS;
}

void advise_reach(struct totals *totals, enum reach_scope scope, size_t most_named,
                  struct names *advice)
{
	const struct site *site = totals->site;
	const size_t first = scope == REACH_IN_POOLS ? totals->measure_count : 0;
	struct groups groups = {0};

	for (size_t i = site->account_count, count;
	     first < totals->all_count && i < site->assoc_count; i += count) {
		count = site_rows_of_user(site, i);
		note_user(&groups, totals, &site->assocs[i], count, first, most_named);
	}
	for (size_t i = 0; i < groups.count; i++) {
		struct group *group = &groups.items[i];

		if (group->count > group->named.count)
			names_add_line(&group->named, "%zu more",
			               group->count - group->named.count);

		char *list = names_join(&group->named, ", ");

		names_add_line(advice, "%zu user%s can exceed their cap: %s. %s", group->count,
		               text_plural(group->count), list, group->cause);
		free(list);
		free(group->cause);
		names_clear(&group->named);
	}
	free(groups.items);
	map_clear(&groups.by_user, NULL);
	advise_pool_copies(totals, advice);
}
