/* When a class ends, its limits end with it, but its members' jobs are still queued. So the values
 * that steward wrote for them stay until their associations open again or are removed. */
#include <stdlib.h>
#include <strings.h>

#include "common/access/lines.h"
#include "common/plan/closing.h"
#include "common/site/in_force.h"

/* Its group line and its account line had the same Until, and no group has the account now. */
static bool is_ended_class(const struct view *view, const char *account)
{
	const struct group_rule *ended =
		lines_find_any(view->ended_groups, view->ended_group_count, account);

	return ended && view_has_account_line(view, account, ended->origin.until) &&
	       !lines_find_any(view->groups, view->group_count, account);
}

void plan_ended_classes(struct planner *planner)
{
	const struct view *view = planner->input->view;
	const struct site *site = planner->site;
	const struct site_assoc *end = site->assocs + site->assoc_count;
	struct map classes = {0}, members = {0};

	if (!view->ended_group_count && !planner->left_by_lines.count)
		return;
	for (const struct site_assoc *row = site->assocs; row < end; row++) {
		if (row->user)
			map_add(&members, row->account)->number++;
		else if (is_ended_class(view, row->account))
			map_add(&classes, row->account);
	}
	for (const struct site_assoc *row = site->assocs; row < end; row++) {
		const struct map_entry *left = map_find(&planner->left_by_lines, row->account);
		/* An account that has only lost some guests goes on following the policy. */
		const bool has_lost_most =
			!row->user && left &&
			2 * left->number > map_add(&members, row->account)->number;
		struct row_closing *closing = planner_closing(planner, row);

		if (closing->keeping == KEEP_NOTHING &&
		    (has_lost_most || map_find(&classes, row->account)))
			closing->keeping = KEEP_TIGHTER;
	}
	map_clear(&members, NULL);
	map_clear(&classes, NULL);
}

static bool is_own_line(const struct origin *origin, const struct site_assoc *row)
{
	return origin &&
	       (origin->level == LEVEL_USER ||
	        (origin->level == LEVEL_ACCOUNT && strcasecmp(origin->name, row->account) == 0));
}

static bool loosens(const struct setting *present, const struct setting *desired)
{
	const enum field field = present->field;

	if (field == FIELD_QOS || field == FIELD_DEFAULT_QOS || field == FIELD_PARENT)
		return value_is_set(present);
	return field_is_ceiling(field) && desired->number > present->number;
}

bool kept_limits_hold(struct planner *planner, const struct site_assoc *row,
                      const struct desired_value *desired)
{
	const enum keeping keeping = planner_closing(planner, row)->keeping;

	if (keeping == KEEP_NOTHING)
		return false;

	const struct holder holder = {.assoc = row};
	const struct setting present =
		value_read(holder, desired->value.field, desired->value.tres_id);

	if (keeping == KEEP_TIGHTER &&
	    (is_own_line(desired->origin, row) || !loosens(&present, &desired->value)))
		return false;
	decide_hold(planner, holder, present.field, present.tres_id);
	return true;
}

/* before and after are the row with what it inherits. A 0 is a block, which must be able to go. */
static void keep_inherited(struct planner *planner, struct site_assoc *row,
                           const struct site_assoc *before, const struct site_assoc *after)
{
	const struct holder holder = {.assoc = row};
	struct changes *changes = &planner->plan->changes;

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
		*ARRAY_ADD(changes->items, changes->count) = (struct change){
			.kind = CHANGE_SET,
			.holder = holder,
			.before = own,
			.after = had,
			.cause = "kept for the jobs of an association that has lapsed",
			.is_for_access = true,
			.turn = TURN_EARLY,
		};
		value_put_assoc(planner->site, row, &had);
	}
}

/* The database's rows, with what they inherit. Their texts are interned in the plan's site. */
static struct site rows_before(struct planner *planner)
{
	struct site *site = planner->site, before = *planner->input->database;

	before.interned = site->interned;
	before.assocs = site_rows_in_force(&before);
	site->interned = before.interned;
	return before;
}

/* What a row inherits becomes its own before the account above it changes. */
void plan_inherited_limits(struct planner *planner)
{
	struct site *site = planner->site, before = {0};
	struct site_assoc *after = NULL;

	for (size_t i = site->account_count; i < site->assoc_count; i++) {
		struct site_assoc *row = &site->assocs[i];

		if (planner_closing(planner, row)->keeping != KEEP_ALL)
			continue;
		if (!after) {
			before = rows_before(planner);
			after = site_rows_in_force(site);
		}

		struct site_assoc had =
			*site_find_assoc(&before, row->user, row->account, row->partition);

		had.qos = site_intern(site, had.qos);
		had.default_qos = site_intern(site, had.default_qos);
		keep_inherited(planner, row, &had, &after[i]);
	}
	free(before.assocs);
	free(after);
}
