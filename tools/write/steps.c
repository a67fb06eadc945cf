#include "tools/write/steps.h"

#include <stdlib.h>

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

int step_compare_values(const struct step *a, const struct step *b)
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

/* Some releases delete the rows of a default account only together. */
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
	       step_compare_values(a, b) == 0;
}

static bool add_accounts(struct writer *writer, struct step *const *steps, size_t count,
                         struct error *err)
{
	struct new_account *accounts = must_alloc(count, sizeof(*accounts));

	for (size_t i = 0; i < count; i++) {
		const struct change *change = steps[i]->changes;
		const struct rules *rules =
			rules_find(&writer->view->accounts, change->holder.assoc->account);

		accounts[i] = (struct new_account){site_assoc_blank(),
		                                   rules ? rules->description.text : NULL,
		                                   rules ? rules->organization.text : NULL};
		accounts[i].row.account = change->holder.assoc->account;
		accounts[i].row.parent = change->after.text;
		if (steps[i]->count > 1)
			accounts[i].row.grp_tres = change->holder.assoc->grp_tres;
	}

	const bool added = database_add_accounts(writer->db, accounts, count, err);

	free(accounts);
	return added;
}

static bool add(struct writer *writer, struct step *const *steps, size_t count, struct error *err)
{
	const struct change *change = steps[0]->changes;

	if (change->holder.qos)
		return database_add_qos(writer->db, change->holder.qos, err);
	if (!step_is_for_user(steps[0]))
		return add_accounts(writer, steps, count, err);

	struct site_assoc *rows = must_alloc(count, sizeof(*rows));

	for (size_t i = 0; i < count; i++)
		rows[i] = *steps[i]->changes->holder.assoc;

	const bool added = database_add_assocs(writer->db, rows, count, err);

	free(rows);
	return added;
}

/* The caller frees the array. */
static const struct site_assoc **rows_of(struct step *const *steps, size_t count)
{
	const struct site_assoc **rows = must_alloc(count, sizeof(const struct site_assoc *));

	for (size_t i = 0; i < count; i++)
		rows[i] = steps[i]->changes->holder.assoc;
	return rows;
}

static bool modify(struct writer *writer, struct step *const *steps, size_t count,
                   const struct setting *settings, size_t setting_count, struct error *err)
{
	const struct holder first = steps[0]->changes->holder;

	if (first.qos)
		return database_modify_qos(writer->db, first.qos->name, settings, setting_count,
		                           err);
	if (setting_count && settings->field == FIELD_COORDINATORS)
		return database_set_coordinators(writer->db, first.assoc->account, settings->text,
		                                 err);
	if (setting_count && settings->field == FIELD_IS_DEFAULT)
		return database_set_default_account(writer->db, first.assoc->user,
		                                    first.assoc->account, err);

	const struct site_assoc **rows = rows_of(steps, count);
	const bool written =
		database_modify_assocs(writer->db, rows, count, settings, setting_count, err);

	free(rows);
	return written;
}

/* slurmdbd does not send a list of TRES that is written as it stands, but sends all of it when one
 * item changes. So a limit on pages that no job can reach is set and cleared. That takes two
 * commits, since slurmctld applies the changes of one from last to first. */
static bool repeat_tres(struct writer *writer, struct step *const *steps, size_t count,
                        enum field field, struct error *err)
{
	const struct setting cleared = value_unset(field, TRES_ID_PAGES);
	const struct setting beyond_reach = {field, TRES_ID_PAGES, OWNERSHIP_PAGES_PROBE, NULL};

	for (size_t i = 0; i < count; i++)
		if (value_read(steps[i]->changes->holder, field, TRES_ID_PAGES).number <
		    OWNERSHIP_PAGES_PROBE)
			return true;
	return modify(writer, steps, count, &beyond_reach, 1, err) &&
	       modify(writer, steps, count, &cleared, 1, err);
}

static bool set(struct writer *writer, struct step *const *steps, size_t count, struct error *err)
{
	const struct change *changes = steps[0]->changes;
	struct setting *settings = must_alloc(steps[0]->count, sizeof(*settings));
	size_t setting_count = 0;
	bool written = true;

	for (size_t i = 0; written && i < steps[0]->count; i++) {
		const enum field field = changes[i].after.field;

		if (field == FIELD_IS_DEFAULT || field == FIELD_COORDINATORS)
			written = modify(writer, steps, count, &changes[i].after, 1, err);
		else if (changes->kind != CHANGE_REPEAT || !field_is_tres(field))
			settings[setting_count++] = changes[i].after;
		else if (!i || changes[i - 1].after.field != field)
			written = repeat_tres(writer, steps, count, field, err);
	}
	written = written && modify(writer, steps, count, settings, setting_count, err);
	free(settings);
	return written;
}

static enum removal remove_rows(struct writer *writer, struct step *const *steps, size_t count,
                                struct error *err)
{
	const struct site_assoc **rows = rows_of(steps, count);
	const enum removal removal = database_remove_assocs(writer->db, rows, count, err);

	free(rows);
	return removal;
}

enum step_outcome steps_write(struct writer *writer, struct step *const *steps, size_t count,
                              struct error *err)
{
	static const enum step_outcome outcomes[] = {[REMOVAL_DONE] = STEP_DONE,
	                                             [REMOVAL_HAS_JOBS] = STEP_HAS_JOBS,
	                                             [REMOVAL_FAILED] = STEP_REFUSED};
	const struct change *change = steps[0]->changes;

	if (change->kind == CHANGE_REMOVE)
		return outcomes[change->holder.qos
		                        ? database_remove_qos(writer->db, change->holder.qos, err)
		                        : remove_rows(writer, steps, count, err)];
	return (change->kind == CHANGE_ADD ? add : set)(writer, steps, count, err) ? STEP_DONE
	                                                                           : STEP_REFUSED;
}
