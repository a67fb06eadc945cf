/* The changes that give users their exception QOS. Such a QOS, and an association's entry for it,
 * are steward's by name, and have no record. A plan deletes neither: an exception ends by losing
 * its values, and tools/write/exception_cleanup.c takes the entry off once its jobs are forgotten.
 */
#include <string.h>

#include "common/base/text.h"
#include "common/caps/lowering.h"
#include "common/plan/planned_totals.h"
#include "common/plan/planner.h"
#include "common/site/exception_name.h"
#include "common/site/qos.h"
#include "common/site/qos_list.h"
#include "common/state/ownership.h"

static void open_totals(struct planner *planner, struct planned_totals *planned)
{
	planned_totals_open(planned, planner->input->view, planner->input->cluster, planner->site,
	                    NAMES_AS_NOW);
}

/* For a value that steward needs though no line asks for it, such as a repeated GrpJobs. Where an
 * admin has set that field, it stays and is not listed, so that --adopt cannot overwrite it. After
 * a loss of the record, a value that equals the desired one is taken as steward's. */
static void decide_helper(struct planner *planner, struct site_assoc *assoc, struct setting desired)
{
	const struct holder holder = {.assoc = assoc};
	const struct setting present = value_read(holder, desired.field, 0);
	const bool may_be_ours =
		planner->rebuilding || ownership_is_unsure(planner->input->owned, holder, &present);

	if (!value_is_set(&present) || ownership_covers(planner->input->owned, holder, &present) ||
	    (may_be_ours && value_same(&present, &desired)))
		decide_assoc(planner, assoc, desired);
}

/* A count of a user's jobs, which a QOS replaces if it has one for each user or each account. */
struct job_count {
	enum field on_assoc, grp, per_user;
	const struct origin *in_pool_or_qos; /* a line that gives a QOS such a count */
};

static const struct origin *find_replacing_line(const struct totals *totals,
                                                const struct job_count *count)
{
	const struct rules_list *named = &totals->view->qos;

	for (size_t i = totals->measure_count; i < totals->all_count; i++)
		if (fields[totals->measures[i].per_user].limit.replaces == count->on_assoc)
			return totals->measures[i].pool->cause;
	for (size_t i = 0; totals_have_exceptions(totals) && i < named->count; i++)
		for (size_t k = 0; k < named->items[i].limit_count; k++)
			if (fields[named->items[i].limits[k].field].limit.replaces ==
			    count->on_assoc)
				return &named->items[i].limits[k].origin;
	return NULL;
}

/* The line for which a QOS of steward's may carry this count for the association, or NULL. Before
 * slurm.conf names the cluster's QOS, only the counts that it would cancel are made ready. */
static const struct origin *may_be_replaced(const struct totals *totals,
                                            const struct user_totals *user,
                                            const struct site_assoc *assoc,
                                            const struct job_count *count)
{
	const bool is_in_use = totals->pools_take_totals || assoc->exception_qos;

	for (size_t i = 0; totals_have_exceptions(totals) && i < totals->measure_count; i++) {
		const struct measure *measure = &totals->measures[i];
		const struct origin *own = totals_largest(user, i).origin;
		const struct setting usual =
			measure_in_policy(measure, limits_of_cluster(totals->limits));

		if (measure->per_user != count->per_user)
			continue;
		if (own && is_in_use)
			return own;
		if (usual.number != AMOUNT_UNSET && totals->has_cluster_qos &&
		    (is_in_use || measure_on_assoc(measure, assoc) < usual.number))
			return own ? own : usual.origin;
	}
	return count->in_pool_or_qos;
}

/* A QOS's MaxJobsPerUser replaces MaxJobs, but not GrpJobs, which on a user's association counts
 * the same jobs. So MaxJobs, which may be a block, is repeated there. Likewise for submitted jobs.
 */
static void repeat_count(struct planner *planner, const struct totals *totals,
                         const struct user_totals *user, size_t at, const struct job_count *count)
{
	const struct site_assoc *assoc = &totals->site->assocs[at];
	const uint64_t own = value_read((struct holder){.assoc = assoc}, count->on_assoc, 0).number;
	const struct origin *origin = own < COUNT_LARGEST && strcmp(assoc->user, "root") != 0
	                                      ? may_be_replaced(totals, user, assoc, count)
	                                      : NULL;

	decide_helper(planner, &planner->site->assocs[at],
	              (struct setting){count->grp, .number = origin ? own : AMOUNT_UNSET,
	                               .origin = origin});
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

	open_totals(planner, &planned);
	for (size_t i = 0; i < COUNT_OF(counts); i++)
		counts[i].in_pool_or_qos = find_replacing_line(planned.totals, &counts[i]);
	for (size_t first = site->account_count, count; first < site->assoc_count; first += count) {
		count = site_assocs_of_user(site, first);

		const struct user_totals *user =
			totals_of_user(planned.totals, &planned.site.assocs[first], count);

		for (size_t at = first; at < first + count; at++)
			for (size_t i = 0; i < COUNT_OF(counts); i++)
				repeat_count(planner, planned.totals, user, at, &counts[i]);
	}
	planned_totals_close(&planned);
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

struct exception_planner {
	struct planner *planner;
	struct totals *totals;
	struct map wanted;  /* the names of the copies that someone needs */
	struct map waiting; /* see lowering.h; empty without the jobs */
};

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

/* Whether the copy must do without OverPartQOS for now: see lowering.h. A copy that has the flag
 * keeps it, and a user who is being enrolled has no older jobs. */
static bool must_wait(const struct exception_planner *plan, const struct exception *exception,
                      const struct site_qos *stored, bool is_new_user)
{
	if (!lowering_may_wait(plan->totals, exception) ||
	    (stored && qos_is_over_partition(stored)))
		return false;
	if (plan->planner->input->jobs)
		return map_find(&plan->waiting, exception->qos.name);
	return stored || !is_new_user;
}

/* A new QOS stands in the plan's arena, since changes point into the site's array. */
static void plan_copy(struct exception_planner *plan, const struct exception *exception,
                      bool is_new_user)
{
	struct planner *planner = plan->planner;
	struct site *site = planner->site;

	if (map_add(&plan->wanted, exception->qos.name)->number++)
		return;

	struct site_qos copy = site_intern_qos(site, &exception->qos);
	const struct site_qos *stored = totals_find_qos(plan->totals, copy.name);

	if (must_wait(plan, exception, stored, is_new_user)) {
		copy.flags = exception->original->flags;
		map_add(&planner->plan->lowering_later, copy.name);
	}
	if (stored) {
		update_copy(planner, &site->qos[stored - plan->totals->site->qos], copy,
		            exception->origin);
		return;
	}

	struct site_qos *added = arena_alloc(&planner->plan->arena, sizeof(*added));
	const struct setting nothing = value_unset(FIELD_PARENT, 0);

	*added = copy;
	add_change(planner, CHANGE_ADD, (struct holder){.qos = added}, &nothing, exception->origin);
}

/* Slurm gives a job without -q the association's only QOS. Once the list has an exception QOS too,
 * Slurm would give "normal", so the former only QOS is written as DefaultQOS. */
static void keep_default(struct exception_planner *plan, size_t at, const struct origin *origin)
{
	struct planner *planner = plan->planner;
	struct site_assoc *assoc = &planner->site->assocs[at];
	const struct site_assoc *in_force = &plan->totals->site->assocs[at];
	const struct site_assoc *account = site_parent(plan->totals->site, in_force);
	const struct rules *rules = rules_find(&planner->input->view->users, assoc->user);
	const char *only = in_force->qos && !strchr(in_force->qos, ',') ? in_force->qos : NULL;
	struct setting desired = desired_default_qos(NULL);

	if (!assoc->exception_qos || (rules && rules->default_qos.text))
		return;
	/* slurmdbd refuses the account a list without the default, so an old default goes first. */
	if (only && strcmp(only, ROOT_QOS) != 0 && account && !account->default_qos &&
	    (!assoc->default_qos || strcmp(assoc->default_qos, only) == 0)) {
		desired.text = only;
		desired.origin = origin;
	}
	decide_helper(planner, assoc, desired);
}

static void plan_entries(struct exception_planner *plan, const struct exceptions *all, size_t first,
                         size_t index, bool is_new_user)
{
	struct planner *planner = plan->planner;
	struct site_assoc *assoc = &planner->site->assocs[first + index];
	const struct origin *origin = &planner->input->view->cluster.origin;
	struct setting entries =
		value_read((struct holder){.assoc = assoc}, FIELD_EXCEPTION_QOS, 0);

	for (const struct exception *exception = all->items; exception < all->items + all->count;
	     exception++) {
		if (exception->assoc != index || exception->obstacle)
			continue;
		plan_copy(plan, exception, is_new_user);
		origin = exception->origin;
		if (!text_list_has(entries.text, exception->qos.name))
			entries.text =
				qos_list_with(planner->site, entries.text, "", exception->qos.name);
	}
	if (entries.text != assoc->exception_qos) {
		add_change(planner, CHANGE_SET, (struct holder){.assoc = assoc}, &entries, origin);
		assoc->exception_qos = entries.text;
	}
	keep_default(plan, first + index, origin);
}

/* An association whose group line has ended is closed only once its user has been looked up. */
static bool is_closed_or_closing(const struct exception_planner *plan, size_t at)
{
	return !site_assoc_is_open(&plan->totals->site->assocs[at]) ||
	       plan->planner->notes[at].keeping == KEEP_ALL;
}

/* The jobs of a closed association finish under the limits that they had. So do those in a copy
 * with which an earlier release counted a user's associations together. Such a copy has no subject,
 * or stands on a cluster whose partitions do not name its QOS, where nothing else holds its jobs.
 */
static bool keeps_values(const struct exception_planner *plan, const struct site_qos *copy)
{
	const struct totals *totals = plan->totals;
	const struct site *site = totals->site;
	const bool counted_assocs =
		exception_scope(copy) == EXCEPTION_NO_SUBJECT ||
		(exception_scope(copy) == EXCEPTION_ON_CLUSTER && !totals->names_cluster_qos);

	for (size_t i = site->account_count; i < site->assoc_count; i++)
		if (site->assocs[i].exception_qos &&
		    (counted_assocs || is_closed_or_closing(plan, i)) &&
		    text_list_has(site->assocs[i].exception_qos, copy->name))
			return true;
	return false;
}

/* A copy that nobody needs equals its original, so the partition's QOS counts its jobs again. */
static void end_exceptions(struct exception_planner *plan)
{
	struct site *site = plan->planner->site;

	for (size_t i = 0; i < site->qos_count; i++) {
		struct site_qos *copy = &site->qos[i];
		const struct site_qos *original = totals_find_qos(plan->totals, copy->original);

		if (!copy->is_exception || map_find(&plan->wanted, copy->name))
			continue;

		const struct site_qos blank = site_qos_blank(); /* where the original was deleted */
		const struct site_qos ended = qos_copy(original ? original : &blank, copy->name);

		if (!qos_same_values(&ended, copy) && !keeps_values(plan, copy))
			update_copy(plan->planner, copy, ended, NULL);
	}
}

void plan_exception_qos(struct planner *planner)
{
	const struct plan_input *input = planner->input;
	const struct site *site = planner->site;
	struct planned_totals planned;

	open_totals(planner, &planned);

	struct exception_planner plan = {.planner = planner, .totals = planned.totals};

	if (input->jobs)
		lowering_find_waiting(plan.totals, input->jobs, &plan.waiting);
	for (size_t first = site->account_count, count; first < site->assoc_count; first += count) {
		count = site_assocs_of_user(site, first);

		const struct exceptions *all = exceptions_of_user(
			plan.totals,
			totals_of_user(plan.totals, &planned.site.assocs[first], count));
		bool is_new_user = true;

		for (size_t i = 0; i < count; i++)
			is_new_user &= !site->assocs[first + i].id;
		for (size_t i = 0; i < count; i++)
			plan_entries(&plan, all, first, i, is_new_user);
	}
	/* A line that cannot hold may be why a copy seems to be needed no more. */
	if (!input->options.has_some_users && !input->options.lacks_users &&
	    !limits_pools(planner->limits)->errors.count)
		end_exceptions(&plan);
	map_clear(&plan.wanted, NULL);
	map_clear(&plan.waiting, NULL);
	planned_totals_close(&planned);
}
