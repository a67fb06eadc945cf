#include "common/plan/steps.h"

#include <strings.h>

#include "common/base/text.h"
#include "common/state/ownership.h"

static bool have_one_turn(const struct change *a, const struct change *b)
{
	return a->is_for_access == b->is_for_access && a->turn == b->turn;
}

struct steps steps_of(const struct changes *changes)
{
	struct steps steps = {0};

	for (size_t i = 0; i < changes->count; i++) {
		const struct change *change = &changes->items[i];
		struct step *last = steps.count ? &steps.items[steps.count - 1] : NULL;

		if (last && last->changes->holder.assoc == change->holder.assoc &&
		    last->changes->holder.qos == change->holder.qos &&
		    (step_adds_user(last) || have_one_turn(last->changes, change)))
			last->count++;
		else
			*ARRAY_ADD(steps.items, steps.count) = (struct step){change, .count = 1};
	}
	return steps;
}

static int compare_values(const struct step *a, const struct step *b)
{
	int order = COMPARE(a->count, b->count);

	for (size_t i = 0; !order && i < a->count; i++) {
		const struct setting *left = &a->changes[i].after, *right = &b->changes[i].after;

		order = COMPARE(left->field, right->field);
		order = order ? order : COMPARE(left->tres_id, right->tres_id);
		order = order ? order : value_compare(left, right);
	}
	return order;
}

bool step_is_for_user(const struct step *step)
{
	return step->changes->holder.assoc && step->changes->holder.assoc->user;
}

bool step_adds_user(const struct step *step)
{
	return step_is_for_user(step) && step->changes->kind == CHANGE_ADD;
}

bool step_adds_account(const struct step *step)
{
	return step->changes->holder.assoc && !step_is_for_user(step) &&
	       step->changes->kind == CHANGE_ADD;
}

bool step_sets(const struct step *step, enum field field)
{
	for (size_t i = 0; i < step->count; i++)
		if (step->changes[i].after.field == field)
			return true;
	return false;
}

/* Some releases delete the associations of a default account only together. */
static bool removes_default(const struct step *step)
{
	return step->changes->kind == CHANGE_REMOVE && step_is_for_user(step) &&
	       step->changes->holder.assoc->is_default;
}

bool steps_share_call(const struct step *a, const struct step *b)
{
	if (removes_default(a) && removes_default(b))
		return a->changes->holder.assoc->user == b->changes->holder.assoc->user;
	if (step_adds_account(a) && step_adds_account(b))
		return true;
	if (step_adds_user(a) || step_adds_user(b))
		return step_adds_user(a) && step_adds_user(b);
	return a->changes->holder.assoc && b->changes->holder.assoc &&
	       step_is_for_user(a) == step_is_for_user(b) && !change_is_structural(a->changes) &&
	       !step_sets(a, FIELD_IS_DEFAULT) && !step_sets(a, FIELD_COORDINATORS) &&
	       compare_values(a, b) == 0;
}

/* The order of writing, from first to last. */
enum rank {
	/* Associations close and open before the account above them changes: see enum turn. */
	RANK_ACCESS_EARLY,
	RANK_ACCESS,
	RANK_ACCESS_LATE,
	/* A user's GrpJobs, before a QOS replaces the MaxJobs that it repeats. */
	RANK_REPEATED_COUNT,
	/* A QOS has its limits before anyone may use it. */
	RANK_QOS,
	/* Accounts' QOS lists stay top down, or slurmctld would add to a parent's former list. */
	RANK_ACCOUNT_LIST,
	RANK_ACCOUNT,
	RANK_USER,
};

static enum rank rank_of(const struct step *step)
{
	static const enum rank of_turn[] = {[TURN_EARLY] = RANK_ACCESS_EARLY,
	                                    [TURN_USUAL] = RANK_ACCESS,
	                                    [TURN_LATE] = RANK_ACCESS_LATE};

	if (step->changes->is_for_access && step->changes->after.field != FIELD_IS_DEFAULT)
		return of_turn[step->changes->turn];
	if (step->changes->holder.qos)
		return RANK_QOS;
	if (!step_is_for_user(step))
		return step_sets(step, FIELD_QOS) ? RANK_ACCOUNT_LIST : RANK_ACCOUNT;
	for (const struct change *change = step->changes; change < step->changes + step->count;
	     change++)
		if (field_is_grp_count(change->after.field) && value_is_set(&change->after))
			return RANK_REPEATED_COUNT;
	return RANK_USER;
}

static int by_kind_and_values(const void *left, const void *right)
{
	const struct step *a = left, *b = right;
	const enum rank rank = rank_of(a);
	int order = (int)rank - (int)rank_of(b);

	if (!order && rank != RANK_ACCOUNT_LIST)
		order = compare_values(a, b);
	return order ? order : COMPARE(a->changes, b->changes);
}

void steps_sort(struct steps *steps)
{
	array_sort(steps->items, steps->count, sizeof(*steps->items), by_kind_and_values);
}

bool step_is_as_planned(const struct step *step, const struct site *fresh,
                        const struct store *owned)
{
	const enum change_kind kind = step->changes->kind;
	const struct holder planned = step->changes->holder, holder = holder_find(fresh, planned);

	if (kind == CHANGE_ADD)
		return !holder_exists(holder);
	if (!holder_exists(holder) || (holder.assoc && holder.assoc->id != planned.assoc->id))
		return false;
	for (size_t i = 0; kind != CHANGE_REMOVE && i < step->count; i++) {
		const struct change *change = &step->changes[i];
		const struct setting now =
			value_read(holder, change->before.field, change->before.tres_id);
		const bool must_be_ours = owned && value_is_set(&now) &&
		                          change_has_record(change) &&
		                          change->kind != CHANGE_REPEAT && !change->is_for_access;

		if (!value_same(&now, &change->before) ||
		    (must_be_ours && !ownership_covers(owned, holder, &now)))
			return false;
	}
	return true;
}

/* Of an addition, only the parent that a line gives an account is a value of steward's. */
static bool writes_own_value(const struct change *change)
{
	return change_has_record(change) &&
	       (change->kind == CHANGE_SET ||
	        (change->kind == CHANGE_ADD && change->origin && change->after.text));
}

void step_intend(const struct step *step, struct store *owned)
{
	for (const struct change *change = step->changes; change < step->changes + step->count;
	     change++)
		if (writes_own_value(change))
			ownership_intend(owned, change->holder, &change->before, &change->after,
			                 change->original);
}

bool change_was_stored(const struct change *change, const struct site *written)
{
	const struct holder holder = holder_find(written, change->holder);
	const struct setting found = value_read(holder, change->after.field, change->after.tres_id);

	if (change->kind == CHANGE_REMOVE)
		return !holder_exists(holder);
	return holder_exists(holder) && value_same(&found, &change->after);
}

void step_settle(const struct step *step, const struct site *written, struct store *owned)
{
	for (const struct change *change = step->changes; change < step->changes + step->count;
	     change++)
		if (writes_own_value(change) && change_was_stored(change, written))
			ownership_settle(owned, change->holder, &change->after);
}

bool step_was_stored(const struct step *step, const struct site *written, struct error *why)
{
	/* A value that a user's new association lacks is for the next plan to write. */
	const size_t count = step_adds_user(step) ? 1 : step->count;

	for (const struct change *change = step->changes; change < step->changes + count;
	     change++) {
		if (change_was_stored(change, written))
			continue;
		if (change->kind != CHANGE_SET)
			return error_set(why, "slurmdbd reported success, but did not %s %s",
			                 change->kind == CHANGE_ADD ? "add" : "remove",
			                 holder_label(change->holder).text);
		return error_set(why, "slurmdbd did not store %s=%s for %s (%s); see its log",
		                 value_name(&change->after, &written->tres).text,
		                 value_label(&change->after).text,
		                 holder_label(change->holder).text, change_cause(change).text);
	}
	return true;
}

static bool is_same_user(const struct step *a, const struct step *b)
{
	return step_is_for_user(a) && step_is_for_user(b) &&
	       strcasecmp(a->changes->holder.assoc->user, b->changes->holder.assoc->user) == 0;
}

/* One bad new association stops its whole call. So does an association whose default QOS is not in
 * its list, if the call changes a list or a default, and has that association's user and account.
 */
bool step_may_be_refused_for_another(const struct step *step)
{
	return step_adds_user(step) || step_adds_account(step) ||
	       (step_is_for_user(step) && step->changes->kind == CHANGE_SET &&
	        (step_sets(step, FIELD_EXCEPTION_QOS) || step_sets(step, FIELD_QOS) ||
	         step_sets(step, FIELD_DEFAULT_QOS)));
}

size_t steps_half(struct step *const *steps, size_t count)
{
	size_t half = count;

	/* The first user who begins at or after the middle, or else the last. */
	for (size_t i = 1; i < count && (half == count || half < count / 2); i++)
		if (!is_same_user(steps[i - 1], steps[i]))
			half = i;
	return half;
}
