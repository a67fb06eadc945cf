/* slurmctld acknowledges an update before it applies it, so a commit proves nothing about it. */
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/site/qos_list.h"
#include "tools/write/reconcile_batch.h"

enum { PATIENCE_S = 30 };

/* slurmctld shows the outcome, which depends on the rows above. */
static bool depends_on_parent(const struct setting *value)
{
	return field_is_inherited(value->field) &&
	       (field_is_text(value->field) || !value_is_set(value));
}

bool change_spreads(const struct change *change)
{
	const struct site_assoc *assoc = change->holder.assoc;
	const enum field field = change->after.field;

	if (change->kind != CHANGE_SET || !assoc)
		return false;
	return assoc->user ? depends_on_parent(&change->after)
	                   : field_is_inherited(field) || field == FIELD_PARENT;
}

static bool has_arrived(const struct site *site, const struct change *change)
{
	const struct holder holder = holder_find(site, change->holder);

	/* A row that an admin has just removed will never show the value. */
	if (!holder.assoc && !holder.qos)
		return change->kind != CHANGE_ADD;

	const struct setting found = value_read(holder, change->after.field, change->after.tres_id);

	if (found.field == FIELD_CAP_QOS)
		return qos_list_covers(found.text, change->after.text);
	return found.field == FIELD_QOS_SETTINGS /* known from slurmdbd only */ ||
	       depends_on_parent(&change->after) || value_same(&found, &change->after);
}

static const struct change *first_missing(const struct site *site, const struct changes *changes)
{
	for (size_t i = 0; i < changes->count; i++)
		if (!has_arrived(site, &changes->items[i]))
			return &changes->items[i];
	return NULL;
}

static bool wait_for(const struct changes *changes, const struct scope *scope,
                     void (*meanwhile)(void), struct error *err)
{
	const int64_t deadline = clock_ms() + PATIENCE_S * INT64_C(1000);

	for (int64_t pause = 0;; clock_back_off(&pause)) {
		const bool last_try = clock_ms() >= deadline;
		struct site *site = controller_load_assocs(scope, err);

		if (!site)
			return error_set(err, "written to slurmdbd, but not confirmed: %s",
			                 err->text);

		const struct change *missing = first_missing(site, changes);

		if (missing && last_try)
			error_set(err,
			          "slurmdbd has %s=%s for %s, but slurmctld has not taken it in %d "
			          "s. Check that slurmdbd can reach slurmctld, then run steward "
			          "apply",
			          value_name(&missing->after, &site->tres).text,
			          value_label(&missing->after).text,
			          holder_label(missing->holder).text, PATIENCE_S);
		site_destroy(site);
		if (!missing || last_try)
			return !missing;
		if (meanwhile)
			meanwhile();
	}
}

bool changes_confirm(const struct changes *changes, void (*meanwhile)(void), struct error *err)
{
	const char **users = must_alloc(changes->count, sizeof(*users));
	struct scope scope = {.users = users};

	for (size_t i = 0; i < changes->count; i++) {
		const struct site_assoc *assoc = changes->items[i].holder.assoc;

		if (assoc && assoc->user &&
		    (!scope.user_count || users[scope.user_count - 1] != assoc->user))
			users[scope.user_count++] = assoc->user;
	}

	const bool confirmed = !changes->count || wait_for(changes, &scope, meanwhile, err);

	free(users);
	return confirmed;
}
