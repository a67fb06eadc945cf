#include "tools/write/step_calls.h"

#include <stdlib.h>

#include "common/state/ownership.h"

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
		accounts[i].assoc.account = change->holder.assoc->account;
		accounts[i].assoc.parent = change->after.text;
		if (steps[i]->count > 1)
			accounts[i].assoc.grp_tres = change->holder.assoc->grp_tres;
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

	struct site_assoc *assocs = must_alloc(count, sizeof(*assocs));

	for (size_t i = 0; i < count; i++)
		assocs[i] = *steps[i]->changes->holder.assoc;

	const bool added = database_add_assocs(writer->db, assocs, count, err);

	free(assocs);
	return added;
}

/* The caller frees the array. */
static const struct site_assoc **assocs_of(struct step *const *steps, size_t count)
{
	const struct site_assoc **assocs = must_alloc(count, sizeof(const struct site_assoc *));

	for (size_t i = 0; i < count; i++)
		assocs[i] = steps[i]->changes->holder.assoc;
	return assocs;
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

	const struct site_assoc **assocs = assocs_of(steps, count);
	const bool written =
		database_modify_assocs(writer->db, assocs, count, settings, setting_count, err);

	free(assocs);
	return written;
}

/* slurmdbd does not send a list of TRES that is written as it stands, but sends all of it when one
 * item changes. So a limit on pages that no job can reach is set and cleared. That takes two
 * commits, since slurmctld applies the changes of one from last to first. */
static bool repeat_tres(struct writer *writer, struct step *const *steps, size_t count,
                        enum field field, struct error *err)
{
	const struct setting cleared = value_unset(field, TRES_ID_PAGES);
	const struct setting beyond_reach = {field, TRES_ID_PAGES, .number = OWNERSHIP_PAGES_PROBE};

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

static enum removal remove_assocs(struct writer *writer, struct step *const *steps, size_t count,
                                  struct error *err)
{
	const struct site_assoc **assocs = assocs_of(steps, count);
	const enum removal removal = database_remove_assocs(writer->db, assocs, count, err);

	free(assocs);
	return removal;
}

static bool await_kind(struct writer *writer, struct step *const *steps, size_t count,
                       bool of_users, struct error *err)
{
	const struct site_assoc **assocs = must_alloc(count, sizeof(const struct site_assoc *));
	size_t found = 0;

	for (size_t i = 0; i < count; i++)
		if (steps[i]->changes->kind == CHANGE_REPEAT && steps[i]->changes->holder.assoc &&
		    step_is_for_user(steps[i]) == of_users)
			assocs[found++] = steps[i]->changes->holder.assoc;

	const bool done = !found || database_await_assocs(writer->db, assocs, found, err);

	free(assocs);
	return done;
}

bool step_calls_await(struct writer *writer, struct step *const *steps, size_t count,
                      struct error *err)
{
	return await_kind(writer, steps, count, false, err) &&
	       await_kind(writer, steps, count, true, err);
}

enum step_outcome step_calls_write(struct writer *writer, struct step *const *steps, size_t count,
                                   struct error *err)
{
	static const enum step_outcome outcomes[] = {[REMOVAL_DONE] = STEP_DONE,
	                                             [REMOVAL_HAS_JOBS] = STEP_HAS_JOBS,
	                                             [REMOVAL_FAILED] = STEP_REFUSED};
	const struct change *change = steps[0]->changes;

	if (change->kind == CHANGE_REMOVE)
		return outcomes[change->holder.qos
		                        ? database_remove_qos(writer->db, change->holder.qos, err)
		                        : remove_assocs(writer, steps, count, err)];
	return (change->kind == CHANGE_ADD ? add : set)(writer, steps, count, err) ? STEP_DONE
	                                                                           : STEP_REFUSED;
}
