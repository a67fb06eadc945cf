#include "common/caps/reach_advice.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/caps/job_qos.h"
#include "common/site/own_qos.h"

/* One user's routes for one measure. */
struct finding {
	struct totals *totals;
	struct user_totals *user;
	size_t index;
	const struct measure *measure;
	uint64_t total;
	struct routes routes;
};

#define EACH_ROUTE(route, finding)                                                                 \
	const struct route *route = (finding)->routes.items;                                       \
	(route) && (route) < (finding)->routes.items + (finding)->routes.count;                    \
	(route)++

static bool is_stewards(const struct finding *finding, const struct site_qos *qos)
{
	return qos->is_exception || own_qos_is(finding->totals->site, qos->name);
}

static bool has_several_assocs(const struct finding *finding)
{
	for (EACH_ROUTE(route, finding))
		if (route->assoc != finding->routes.items->assoc)
			return true;
	return false;
}

/* A route on which a QOS of the site's lets a job past the association's cap. */
static const struct route *overridden_route(const struct finding *finding)
{
	for (EACH_ROUTE(route, finding))
		if (route->override && !is_stewards(finding, route->override) &&
		    route->own.value > finding->total && route->per_user.value > finding->total)
			return route;
	return NULL;
}

/* Whether only a partition's QOS could hold this user, and one is asked to. */
static bool needs_partition_qos(const struct finding *finding)
{
	return !finding->measure->pool && measure_fits_partition_qos(finding->measure) &&
	       finding->totals->view->settings.cap_scope == CAP_SCOPE_USER &&
	       (has_several_assocs(finding) || overridden_route(finding));
}

/* A partition that names a missing QOS stops slurmctld, so the line is given only once it exists.
 */
static void unnamed_qos(const struct finding *finding, struct names *causes)
{
	const struct totals *totals = finding->totals;
	const struct site_qos *qos = totals_pool_qos(totals, NULL);
	bool lacks_qos = false;

	for (EACH_ROUTE(route, finding))
		lacks_qos |= !route->job.partition_qos;
	if (!needs_partition_qos(finding))
		return;
	if (totals->view->settings.cap_qos == CAP_QOS_NO)
		names_add(causes,
		          "Under CapQOS=no nothing counts their associations together. Take "
		          "that from the policy and put the lines that \"steward apply\" "
		          "then prints into slurm.conf, or set CapScope=association.");
	else if (lacks_qos && (!qos || !qos->id))
		names_add(causes,
		          "Only a partition's QOS counts their jobs together. Put the lines "
		          "that \"steward apply\" prints into slurm.conf.");
	else if (lacks_qos)
		names_add_line(
			causes,
			"Only a partition's QOS counts their jobs together. If a cap for each "
			"association will do, set CapScope=association. Else put this line "
			"above the partitions in slurm.conf, and run scontrol reconfigure: "
			"PartitionName=DEFAULT QOS=%s",
			qos->name);
}

static void left_out_limit(const struct finding *finding, struct names *causes)
{
	struct totals *totals = finding->totals;
	const struct measure *measure = finding->measure;
	const struct setting usual = measure_in_policy(measure, limits_of_cluster(totals->limits));
	struct names clauses = {0};

	if (needs_partition_qos(finding) && usual.number != AMOUNT_UNSET)
		job_qos_cancelled(totals->site, totals->cluster, NULL, &usual, &clauses);
	for (size_t i = 0; i < clauses.count; i++)
		names_add_line(causes, "The cluster's QOS leaves this limit out, since %s",
		               clauses.items[i]);
	names_clear(&clauses);
}

static void unwritten_values(const struct finding *finding, struct names *causes)
{
	const struct exceptions *all = exceptions_of_user(finding->totals, finding->user);
	bool is_missing = false;

	for (EACH_ROUTE(route, finding))
		is_missing |= !finding->measure->pool &&
		              measure_on_assoc(finding->measure, route->job.assoc) == AMOUNT_UNSET;
	for (size_t i = 0; i < all->count; i++)
		is_missing |= !all->items[i].obstacle &&
		              !exception_in_effect(finding->totals, finding->user, &all->items[i]);
	if (is_missing)
		names_add(causes, "An association does not have the policy's values yet. If that "
		                  "lasts, run: steward apply");
}

static void missing_hook(const struct finding *finding, struct names *causes)
{
	if (finding->measure->pool && !finding->totals->has_hook)
		names_add(causes,
		          "Only steward's plugin gives a user a value of their own in a pool. It "
		          "needs Mode=enforce, and in slurm.conf JobSubmitPlugins=steward.");
}

static char *meant_by_policy(const struct finding *finding)
{
	if (finding->measure->pool || finding->totals->view->settings.cap_scope == CAP_SCOPE_USER)
		return NULL;
	return must_strdup("Under CapScope=association each association has the whole cap. "
	                   "CapScope=user makes it one total.");
}

static char *overridden_cap(const struct finding *finding)
{
	const struct route *route = overridden_route(finding);

	return route ? must_format("QOS %s sets %s, which overrides the cap.",
	                           route->override->name, field_name(route->override_field))
	             : NULL;
}

static char *set_by_hand(const struct finding *finding)
{
	for (EACH_ROUTE(route, finding))
		if (!finding->measure->pool && route->per_user.value > finding->total &&
		    measure_on_assoc(finding->measure, route->job.assoc) > finding->total)
			return must_strdup(
				"An association has a higher value, which was set by hand.");
	return NULL;
}

static char *uncounted_by_slurm(const struct finding *finding)
{
	const uint32_t release = field_first_release(finding->measure->per_user);
	const char *key = fields[finding->measure->per_user].key;

	if (finding->measure->no_qos_counts)
		return must_format(
			"Slurm counts %s over several associations only from %u.%02u on.", key,
			release / 100, release % 100);
	if (measure_fits_partition_qos(finding->measure) || finding->measure->pool)
		return NULL;
	return must_format(
		"Slurm takes no %s from a partition's QOS, so each association counts by "
		"itself.",
		key);
}

static char *sites_own_count(const struct finding *finding)
{
	for (EACH_ROUTE(route, finding)) {
		const struct site_qos *qos = route->per_user.holder.qos;

		if (qos && !is_stewards(finding, qos))
			return must_format("QOS %s has a %s of its own, and is counted apart.",
			                   qos->name, field_name(finding->measure->per_user));
	}
	return NULL;
}

static char *uncopied_qos(const struct finding *finding)
{
	const struct exceptions *all = exceptions_of_user(finding->totals, finding->user);

	for (const struct exception *lacking = all->items; lacking < all->items + all->count;
	     lacking++)
		if (lacking->obstacle && lacking->values[finding->index].origin)
			return must_format(
				"QOS %s cannot be copied to carry their value, since %s.",
				lacking->original->name, lacking->obstacle);
	return NULL;
}

static char *exception_counts_apart(const struct finding *finding)
{
	for (EACH_ROUTE(route, finding))
		if (route->per_user.holder.qos && route->per_user.holder.qos->is_exception)
			return must_strdup(
				"Slurm counts an exception QOS by itself. Jobs in another QOS come "
				"on "
				"top: in a second job QOS, or in their own because they list other "
				"partitions too, or began earlier.");
	return NULL;
}

static char *partitions_count_apart(const struct finding *finding)
{
	for (EACH_ROUTE(route, finding))
		if (route->job.partition_qos != finding->routes.items->job.partition_qos)
			return must_strdup(
				"They have several associations, and each pool or partition "
				"with a QOS of its own is counted apart.");
	return NULL;
}

static char *looser_partition_qos(const struct finding *finding)
{
	const struct site_qos *qos = finding->routes.items->job.partition_qos;

	return must_format("QOS %s of their partitions does not have their value: \"steward plan\" "
	                   "says why.",
	                   qos ? qos->name : "none");
}

/* Adds every cause that has a cure to with_cure, so that following them all is enough. If there is
 * no such cause, returns one without a cure, for the caller to free. */
static char *find_causes(struct totals *totals, struct user_totals *user, size_t index,
                         struct names *with_cure)
{
	/* Tried in turn. The last always gives a cause. */
	static char *(*const others[])(const struct finding *) = {
		meant_by_policy,        overridden_cap,         set_by_hand,
		uncounted_by_slurm,     uncopied_qos,           sites_own_count,
		exception_counts_apart, partitions_count_apart, looser_partition_qos,
	};
	const struct finding finding = {totals,
	                                user,
	                                index,
	                                &totals->measures[index],
	                                totals_largest(user, index).number,
	                                reach_routes(totals, user, index)};
	char *other = NULL;

	unwritten_values(&finding, with_cure);
	missing_hook(&finding, with_cure);
	left_out_limit(&finding, with_cure);
	unnamed_qos(&finding, with_cure);
	for (size_t i = 0; !with_cure->count && !other; i++)
		other = others[i](&finding);
	free(finding.routes.items);
	return other;
}

char *reach_cause(struct totals *totals, struct user_totals *user, size_t measure)
{
	struct names with_cure = {0};
	char *other = find_causes(totals, user, measure, &with_cure);
	char *cause = other ? other : names_join(&with_cure, " ");

	names_clear(&with_cure);
	return cause;
}

/* The users who share a cause. */
struct group {
	char *cause;
	const char *verb;
	bool is_problem;
	struct names named;
	size_t count;
	const char *last_user;
};

/* What users who are alike have in common: a group, and the figures that follow their names. */
struct membership {
	size_t group;
	struct label figures;
};

struct memberships {
	struct membership *items;
	size_t count;
};

struct groups {
	struct group *items;
	size_t count;
	struct map by_totals; /* from the address of a struct user_totals to its memberships */
};

static void join_group(struct groups *groups, const char *verb, const char *cause, bool is_problem,
                       const struct label *figures, struct memberships *memberships)
{
	size_t at = 0;

	while (at < groups->count && strcmp(groups->items[at].cause, cause) != 0)
		at++;
	if (at == groups->count)
		*ARRAY_ADD(groups->items, groups->count) =
			(struct group){must_strdup(cause), verb, .is_problem = is_problem};
	*ARRAY_ADD(memberships->items, memberships->count) = (struct membership){at, *figures};
}

static void judge_reach(struct groups *groups, struct totals *totals, struct user_totals *user,
                        size_t index, struct memberships *memberships)
{
	static const char verb[] = "can exceed their cap";
	const struct measure *measure = &totals->measures[index];
	const struct reach *reach = &reach_of_user(totals, user)[index];
	struct names with_cure = {0};

	if (reach->amount <= reach->total.number)
		return;

	const struct label figures = label_of(
		"%s=%s with a cap of %s%s%s", measure->name,
		tres_amount_text(measure->tres_id, reach->amount).text,
		tres_amount_text(measure->tres_id, reach->total.number).text,
		measure->pool ? " in pool " : "", measure->pool ? measure->pool->name : "");

	char *other = find_causes(totals, user, index, &with_cure);

	for (size_t i = 0; i < with_cure.count; i++)
		join_group(groups, verb, with_cure.items[i], true, &figures, memberships);
	if (other)
		join_group(groups, verb, other, false, &figures, memberships);
	free(other);
	names_clear(&with_cure);
}

/* A line that holds for none of the user's QOS does nothing, so taking it out is a cure. */
static void judge_obstacle(struct groups *groups, const struct exceptions *all,
                           const struct exception *lacking, struct memberships *memberships)
{
	const struct origin *line = lacking->origin;
	const struct label figures = label_of("in pool %s", lacking->pool->name);
	bool holds_elsewhere = false;

	for (size_t i = 0; i < all->count; i++)
		holds_elsewhere |= all->items[i].origin == line && !all->items[i].obstacle;

	const bool is_problem = !holds_elsewhere && line->pool && line->level != LEVEL_CLUSTER;
	char *cause =
		must_format("%s:%u cannot hold for QOS %s, which cannot be copied, since %s.%s",
	                    line->file, line->line, lacking->original->name, lacking->obstacle,
	                    is_problem ? " Give them a QOS that can be, or remove the line." : "");

	join_group(groups, "will have the pool's limits in place of their own", cause, is_problem,
	           &figures, memberships);
	free(cause);
}

static const struct memberships *memberships_of(struct groups *groups, struct totals *totals,
                                                struct user_totals *user)
{
	struct map_entry *known = map_add_format(&groups->by_totals, "%p", (void *)user);

	if (known->pointer)
		return known->pointer;

	struct memberships *memberships = known->pointer = must_alloc(1, sizeof(*memberships));
	const struct exceptions *all = exceptions_of_user(totals, user);

	for (size_t i = 0; i < totals->all_count; i++)
		judge_reach(groups, totals, user, i, memberships);
	for (size_t i = 0; i < all->count; i++)
		if (all->items[i].obstacle && all->items[i].pool)
			judge_obstacle(groups, all, &all->items[i], memberships);
	return memberships;
}

static void free_memberships(void *pointer)
{
	struct memberships *memberships = pointer;

	free(memberships->items);
	free(memberships);
}

static void say_group(struct group *group, struct names *advice)
{
	if (group->count > group->named.count)
		names_add_line(&group->named, "%zu more", group->count - group->named.count);

	char *list = names_join(&group->named, ", ");

	if (advice)
		names_add_line(advice, "%zu user%s %s: %s. %s", group->count,
		               text_plural(group->count), group->verb, list, group->cause);
	free(list);
	free(group->cause);
	names_clear(&group->named);
}

/* An account's total in a pool is counted in each copy that its users have. */
static void note_split_totals(struct totals *totals, struct user_totals *user,
                              struct map *first_copies, struct names *notes)
{
	const struct exceptions *all = exceptions_of_user(totals, user);

	for (const struct exception *copy = all->items; copy < all->items + all->count; copy++) {
		for (size_t i = totals->measure_count; i < totals->all_count; i++) {
			const struct measure *measure = &totals->measures[i];
			const struct origin *line = copy->values[i].origin;

			if (!line || copy->obstacle ||
			    fields[measure->per_user].on_qos != QOS_SHARED)
				continue;

			const char *account = fields[measure->per_user].placing == PLACING_OWN_ASSOC
			                              ? line->name
			                              : user->assocs[copy->assoc].account;
			struct map_entry *first =
				map_add_format(first_copies, "%zu %s", i, account);

			if (!first->pointer)
				first->pointer = must_strdup(copy->qos.name);
			if (!*(const char *)first->pointer ||
			    strcmp(first->pointer, copy->qos.name) == 0)
				continue;
			names_add_line(notes,
			               "%s:%u: account %s can pass its %s in pool %s, since Slurm "
			               "counts each exception QOS of its users by itself, such as "
			               "%s and %s.",
			               line->file, line->line, account, measure->name,
			               measure->pool->name, (const char *)first->pointer,
			               copy->qos.name);
			*(char *)first->pointer = '\0'; /* said once */
		}
	}
}

void advise_reach(struct totals *totals, size_t most_named, struct names *problems,
                  struct names *notes)
{
	const struct site *site = totals->site;
	struct groups groups = {0};
	struct map first_copies = {0};

	for (size_t first = site->account_count, count;
	     totals->all_count && first < site->assoc_count; first += count) {
		count = site_assocs_of_user(site, first);

		const char *name = site->assocs[first].user;
		struct user_totals *user = totals_of_user(totals, &site->assocs[first], count);
		const struct memberships *memberships = memberships_of(&groups, totals, user);

		for (size_t i = 0; i < memberships->count; i++) {
			struct group *group = &groups.items[memberships->items[i].group];

			if (group->last_user != name && ++group->count <= most_named)
				names_add_line(&group->named, "%s (%s)", name,
				               memberships->items[i].figures.text);
			group->last_user = name;
		}
		if (notes)
			note_split_totals(totals, user, &first_copies, notes);
	}
	for (size_t i = 0; i < groups.count; i++)
		say_group(&groups.items[i], groups.items[i].is_problem ? problems : notes);
	free(groups.items);
	map_clear(&groups.by_totals, free_memberships);
	map_clear(&first_copies, free);
}
