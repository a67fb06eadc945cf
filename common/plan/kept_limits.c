/* When a class ends, its limits end with it, but its members' jobs are still queued. So the values
 * that steward wrote for them stay until their associations open again or are removed. */
#include <stdlib.h>
#include <strings.h>

#include "common/access/lines.h"
#include "common/plan/planner.h"
#include "common/site/account_tree.h"

/* An account is a class that has ended if its group line and its account line had the same Until,
 * and no group has the account now. */
static bool is_ended_class(const struct view *view, const char *account)
{
	const struct group_rule *ended =
		lines_find_any(view->ended_groups, view->ended_group_count, account);

	return ended && view_has_account_line(view, account, ended->origin.until) &&
	       !lines_find_any(view->groups, view->group_count, account);
}

void plan_ended_classes(struct planner *planner)
{
	const struct site *site = planner->site;
	bool *has_ended = must_alloc(site->account_count, sizeof(*has_ended));

	for (size_t i = 0; i < site->account_count; i++) {
		struct assoc_notes *notes = &planner->notes[i];
		/* An account that has only lost some guests goes on following the policy. */
		const bool has_lost_most = 2 * notes->ended_count > notes->user_count;

		has_ended[i] = is_ended_class(planner->input->view, site->assocs[i].account);
		if (has_ended[i] || has_lost_most)
			notes->keeping = KEEP_TIGHTER;
	}
	for (size_t i = site->account_count; i < site->assoc_count; i++) {
		const size_t account = planner_parent(planner, &site->assocs[i]);

		if (account != SIZE_MAX && has_ended[account] &&
		    planner->notes[i].keeping == KEEP_NOTHING)
			planner->notes[i].keeping = KEEP_TIGHTER;
	}
	free(has_ended);
}

static bool is_own_line(const struct origin *origin, const struct site_assoc *assoc)
{
	return origin &&
	       (origin->level == LEVEL_USER ||
	        (origin->level == LEVEL_ACCOUNT && strcasecmp(origin->name, assoc->account) == 0));
}

static bool loosens(const struct setting *present, const struct setting *desired)
{
	const enum field field = present->field;

	if (field == FIELD_QOS || field == FIELD_DEFAULT_QOS || field == FIELD_PARENT)
		return value_is_set(present);
	return field_is_ceiling(field) && desired->number > present->number;
}

bool kept_limits_hold(struct planner *planner, const struct site_assoc *assoc,
                      const struct setting *desired)
{
	const enum keeping keeping = planner_notes(planner, assoc)->keeping;

	if (keeping == KEEP_NOTHING)
		return false;

	const struct holder holder = {.assoc = assoc};
	const struct setting present = value_read(holder, desired->field, desired->tres_id);

	if (keeping == KEEP_TIGHTER &&
	    (is_own_line(desired->origin, assoc) || !loosens(&present, desired)))
		return false;
	decide_hold(planner, holder, present.field, present.tres_id);
	return true;
}

/* before and after are the association with what it inherits, now and after the plan. A limit of 0
 * is not kept: it is a block, and must end with its line. */
static void keep_inherited(struct planner *planner, struct site_assoc *assoc,
                           const struct site_assoc *before, const struct site_assoc *after)
{
	const struct holder holder = {.assoc = assoc};

	for (struct setting had = VALUE_START;
	     value_next((struct holder){.assoc = before}, &had);) {
		const struct setting own = value_read(holder, had.field, had.tres_id);
		const struct setting due =
			value_read((struct holder){.assoc = after}, had.field, had.tres_id);
		const bool has_zero = field_is_ceiling(had.field) && (!had.number || !due.number);

		decide_hold(planner, holder, had.field, had.tres_id);
		if (!field_is_inherited(had.field) || value_is_set(&own) ||
		    value_same(&had, &due) || has_zero)
			continue;

		struct change change = change_for_access(
			assoc, had, "kept for the jobs of an association that has lapsed", NULL);

		change.turn = TURN_EARLY;
		changes_add(&planner->plan->changes, change);
		value_put_assoc(planner->site, assoc, &had);
	}
}

/* The database's associations, with what they inherit. Their texts are interned in the plan's site.
 */
static struct site assocs_before(struct planner *planner)
{
	struct site *site = planner->site, before = *planner->input->database;

	before.interned = site->interned;
	before.assocs = site_assocs_in_force(&before);
	site->interned = before.interned;
	return before;
}

/* What an association inherits becomes its own before the account above it changes. */
void plan_inherited_limits(struct planner *planner)
{
	struct site *site = planner->site, before = {0};
	struct site_assoc *after = NULL;

	for (size_t i = site->account_count; i < site->assoc_count; i++) {
		struct site_assoc *assoc = &site->assocs[i];

		if (planner_notes(planner, assoc)->keeping != KEEP_ALL)
			continue;
		if (!after) {
			before = assocs_before(planner);
			after = site_assocs_in_force(site);
		}

		struct site_assoc had =
			*site_find_assoc(&before, assoc->user, assoc->account, assoc->partition);

		had.qos = site_intern(site, had.qos);
		had.default_qos = site_intern(site, had.default_qos);
		keep_inherited(planner, assoc, &had, &after[i]);
	}
	free(before.assocs);
	free(after);
}
