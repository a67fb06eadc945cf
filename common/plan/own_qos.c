#include "common/plan/own_qos.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/plan/planner.h"

struct label own_qos_name(const char *cluster, const char *partition)
{
	struct label name;

	snprintf(name.text, sizeof(name.text), "steward-%s%s%s", cluster, partition ? "-" : "",
	         partition ? partition : "");
	text_lower(name.text);
	return name;
}

bool own_qos_is(const char *cluster, const char *qos)
{
	const struct label prefix = own_qos_name(cluster, NULL);
	const size_t length = strlen(prefix.text);

	return strncmp(qos, prefix.text, length) == 0 && (!qos[length] || qos[length] == '-');
}

const struct origin *own_qos_cause(const struct view *view, const char *partition)
{
	const struct rules *rules = rules_find(&view->partitions, partition);

	if (rules && rules->grp_jobs.kind != QUANTITY_UNSET)
		return &rules->grp_jobs.origin;
	if (rules && rules->grp_submit_jobs.kind != QUANTITY_UNSET)
		return &rules->grp_submit_jobs.origin;
	return NULL;
}

static void add_if_missing(struct site *site, const char *partition)
{
	struct site_qos qos = site_qos_blank();

	qos.name = site_intern(site, own_qos_name(site->cluster, partition).text);
	if (!site_find_qos(site, qos.name))
		*ARRAY_ADD(site->qos, site->qos_count) = qos;
}

/* NULL for steward-CLUSTER, and for the QOS of a partition that is gone. */
static const struct site_partition *partition_of(const struct planner *planner,
                                                 const struct site_qos *qos)
{
	const struct site *cluster = planner->input->cluster;

	for (size_t i = 0; i < cluster->partition_count; i++) {
		const struct site_partition *partition = &cluster->partitions[i];

		if (strcmp(own_qos_name(planner->site->cluster, partition->name).text, qos->name) ==
		    0)
			return partition;
	}
	return NULL;
}

void plan_qos_additions(struct planner *planner)
{
	const struct view *view = planner->input->view;
	const struct site *cluster = planner->input->cluster;
	struct site *site = planner->site;
	struct changes *changes = &planner->plan->changes;
	const size_t first_new = site->qos_count;

	if (view->settings.cap_qos)
		add_if_missing(site, NULL);
	for (size_t i = 0; i < cluster->partition_count; i++)
		if (own_qos_cause(view, cluster->partitions[i].name))
			add_if_missing(site, cluster->partitions[i].name);
	for (size_t i = first_new; i < site->qos_count; i++) {
		const struct site_partition *partition = partition_of(planner, &site->qos[i]);

		*ARRAY_ADD(changes->items, changes->count) = (struct change){
			.kind = CHANGE_ADD,
			.holder = {.qos = &site->qos[i]},
			.before = value_unset(FIELD_PARENT, 0),
			.after = value_unset(FIELD_PARENT, 0),
			.origin = partition ? own_qos_cause(view, partition->name)
		                            : &view->cluster.origin,
		};
	}
}

/* Over every user, and every account for the users it may get. The QOS holds everyone, so it may
 * be below nobody's cap: not one that was set by hand, and not a missing one. */
static struct limit largest_cap(struct planner *planner, const struct tres_kind *kind)
{
	const struct site *site = planner->site;
	const struct site_assoc *uncapped = NULL;
	struct limit largest = {0, NULL};
	uint64_t on_rows = 0;

	for (size_t i = 0; i < site->assoc_count; i++) {
		const struct site_assoc *row = &site->assocs[i];
		const struct limit cap = limits_cap(
			limits_for(planner->limits, row->user, row->account, NULL), kind->id);
		const uint64_t own = tres_set_get(row->grp_tres, kind->id);

		if (cap.amount != AMOUNT_UNSET && (!largest.origin || cap.amount > largest.amount))
			largest = cap;
		if (!row->user || strcmp(row->user, "root") == 0)
			continue;
		if (own == AMOUNT_UNSET && cap.amount == AMOUNT_UNSET)
			uncapped = row;
		else if (own != AMOUNT_UNSET && own > on_rows)
			on_rows = own;
	}
	if (largest.origin && uncapped)
		planner_say(&planner->plan->warnings, largest.origin,
		            "CapQOS cannot limit %s, since %s has no cap on it. Give everyone a "
		            "cap, however large.",
		            kind->name, holder_label((struct holder){.assoc = uncapped}).text);
	if (!largest.origin || uncapped)
		largest.amount = AMOUNT_UNSET;
	else if (on_rows > largest.amount)
		largest.amount = on_rows;
	return largest;
}

static struct user_limits largest_caps(struct planner *planner)
{
	const struct tres_table *tres = &planner->input->cluster->tres;
	struct cap *caps = arena_alloc(&planner->plan->arena, tres->count * sizeof(*caps));
	struct user_limits largest = {.caps = caps};

	for (size_t i = 0; planner->input->view->settings.cap_qos && i < tres->count; i++) {
		const struct limit limit = largest_cap(planner, &tres->items[i]);

		if (limit.origin)
			caps[largest.cap_count++] = (struct cap){tres->items[i].id, limit};
	}
	return largest;
}

static void plan_qos_caps(struct planner *planner, struct site_qos *qos,
                          const struct user_limits *largest)
{
	const struct tres_set *present = qos->max_tres_per_user;

	for (size_t i = 0; i < largest->cap_count; i++)
		decide_qos(planner, qos,
		           wish_of_limit(FIELD_MAX_TRES_PER_USER, largest->caps[i].tres_id,
		                         largest->caps[i].limit));
	for (size_t i = 0; i < tres_set_count(present); i++) {
		const uint32_t id = present->items[i].id;
		const struct limit limit = limits_cap(largest, id);

		if (!limit.origin)
			decide_qos(planner, qos, wish_of_limit(FIELD_MAX_TRES_PER_USER, id, limit));
	}
}

/* A QOS replaces the cluster's count only if it sets one, so "unlimited" needs a number. */
static void plan_qos_totals(struct planner *planner, struct site_qos *qos,
                            const struct site_partition *partition)
{
	static const struct rules no_rules;
	const struct view *view = planner->input->view;
	const struct rules *found =
		partition ? rules_find(&view->partitions, partition->name) : NULL;
	const struct rules *rules = found ? found : &no_rules;
	const struct node_shapes *nodes = partition ? &partition->nodes : NULL;

	decide_qos(planner, qos,
	           wish_of_count(FIELD_GRP_JOBS, limits_count(&rules->grp_jobs, nodes),
	                         view->cluster.grp_jobs.kind != QUANTITY_UNSET));
	decide_qos(planner, qos,
	           wish_of_count(FIELD_GRP_SUBMIT_JOBS,
	                         limits_count(&rules->grp_submit_jobs, nodes),
	                         view->cluster.grp_submit_jobs.kind != QUANTITY_UNSET));
}

void plan_qos_values(struct planner *planner)
{
	struct site *site = planner->site;
	const struct user_limits largest = largest_caps(planner), none = {0};
	const struct label shared = own_qos_name(site->cluster, NULL);

	for (size_t i = 0; i < site->qos_count; i++) {
		struct site_qos *qos = &site->qos[i];

		if (!own_qos_is(site->cluster, qos->name))
			continue;

		const struct site_partition *partition = partition_of(planner, qos);
		const bool in_service = partition || strcmp(qos->name, shared.text) == 0;

		plan_qos_caps(planner, qos, in_service ? &largest : &none);
		plan_qos_totals(planner, qos, partition);
	}
}
