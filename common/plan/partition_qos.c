/* The QOS that steward keeps for partitions to name: their job counts, and under CapQOS=yes the
 * totals that hold every user there. */
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/plan/cap_qos.h"
#include "common/plan/own_qos.h"
#include "common/plan/planner.h"

static void add_if_missing(struct planner *planner, const char *partition)
{
	struct site *site = planner->site;
	struct site_qos qos = site_qos_blank();
	struct label name = own_qos_name(site, partition);

	if (planner_name_clashes(planner, name.text))
		name = own_qos_spell(OWN_QOS_APART, site->cluster, partition);
	qos.name = site_intern(site, name.text);
	qos.description = "kept by steward";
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

		if (strcmp(own_qos_name(planner->site, partition->name).text, qos->name) == 0)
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
		add_if_missing(planner, NULL);
	for (size_t i = 0; i < cluster->partition_count; i++)
		if (own_qos_cause(view, cluster->partitions[i].name))
			add_if_missing(planner, cluster->partitions[i].name);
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
static struct limit largest_cap(struct planner *planner, const struct measure *measure)
{
	const struct site *site = planner->site;
	const struct site_assoc *uncapped = NULL;
	struct limit largest = {0, NULL};
	uint64_t on_rows = 0;

	for (size_t i = 0; i < site->assoc_count; i++) {
		const struct site_assoc *row = &site->assocs[i];
		const struct limit cap =
			limits_cap(limits_for(planner->limits, row->user, row->account, NULL),
		                   measure->tres_id);
		const uint64_t own = tres_set_get(row->grp_tres, measure->tres_id);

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
		            measure->name, holder_label((struct holder){.assoc = uncapped}).text);
	if (!largest.origin || uncapped)
		largest.amount = AMOUNT_UNSET;
	else if (on_rows > largest.amount)
		largest.amount = on_rows;
	return largest;
}

static bool is_in_service(const struct planner *planner, const struct site_qos *qos)
{
	return strcmp(qos->name, own_qos_name(planner->site, NULL).text) == 0 ||
	       partition_of(planner, qos);
}

/* What CapQOS=yes puts on the partitions for one measure. */
struct shared_total {
	struct setting value;
	const struct origin *origin;
	bool is_largest;
};

struct shared_totals {
	struct shared_total *items; /* by measure */
	size_t count;
};

static void set_total(struct shared_total *total, struct limit limit, bool is_largest)
{
	total->value.number = limit.amount;
	total->origin = limit.origin;
	total->is_largest = is_largest;
}

/* The cluster's value, where cap QOS can carry the exceptions. */
static struct shared_totals first_totals(struct planner *planner, const struct totals *totals)
{
	struct shared_totals shared = {
		.items = arena_alloc(&planner->plan->arena,
	                             totals->measure_count * sizeof(*shared.items)),
		.count = totals->measure_count};

	for (size_t i = 0; i < shared.count; i++) {
		const struct measure *measure = &totals->measures[i];
		const struct limit usual =
			measure_in_policy(measure, limits_of_cluster(planner->limits));

		shared.items[i].value = value_unset(measure->per_user, measure->tres_id);
		if (totals->uses_cap_qos && usual.amount != AMOUNT_UNSET)
			set_total(&shared.items[i], usual, false);
		else if (measure->tres_id)
			set_total(&shared.items[i], largest_cap(planner, measure), true);
	}
	return shared;
}

/* Gives way to one user. False if the value is as it was. */
static bool give_way(struct planner *planner, const struct measure *measure,
                     enum partition_fault fault, const char *user, struct shared_total *total)
{
	if (fault == PARTITION_FITS || !value_is_set(&total->value) ||
	    (fault == PARTITION_TOO_LOW && total->is_largest))
		return false;
	if (fault == PARTITION_TOO_LOW && measure->tres_id) {
		set_total(total, largest_cap(planner, measure), true);
		return true;
	}
	planner_say(
		&planner->plan->warnings, total->origin,
		fault == PARTITION_TOO_LOW
			? "CapQOS cannot limit %s, since %s has more, and cannot get a cap QOS."
			: "CapQOS cannot limit %s, since it would cancel a lower limit that %s has "
			  "on a QOS or an association. Flags=OverPartQOS on a QOS keeps its own.",
		measure->name, user);
	total->value.number = AMOUNT_UNSET;
	return true;
}

/* Tries the values on every user. False if one had to give way, so that all must be tried again. */
static bool try_totals(struct planner *planner, struct shared_totals *shared)
{
	struct planned_totals planned;
	bool changed = false;

	planner_open_totals(planner, &planned);

	const struct site *site = &planned.site;

	if (!shared->items)
		*shared = first_totals(planner, planned.totals);
	for (size_t i = 0; i < site->qos_count; i++)
		for (size_t j = 0; j < shared->count && is_in_service(planner, &site->qos[i]); j++)
			value_put_qos(planner->site, &site->qos[i], &shared->items[j].value);
	for (size_t first = site->account_count, count; !changed && first < site->assoc_count;
	     first += count) {
		count = site_rows_of_user(site, first);

		const struct cap_qos_set *set = cap_qos_of_user(
			planned.totals,
			totals_of_user(planned.totals, &site->assocs[first], count));

		for (size_t i = 0; i < shared->count; i++)
			changed |= give_way(planner, &planned.totals->measures[i], set->faults[i],
			                    site->assocs[first].user, &shared->items[i]);
	}
	planner_close_totals(&planned);
	return !changed;
}

static void plan_qos_total(struct planner *planner, struct site_qos *qos,
                           const struct shared_totals *shared, enum field field, uint32_t tres_id)
{
	struct desired_value desired = {value_unset(field, tres_id), NULL};

	for (size_t i = 0; i < shared->count; i++) {
		const struct shared_total *total = &shared->items[i];

		if (total->value.field == field && total->value.tres_id == tres_id)
			desired = (struct desired_value){total->value, total->origin};
	}
	decide_qos(planner, qos, desired);
}

static void plan_qos_caps(struct planner *planner, struct site_qos *qos,
                          const struct shared_totals *shared)
{
	const struct tres_table *tres = &planner->site->tres;

	for (size_t i = 0; i < tres->count; i++)
		plan_qos_total(planner, qos, shared, FIELD_MAX_TRES_PER_USER, tres->items[i].id);
	plan_qos_total(planner, qos, shared, FIELD_MAX_JOBS_PER_USER, 0);
	plan_qos_total(planner, qos, shared, FIELD_MAX_SUBMIT_JOBS_PER_USER, 0);
}

/* A QOS replaces the cluster's count only if it sets one, so "unlimited" needs a number. */
static void plan_qos_counts(struct planner *planner, struct site_qos *qos,
                            const struct site_partition *partition)
{
	const struct view *view = planner->input->view;
	const struct rules *rules =
		partition ? rules_find(&view->partitions, partition->name) : NULL;

	for (enum field field = 0; field < FIELD_COUNT; field++)
		if (fields[field].placing == PLACING_OWN_ROW)
			decide_qos(planner, qos,
			           desired_below(field, 0,
			                         limits_count(rules_limit(rules, field, NULL),
			                                      partition ? &partition->nodes : NULL),
			                         rules_limit(&view->cluster, field, NULL)->kind !=
			                                 QUANTITY_UNSET));
}

/* The partitions' job counts come first, since they decide whether a user's own can be kept. */
void plan_qos_values(struct planner *planner)
{
	struct site *site = planner->site;
	struct shared_totals shared = {0}, none = {0};

	for (size_t i = 0; i < site->qos_count; i++)
		if (own_qos_partition(site->cluster, site->qos[i].name))
			plan_qos_counts(planner, &site->qos[i],
			                partition_of(planner, &site->qos[i]));
	while (planner->input->view->settings.cap_qos && !try_totals(planner, &shared))
		;
	for (size_t i = 0; i < site->qos_count; i++)
		if (own_qos_partition(site->cluster, site->qos[i].name))
			plan_qos_caps(planner, &site->qos[i],
			              is_in_service(planner, &site->qos[i]) ? &shared : &none);
}
