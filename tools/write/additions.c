#include "tools/write/additions.h"

#include <stdlib.h>

#include "common/base/text.h"
#include "tools/write/steps.h"

void additions_add(struct additions *additions, const struct site_assoc *row, const char *cause,
                   struct error *why)
{
	size_t count = additions->count;

	*ARRAY_ADD(additions->items, count) = (struct addition){*row, cause};
	*ARRAY_ADD(additions->why, additions->count) = why;
}

/* A cap QOS, an entry for one, or a value that an entry makes necessary. */
static bool is_for_cap_qos(const struct change *change)
{
	const struct site_assoc *assoc = change->holder.assoc;
	const enum field field = change->after.field;

	return !change_has_record(change) ||
	       (assoc && assoc->user && value_is_set(&change->after) &&
	        (field == FIELD_GRP_JOBS || field == FIELD_GRP_SUBMIT_JOBS ||
	         (field == FIELD_DEFAULT_QOS && assoc->cap_qos)));
}

static bool holds_a_new_row(const struct plan *plan, const struct additions *additions,
                            const char *account)
{
	for (size_t i = 0; i < additions->count; i++)
		if (site_account_within(plan->after, additions->items[i].row.account, account))
			return true;
	return false;
}

/* An account's total comes before its first user. The rest of the plan is for whoever applies the
 * policy. */
static bool is_needed(const struct plan *plan, const struct additions *additions,
                      const struct change *change)
{
	const struct site_assoc *row = change->holder.assoc;

	if (row && !row->user)
		return (change->kind == CHANGE_ADD ||
		        (change->after.field == FIELD_GRP_TRES && change->origin)) &&
		       holds_a_new_row(plan, additions, row->account);
	return (row && !row->id) || (is_for_cap_qos(change) && !change->is_for_access);
}

/* QOS and accounts in the plan's order, then the rows that are there, and then the new ones. */
static int by_turn(const void *left, const void *right)
{
	const struct change *a = *(const struct change *const *)left,
			    *b = *(const struct change *const *)right;
	const struct site_assoc *first =
		a->holder.assoc && a->holder.assoc->user ? a->holder.assoc : NULL;
	const struct site_assoc *second =
		b->holder.assoc && b->holder.assoc->user ? b->holder.assoc : NULL;
	const int order = COMPARE(!first ? 0 : 1 + !first->id, !second ? 0 : 1 + !second->id);

	return order ? order : first != second ? COMPARE(first, second) : COMPARE(a, b);
}

/* It goes with the account's addition, as one step. */
static bool is_new_accounts_value(const struct change *change)
{
	const struct site_assoc *row = change->holder.assoc;

	return change->kind == CHANGE_SET && row && !row->user && !row->id;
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
	array_sort(needed, count, sizeof(const struct change *), by_turn);
	for (size_t i = 0; i < count; i++) {
		if (is_new_accounts_value(needed[i]))
			continue;
		*ARRAY_ADD(changes.items, changes.count) = *needed[i];
		for (size_t j = i + 1;
		     needed[i]->kind == CHANGE_ADD &&
		     !step_is_for_user(&(struct step){.changes = needed[i]}) && j < count;
		     j++)
			if (is_new_accounts_value(needed[j]) &&
			    needed[j]->holder.assoc == needed[i]->holder.assoc)
				*ARRAY_ADD(changes.items, changes.count) = *needed[j];
	}
	free(needed);
	return changes;
}

/* That of an account comes first, and says more than that of a row which then lacks it. */
static void note_refusal(const struct plan *plan, const struct steps *steps,
                         const struct site_assoc *added, struct error *why)
{
	const struct site_assoc *own =
		site_find_assoc(plan->after, added->user, added->account, added->partition);

	for (const struct step *step = steps->items; step < steps->items + steps->count; step++) {
		const struct site_assoc *row = step->changes->holder.assoc;

		if (step->outcome == STEP_REFUSED &&
		    (row == own ||
		     (row && !row->user &&
		      site_account_within(plan->after, own->account, row->account)))) {
			*why = *step->why;
			return;
		}
	}
}

bool additions_commit(struct writer *writer, struct additions *additions,
                      const struct commit_options *options, struct commit_result *result,
                      struct error *err)
{
	struct plan *plan = plan_create(&(struct plan_input){.view = writer->view,
	                                                     .database = options->fresh,
	                                                     .cluster = writer->cluster,
	                                                     .owned = writer->owned,
	                                                     .options.has_some_users = true,
	                                                     .additions = additions->items,
	                                                     .addition_count = additions->count});
	struct changes changes = needed_changes(plan, additions);
	struct steps steps = steps_of(&changes);

	struct error *causes = must_alloc(steps.count, sizeof(*causes));

	for (size_t i = 0; i < steps.count; i++)
		steps.items[i].why = &causes[i];

	size_t first_row = 0;
	struct commit_options for_rows = *options;

	while (first_row < steps.count && !step_is_for_user(&steps.items[first_row]))
		first_row++;
	for_rows.fresh = first_row ? NULL : options->fresh;

	const bool done = commit(writer, steps.items, first_row, options, result, err) &&
	                  commit(writer, steps.items + first_row, steps.count - first_row,
	                         &for_rows, result, err);

	for (size_t i = 0; i < additions->count; i++)
		if (additions->why[i])
			note_refusal(plan, &steps, &additions->items[i].row, additions->why[i]);
	free(causes);
	free(steps.items);
	free(changes.items);
	plan_destroy(plan);
	free(additions->items);
	free(additions->why);
	*additions = (struct additions){0};
	return done;
}
