/* The account tree: which accounts are added and moved, and in what order. */
#include <stdlib.h>
#include <string.h>

#include "common/plan/planner.h"
#include "common/policy/parents.h"

size_t planner_parent(const struct planner *planner, const struct site_assoc *assoc)
{
	const struct site_assoc *parent = site_parent(planner->site, assoc);

	return parent ? (size_t)(parent - planner->site->assocs) : SIZE_MAX;
}

static const struct text_rule *parent_rule(const struct planner *planner, const char *account)
{
	const struct rules *rules = rules_find(&planner->input->view->accounts, account);

	return rules && rules->parent.text ? &rules->parent : NULL;
}

static struct desired_value desired_parent(const char *parent, const struct origin *origin)
{
	struct desired_value desired = {value_unset(FIELD_PARENT, 0), origin};

	desired.value.text = parent;
	return desired;
}

static bool parent_holds(struct planner *planner, const struct site *tree, const char *account,
                         const struct text_rule *rule)
{
	const enum parent_fault fault = parent_fault(planner->input->view, tree, account);
	struct names *errors = &planner->plan->errors;

	if (fault == PARENT_OF_ROOT)
		planner_say(errors, &rule->origin, "account root cannot have a parent.");
	else if (fault == PARENT_MISSING)
		planner_say(errors, &rule->origin,
		            "the parent %s of account %s does not exist on cluster %s. Add the "
		            "line AccountName=%s Parent=root, or correct the name.",
		            rule->text, account, tree->cluster, rule->text);
	else if (fault == PARENT_MAKES_CYCLE)
		planner_say(errors, &rule->origin,
		            "Parent=%s makes a cycle: on cluster %s, %s lies below %s. Give "
		            "%s another Parent.",
		            rule->text, tree->cluster, rule->text, account, rule->text);
	return fault == PARENT_HOLDS;
}

static void add_missing_accounts(struct planner *planner)
{
	const struct rules_list *accounts = &planner->input->view->accounts;
	const struct site *database = planner->input->database;

	for (size_t i = 0; i < accounts->count; i++) {
		struct site_assoc row = site_assoc_blank();

		row.account = accounts->items[i].name;
		row.parent = accounts->items[i].parent.text;
		if (!row.parent || site_find_account(database, row.account))
			continue;
		if (parent_holds(planner, database, row.account, &accounts->items[i].parent))
			site_add_assoc(planner->site, &row);
	}
	site_sort(planner->site);
}

static void add_additions(struct planner *planner)
{
	const struct plan_input *input = planner->input;
	struct site *site = planner->site;

	for (size_t i = 0; i < input->addition_count; i++) {
		const struct site_assoc *row = &input->additions[i].row;

		if (!site_find_assoc(site, row->user, row->account, row->partition)) {
			site_add_assoc(site, row);
			site_sort(site);
		}
	}
}

static void list_additions(struct planner *planner, bool of_users)
{
	const struct plan_input *input = planner->input;
	struct changes *changes = &planner->plan->changes;

	for (size_t i = 0; i < input->addition_count; i++) {
		const struct site_assoc *row = &input->additions[i].row;

		if (!row->user == of_users || (!of_users && parent_rule(planner, row->account)) ||
		    site_find_assoc(input->database, row->user, row->account, row->partition))
			continue;
		row = site_find_assoc(planner->site, row->user, row->account, row->partition);
		*ARRAY_ADD(changes->items, changes->count) = (struct change){
			.kind = CHANGE_ADD,
			.holder = {.assoc = row},
			.before = value_unset(FIELD_PARENT, 0),
			.after = desired_parent(row->parent, NULL).value,
			.cause = input->additions[i].cause,
		};
	}
}

static void place_account(struct planner *planner, struct site_assoc *row,
                          const struct text_rule *rule)
{
	struct plan *plan = planner->plan;
	const struct desired_value desired = desired_parent(rule->text, &rule->origin);

	if (!parent_holds(planner, planner->site, row->account, rule))
		decide_hold(planner, (struct holder){.assoc = row}, FIELD_PARENT, 0);
	else if (site_find_account(planner->input->database, row->account))
		decide_assoc(planner, row, desired);
	else
		*ARRAY_ADD(plan->changes.items, plan->changes.count) = (struct change){
			.kind = CHANGE_ADD,
			.holder = {.assoc = row},
			.before = value_unset(FIELD_PARENT, 0),
			.after = desired.value,
			.origin = desired.origin,
		};
}

/* An account whose Parent line is gone returns to where it was, if that place is still there. */
static bool move_back(struct planner *planner, struct site_assoc *row)
{
	struct site *site = planner->site;
	char *former = decide_former_parent(planner, row);
	const bool moves = former && strcmp(former, row->parent) != 0 &&
	                   site_find_account(site, former) &&
	                   !site_account_within(site, former, row->account);
	const bool has_moved =
		moves &&
		decide_assoc(planner, row, desired_parent(site_intern(site, former), NULL));

	free(former);
	return has_moved;
}

static void move_all_back(struct planner *planner)
{
	struct site *site = planner->site;

	/* One move can clear the way for another. */
	for (bool moved = true; moved;) {
		moved = false;
		for (size_t i = 0; i < site->account_count; i++) {
			struct site_assoc *row = &site->assocs[i];

			if (row->parent && !parent_rule(planner, row->account))
				moved |= move_back(planner, row);
		}
	}
}

/* Breadth first from root, along lists of siblings. Links are an index plus one. */
static void order_top_down(struct planner *planner)
{
	const struct site *site = planner->site;
	size_t *first_child = must_alloc(site->account_count, sizeof(size_t));
	size_t *next_sibling = must_alloc(site->account_count, sizeof(size_t));
	size_t *order = must_alloc(site->account_count, sizeof(size_t)), count = 0;

	for (size_t i = site->account_count; i--;) {
		const size_t parent = planner_parent(planner, &site->assocs[i]);

		if (parent == SIZE_MAX) {
			order[count++] = i;
		} else {
			next_sibling[i] = first_child[parent];
			first_child[parent] = i + 1;
		}
	}
	for (size_t i = 0; i < count; i++)
		for (size_t link = first_child[order[i]]; link; link = next_sibling[link - 1])
			order[count++] = link - 1;
	planner->top_down = order;
	planner->reachable = count;
	free(next_sibling);
	free(first_child);
}

/* Made from the top down, no move puts an account below itself, even for a moment. */
static void order_changes(struct planner *planner, size_t first)
{
	const struct site *site = planner->site;
	struct changes *changes = &planner->plan->changes;
	struct change *by_row = must_alloc(site->account_count, sizeof(*by_row));

	for (size_t i = first; i < changes->count; i++)
		by_row[changes->items[i].holder.assoc - site->assocs] = changes->items[i];
	changes->count = first;
	for (size_t i = 0; i < planner->reachable; i++)
		if (by_row[planner->top_down[i]].holder.assoc)
			changes->items[changes->count++] = by_row[planner->top_down[i]];
	free(by_row);
}

void plan_tree(struct planner *planner)
{
	struct site *site = planner->site;
	const size_t first = planner->plan->changes.count;

	add_missing_accounts(planner);
	add_additions(planner);
	list_additions(planner, false);
	/* Before and after, since either kind of move can clear the way for the other. */
	move_all_back(planner);
	for (size_t i = 0; i < site->account_count; i++) {
		const struct text_rule *rule = parent_rule(planner, site->assocs[i].account);

		if (rule)
			place_account(planner, &site->assocs[i], rule);
	}
	move_all_back(planner);
	order_top_down(planner);
	order_changes(planner, first);
	list_additions(planner, true);
}
