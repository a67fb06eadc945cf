/* The changes that give users their cap QOS. Such a QOS, and an association's entry for it, are
 * steward's by name, and have no record. The plan only adds them: when they can go depends on the
 * jobs and on the hook, which tools/write/cap_qos_cleanup.c looks at. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/caps/cap_qos.h"
#include "common/plan/planner.h"
#include "common/site/in_force.h"
#include "common/site/qos.h"
#include "common/site/qos_list.h"
#include "common/state/ownership.h"

void planner_open_totals(struct planner *planner, struct planned_totals *planned)
{
	const struct plan_input *input = planner->input;

	planned->site = *planner->site;
	planned->site.assocs = site_rows_in_force(planner->site);
	planned->site.qos = must_alloc(planner->site->qos_count, sizeof(*planned->site.qos));
	for (size_t i = 0; i < planner->site->qos_count; i++)
		planned->site.qos[i] = planner->site->qos[i];
	planned->totals = totals_create(input->view, input->cluster, &planned->site,
	                                totals_hook_is_loaded(input->cluster));
}

void planner_close_totals(struct planned_totals *planned)
{
	totals_destroy(planned->totals);
	free(planned->site.assocs);
	free(planned->site.qos);
}

/* For a value that no line asks for. One that an admin set is not listed, lest it be adopted, but
 * an equal one is recognized after a loss of the record. */
static void decide_helper(struct planner *planner, struct site_assoc *row,
                          struct desired_value desired)
{
	const struct holder holder = {.assoc = row};
	const struct setting present = value_read(holder, desired.value.field, 0);

	if (!value_is_set(&present) || ownership_covers(planner->input->owned, holder, &present) ||
	    (planner->rebuilding && value_same(&present, &desired.value)))
		decide_assoc(planner, row, desired);
}

/* A count of a user's jobs, which a QOS replaces if it has one for each user or each account. */
struct job_count {
	enum field on_assoc, grp, per_user;
	const struct origin *in_pool_or_qos; /* a line that gives a QOS such a count */
};

static bool replaces(const struct job_count *count, enum field field)
{
	return field == count->per_user || field == field_per_account(count->grp);
}

static const struct origin *find_replacing_line(const struct totals *totals,
                                                const struct job_count *count)
{
	const struct rules_list *named = &totals->view->qos;

	for (size_t i = totals->measure_count; i < totals->all_count; i++)
		if (replaces(count, totals->measures[i].per_user))
			return totals->measures[i].pool->cause;
	for (const struct rules *rules = named->items;
	     totals->uses_cap_qos && rules && rules < named->items + named->count; rules++)
		for (size_t i = 0; i < rules->limit_count; i++)
			if (replaces(count, rules->limits[i].field))
				return &rules->limits[i].quantity.origin;
	return NULL;
}

/* The line for which a QOS of steward's may carry this count for the user, or NULL. */
static const struct origin *may_be_replaced(const struct totals *totals,
                                            const struct user_totals *user,
                                            const struct job_count *count)
{
	for (size_t i = 0; totals->uses_cap_qos && i < totals->measure_count; i++) {
		const struct measure *measure = &totals->measures[i];
		const struct origin *own = totals_largest(user, NULL, i).origin;
		const struct limit of_cluster =
			measure_in_policy(measure, limits_of_cluster(totals->limits));

		if (measure->per_user != count->per_user)
			continue;
		if (own && (user->count > 1 || totals->view->settings.cap_qos))
			return own;
		if (totals->view->settings.cap_qos && of_cluster.amount != AMOUNT_UNSET)
			return of_cluster.origin;
	}
	return count->in_pool_or_qos;
}

/* A QOS's MaxJobsPerUser replaces MaxJobs, but not GrpJobs, which on a user's row counts the same
 * jobs. So MaxJobs, which may be a block, is repeated there. Likewise for submitted jobs. */
static void repeat_count(struct planner *planner, const struct totals *totals,
                         const struct user_totals *user, size_t at, const struct job_count *count)
{
	const struct site_assoc *row = &totals->site->assocs[at];
	const uint64_t own = value_read((struct holder){.assoc = row}, count->on_assoc, 0).number;
	const struct origin *origin = own < COUNT_LARGEST && strcmp(row->user, "root") != 0
	                                      ? may_be_replaced(totals, user, count)
	                                      : NULL;

	decide_helper(planner, &planner->site->assocs[at],
	              desired_of_limit(count->grp, 0,
	                               (struct limit){origin ? own : AMOUNT_UNSET, origin}));
}

void plan_repeated_counts(struct planner *planner)
{
	struct job_count counts[] = {
		{FIELD_MAX_JOBS, FIELD_GRP_JOBS, FIELD_MAX_JOBS_PER_USER, NULL},
		{FIELD_MAX_SUBMIT_JOBS, FIELD_GRP_SUBMIT_JOBS, FIELD_MAX_SUBMIT_JOBS_PER_USER,
	         NULL},
	};
	const struct site *site = planner->site;
	struct planned_totals planned;

	planner_open_totals(planner, &planned);
	for (size_t i = 0; i < COUNT_OF(counts); i++)
		counts[i].in_pool_or_qos = find_replacing_line(planned.totals, &counts[i]);
	for (size_t first = site->account_count, count; first < site->assoc_count; first += count) {
		count = site_rows_of_user(site, first);

		const struct user_totals *user =
			totals_of_user(planned.totals, &planned.site.assocs[first], count);

		for (size_t at = first; at < first + count; at++)
			for (size_t i = 0; i < COUNT_OF(counts); i++)
				repeat_count(planner, planned.totals, user, at, &counts[i]);
	}
	planner_close_totals(&planned);
}

static void put_values(struct site *site, const struct totals *totals, const struct cap_qos *wanted,
                       size_t first, size_t end, struct site_qos *copy)
{
	for (size_t i = first; i < end; i++) {
		const struct measure *measure = &totals->measures[i];

		if (wanted->values[i].amount != AMOUNT_UNSET)
			value_put_qos(site, copy,
			              &(struct setting){measure->per_user, measure->tres_id,
			                                wanted->values[i].amount, NULL});
	}
}

/* OverPartQOS would put the copy's limits in place of the pool's, which went first without it. */
static void leave_to_pool(struct site *site, const struct site_qos *pool_qos, struct site_qos *copy)
{
	for (struct setting value = VALUE_START;
	     value_next((struct holder){.qos = pool_qos}, &value);) {
		const struct setting unset = value_unset(value.field, value.tres_id);

		if (!field_needs_job_qos(value.field))
			value_put_qos(site, copy, &unset);
	}
}

static struct site_qos make_copy(struct site *site, const struct totals *totals,
                                 const struct cap_qos *wanted)
{
	struct site_qos copy = *wanted->original;

	copy.id = 0;
	copy.name = site_intern(site, wanted->name.text);
	copy.is_cap = true;
	copy.original = wanted->original->name;
	/* Slurm 22.05 gives a job the description as SLURM_JOB_QOS. */
	copy.description = copy.name;
	if (wanted->over_partition_qos)
		copy.flags = qos_list_with(site, copy.flags, "", QOS_OVER_PARTITION);
	put_values(site, totals, wanted, 0, totals->measure_count, &copy);
	if (wanted->pool && !wanted->is_first_elsewhere)
		leave_to_pool(site, totals_pool_qos(totals, wanted->pool), &copy);
	put_values(site, totals, wanted, totals->measure_count, totals->all_count, &copy);
	/* As it is read back. */
	if (!copy.priority)
		copy.priority = COUNT_UNSET;
	return copy;
}

static void add_change(struct planner *planner, enum change_kind kind, struct holder holder,
                       const struct setting *after, const struct origin *origin)
{
	struct changes *changes = &planner->plan->changes;

	*ARRAY_ADD(changes->items, changes->count) = (struct change){
		.kind = kind,
		.holder = holder,
		.before = value_read(holder, after->field, after->tres_id),
		.after = *after,
		.origin = origin,
	};
}

static void update_copy(struct planner *planner, struct site_qos *stored, struct site_qos copy,
                        const struct origin *origin)
{
	const struct holder holder = {.qos = stored};

	for (struct setting wanted = VALUE_START;
	     value_next_of_either((struct holder){.qos = &copy}, holder, &wanted);) {
		const struct setting present = value_read(holder, wanted.field, wanted.tres_id);

		if (!value_same(&present, &wanted))
			add_change(planner, CHANGE_SET, holder, &wanted, origin);
	}
	copy.id = stored->id;
	*stored = copy;
}

struct cap_planner {
	struct planner *planner;
	struct totals *totals;
	struct map planned; /* names */
};

static const struct origin *cause_of(const struct planner *planner, const struct cap_qos *wanted)
{
	return wanted->origin ? wanted->origin : &planner->input->view->cluster.origin;
}

/* A new QOS stands in the plan's arena, since changes point into the site's array. */
static void plan_copy(struct cap_planner *cap, const struct cap_qos *wanted)
{
	struct planner *planner = cap->planner;
	struct site *site = planner->site;

	if (map_add(&cap->planned, wanted->name.text)->number++)
		return;

	const struct site_qos copy = make_copy(site, cap->totals, wanted);
	const struct site_qos *stored = totals_find_qos(cap->totals, copy.name);

	if (stored) {
		update_copy(planner, &site->qos[stored - cap->totals->site->qos], copy,
		            cause_of(planner, wanted));
		return;
	}

	struct site_qos *added = arena_alloc(&planner->plan->arena, sizeof(*added));
	const struct setting nothing = value_unset(FIELD_PARENT, 0);

	*added = copy;
	add_change(planner, CHANGE_ADD, (struct holder){.qos = added}, &nothing,
	           cause_of(planner, wanted));
}

/* Slurm gives a job the association's only QOS. With an entry beside it, it would give "normal". */
static void keep_default(struct cap_planner *cap, size_t at, const struct origin *origin)
{
	struct planner *planner = cap->planner;
	struct site_assoc *row = &planner->site->assocs[at];
	const struct site_assoc *in_force = &cap->totals->site->assocs[at];
	const struct site_assoc *account = site_parent(cap->totals->site, in_force);
	const struct rules *rules = rules_find(&planner->input->view->users, row->user);
	const char *only = in_force->qos && !strchr(in_force->qos, ',') ? in_force->qos : NULL;
	struct desired_value desired = desired_default_qos(NULL);

	if (!row->cap_qos || (rules && rules->default_qos.text))
		return;
	/* slurmdbd refuses the account a list without the default, so an old default goes first. */
	if (only && strcmp(only, ROOT_QOS) != 0 && account && !account->default_qos &&
	    (!row->default_qos || strcmp(row->default_qos, only) == 0)) {
		desired.value.text = only;
		desired.origin = origin;
	}
	decide_helper(planner, row, desired);
}

static void plan_entries(struct cap_planner *cap, const struct cap_qos_set *set, size_t index,
                         size_t at)
{
	struct planner *planner = cap->planner;
	struct site_assoc *row = &planner->site->assocs[at];
	const struct origin *origin = &planner->input->view->cluster.origin;
	struct setting entries = value_read((struct holder){.assoc = row}, FIELD_CAP_QOS, 0);

	for (size_t i = 0; i < set->count; i++) {
		const struct cap_qos *wanted = &set->items[i];

		if (!wanted->members[index])
			continue;
		plan_copy(cap, wanted);
		origin = cause_of(planner, wanted);
		if (!text_list_has(entries.text, wanted->name.text))
			entries.text =
				qos_list_with(planner->site, entries.text, "", wanted->name.text);
	}
	if (entries.text != row->cap_qos) {
		add_change(planner, CHANGE_SET, (struct holder){.assoc = row}, &entries, origin);
		row->cap_qos = entries.text;
	}
	keep_default(cap, at, origin);
}

void plan_cap_qos(struct planner *planner)
{
	const struct site *site = planner->site;
	struct planned_totals planned;

	planner_open_totals(planner, &planned);

	struct cap_planner cap = {.planner = planner, .totals = planned.totals};

	for (size_t first = site->account_count, count; first < site->assoc_count; first += count) {
		count = site_rows_of_user(site, first);

		const struct cap_qos_set *set = cap_qos_of_user(
			cap.totals, totals_of_user(cap.totals, &planned.site.assocs[first], count));

		for (size_t i = 0; i < count; i++)
			plan_entries(&cap, set, i, first + i);
	}
	map_clear(&cap.planned, NULL);
	planner_close_totals(&planned);
}
