#include "tools/write/additions.h"

#include <stdlib.h>

#include "common/base/text.h"
#include "common/budget/saved_balances.h"

void additions_add(struct additions *additions, const struct site_assoc *assoc, const char *cause,
                   struct error *why)
{
	size_t count = additions->count;

	*ARRAY_ADD(additions->items, count) = (struct addition){*assoc, cause};
	*ARRAY_ADD(additions->why, additions->count) = why;
}

/* An exception QOS, an entry for one, or a value that an entry makes necessary. */
static bool is_for_exception(const struct change *change)
{
	const struct site_assoc *assoc = change->holder.assoc;
	const enum field field = change->after.field;

	return !change_has_record(change) ||
	       (assoc && assoc->user && value_is_set(&change->after) &&
	        (field_is_grp_count(field) ||
	         (field == FIELD_DEFAULT_QOS && assoc->exception_qos)));
}

static bool holds_an_addition(const struct plan *plan, const struct additions *additions,
                              const char *account)
{
	for (size_t i = 0; i < additions->count; i++)
		if (site_account_within(plan->after, additions->items[i].assoc.account, account))
			return true;
	return false;
}

/* An addition needs its own values, the accounts above it with their GrpTRES, and the user's cap
 * QOS. The rest of the plan is for whoever applies the policy. */
static bool is_needed(const struct plan *plan, const struct additions *additions,
                      const struct change *change)
{
	const struct site_assoc *assoc = change->holder.assoc;

	if (assoc && !assoc->user)
		return (change->kind == CHANGE_ADD ||
		        (change->origin && (change->after.field == FIELD_GRP_TRES ||
		                            change->after.field == FIELD_GRP_TRES_MINS))) &&
		       holds_an_addition(plan, additions, assoc->account);
	return (assoc && !assoc->id) || (is_for_exception(change) && !change->is_for_access);
}

static const struct site_assoc *users_assoc(const struct change *change)
{
	return change->holder.assoc && change->holder.assoc->user ? change->holder.assoc : NULL;
}

/* QOS and accounts in the plan's order, then users' present associations, and then their new ones,
 * each with its changes together. */
static int by_order_of_writing(const void *left, const void *right)
{
	const struct change *a = *(const struct change *const *)left,
			    *b = *(const struct change *const *)right;
	const struct site_assoc *first = users_assoc(a), *second = users_assoc(b);

	if (first == second)
		return COMPARE(a, b);
	if (!first || !second)
		return first ? 1 : -1;
	if (!first->id != !second->id)
		return first->id ? -1 : 1;
	return COMPARE(first, second);
}

/* It goes with the account's addition, as one step. */
static bool is_new_accounts_value(const struct change *change)
{
	const struct site_assoc *assoc = change->holder.assoc;

	return change->kind == CHANGE_SET && assoc && !assoc->user && !assoc->id;
}

static struct changes needed_changes(const struct plan *plan, const struct additions *additions)
{
	const struct change **needed =
		must_alloc(plan->changes.count, sizeof(const struct change *));
	struct changes changes = {0};
	size_t count = 0;

	for (size_t i = 0; i < plan->changes.count; i++)
		if (is_needed(plan, additions, &plan->changes.items[i]))
			needed[count++] = &plan->changes.items[i];
	array_sort(needed, count, sizeof(const struct change *), by_order_of_writing);
	for (size_t i = 0; i < count; i++) {
		if (is_new_accounts_value(needed[i]))
			continue;
		changes_add(&changes, *needed[i]);
		if (needed[i]->kind != CHANGE_ADD || users_assoc(needed[i]))
			continue;
		for (size_t j = i + 1; j < count; j++)
			if (is_new_accounts_value(needed[j]) &&
			    needed[j]->holder.assoc == needed[i]->holder.assoc)
				changes_add(&changes, *needed[j]);
	}
	free(needed);
	return changes;
}

/* Gives why the first refusal that bears on the addition. That is its account's, if there is one,
 * which says more than the refusal of a user whose account is missing. */
static void note_refusal(const struct plan *plan, const struct steps *steps,
                         const struct site_assoc *added, struct error *why)
{
	const struct site_assoc *own =
		site_find_assoc(plan->after, added->user, added->account, added->partition);

	for (const struct step *step = steps->items; step < steps->items + steps->count; step++) {
		const struct site_assoc *assoc = step->changes->holder.assoc;

		if (step->outcome == STEP_REFUSED &&
		    (assoc == own ||
		     (assoc && !assoc->user &&
		      site_account_within(plan->after, own->account, assoc->account)))) {
			*why = *step->why;
			return;
		}
	}
}

bool additions_commit(struct writer *writer, struct additions *additions,
                      const struct commit_options *options, struct commit_result *result,
                      struct error *err)
{
	struct balances *balances = balances_in_force(writer->view, writer->config->state_folder);
	struct plan *plan = plan_create(&(struct plan_input){.view = writer->view,
	                                                     .database = options->fresh,
	                                                     .cluster = writer->cluster,
	                                                     .owned = writer->owned,
	                                                     .options.has_some_users = true,
	                                                     .balances = balances,
	                                                     .additions = additions->items,
	                                                     .addition_count = additions->count});
	struct changes changes = needed_changes(plan, additions);
	struct steps steps = steps_of(&changes);

	struct error *causes = must_alloc(steps.count, sizeof(*causes));

	for (size_t i = 0; i < steps.count; i++)
		steps.items[i].why = &causes[i];

	size_t first_user = 0;
	struct commit_options for_users = *options;

	while (first_user < steps.count && !step_is_for_user(&steps.items[first_user]))
		first_user++;
	for_users.fresh = first_user ? NULL : options->fresh;

	const bool done = commit(writer, steps.items, first_user, options, result, err) &&
	                  commit(writer, steps.items + first_user, steps.count - first_user,
	                         &for_users, result, err);

	for (size_t i = 0; i < additions->count; i++)
		if (additions->why[i])
			note_refusal(plan, &steps, &additions->items[i].assoc, additions->why[i]);
	free(causes);
	free(steps.items);
	free(changes.items);
	plan_destroy(plan);
	balances_destroy(balances);
	free(additions->items);
	free(additions->why);
	*additions = (struct additions){0};
	return done;
}
