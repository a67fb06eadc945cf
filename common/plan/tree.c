/* The account tree: which accounts are added and moved, and in what order. */
#include <stdlib.h>
#include <string.h>

#include "common/plan/planner.h"
#include "common/policy/parents.h"

static const struct text_rule *parent_rule(const struct planner *planner, const char *account)
{
	const struct rules *rules = rules_find(&planner->input->view->accounts, account);

	return rules && rules->parent.text ? &rules->parent : NULL;
}

static struct setting desired_parent(const char *parent, const struct origin *origin)
{
	return (struct setting){FIELD_PARENT, 0, AMOUNT_UNSET, parent, .origin = origin};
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
		struct site_assoc assoc = site_assoc_blank();

		assoc.account = accounts->items[i].name;
		assoc.parent = accounts->items[i].parent.text;
		if (!assoc.parent || site_find_account(database, assoc.account))
			continue;
		if (parent_holds(planner, database, assoc.account, &accounts->items[i].parent))
			site_add_assoc(planner->site, &assoc);
	}
	site_sort(planner->site);
}

void plan_new_assocs(struct planner *planner)
{
	const struct plan_input *input = planner->input;
	struct site *site = planner->site;

	add_missing_accounts(planner);
	for (size_t i = 0; i < input->addition_count; i++) {
		const struct site_assoc *assoc = &input->additions[i].assoc;

		if (!site_find_assoc(site, assoc->user, assoc->account, assoc->partition)) {
			site_add_assoc(site, assoc);
			site_sort(site);
		}
	}
	/* From here on, each association keeps its index. */
	planner->notes = must_alloc(site->assoc_count, sizeof(*planner->notes));
	for (size_t i = site->account_count; i < site->assoc_count; i++) {
		const size_t account = planner_parent(planner, &site->assocs[i]);

		if (account != SIZE_MAX)
			planner->notes[account].user_count++;
	}
}

/* parent is NULL for a user's association. */
static void list_addition(struct planner *planner, const struct site_assoc *assoc,
                          const char *parent, const struct origin *origin, const char *cause)
{
	changes_add(&planner->plan->changes, (struct change){CHANGE_ADD,
	                                                     {.assoc = assoc},
	                                                     value_unset(FIELD_PARENT, 0),
	                                                     desired_parent(parent, NULL),
	                                                     origin,
	                                                     .cause = cause});
}

/* Of input->additions: the users' associations, or the accounts that no Parent line places. */
static void list_additions(struct planner *planner, bool of_users)
{
	const struct plan_input *input = planner->input;

	for (size_t i = 0; i < input->addition_count; i++) {
		const struct site_assoc *assoc = &input->additions[i].assoc;

		if (!assoc->user == of_users ||
		    (!of_users && parent_rule(planner, assoc->account)) ||
		    site_find_assoc(input->database, assoc->user, assoc->account, assoc->partition))
			continue;
		assoc = site_find_assoc(planner->site, assoc->user, assoc->account,
		                        assoc->partition);
		list_addition(planner, assoc, assoc->parent, NULL, input->additions[i].cause);
	}
}

static void place_account(struct planner *planner, struct site_assoc *assoc,
                          const struct text_rule *rule)
{
	if (!parent_holds(planner, planner->site, assoc->account, rule))
		decide_hold(planner, (struct holder){.assoc = assoc}, FIELD_PARENT, 0);
	else if (site_find_account(planner->input->database, assoc->account))
		decide_assoc(planner, assoc, desired_parent(rule->text, &rule->origin));
	else
		list_addition(planner, assoc, rule->text, &rule->origin, NULL);
}

/* An account whose Parent line is gone returns to where it was, if that place is still there. */
static bool move_back(struct planner *planner, struct site_assoc *assoc)
{
	struct site *site = planner->site;
	char *former = decide_former_parent(planner, assoc);
	const bool moves = former && strcmp(former, assoc->parent) != 0 &&
	                   site_find_account(site, former) &&
	                   !site_account_within(site, former, assoc->account);
	const bool has_moved =
		moves &&
		decide_assoc(planner, assoc, desired_parent(site_intern(site, former), NULL));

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
			struct site_assoc *assoc = &site->assocs[i];

			if (assoc->parent && !parent_rule(planner, assoc->account))
				moved |= move_back(planner, assoc);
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
	struct change *by_account = must_alloc(site->account_count, sizeof(*by_account));

	for (size_t i = first; i < changes->count; i++)
		by_account[changes->items[i].holder.assoc - site->assocs] = changes->items[i];
	changes->count = first;
	for (size_t i = 0; i < planner->reachable; i++)
		if (by_account[planner->top_down[i]].holder.assoc)
			changes->items[changes->count++] = by_account[planner->top_down[i]];
	free(by_account);
}

void plan_tree(struct planner *planner)
{
	struct site *site = planner->site;
	const size_t first = planner->plan->changes.count;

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
