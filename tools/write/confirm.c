#include "tools/write/confirm.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/site/qos_list.h"
#include "common/state/ownership.h"
#include "tools/slurm/controller.h"

enum { CONFIRM_CHANGES_S = 30 };
enum { LONGEST_IDS = 1000 }; /* in the mark. Past that, it stands for all lists. */

/* Whether slurmctld will show something else than was written, since it adds what is inherited. */
static bool depends_on_parent(const struct change *change)
{
	const struct setting *value = &change->after;

	return change->holder.assoc && field_is_inherited(value->field) &&
	       (field_is_text(value->field) || !value_is_set(value));
}

static bool spreads(const struct change *change)
{
	const struct site_assoc *assoc = change->holder.assoc;
	const enum field field = change->after.field;

	if (change->kind != CHANGE_SET || !assoc)
		return false;
	/* Taking an entry off a list can make slurmctld copy the parent's. */
	if (field == FIELD_EXCEPTION_QOS)
		return !qos_list_covers(change->after.text, change->before.text);
	return assoc->user ? depends_on_parent(change)
	                   : field_is_inherited(field) || field == FIELD_PARENT;
}

const char *confirm_marked_lists(const char *mark)
{
	const char *colon = mark ? strchr(mark, ':') : NULL;

	if (!mark)
		return "";
	return colon ? colon + 1 : NULL;
}

void confirm_mark_spreading(struct store *owned, const struct change *change)
{
	if (!spreads(change))
		return;

	const enum field field = change->after.field;
	const char *ids = confirm_marked_lists(store_get(owned, OWNERSHIP_SPREADING));
	char mark[LONGEST_IDS + 64] = "";

	text_append(mark, sizeof(mark), "%" PRId64, clock_ms());
	if (ids && strlen(ids) < LONGEST_IDS) {
		text_append(mark, sizeof(mark), ":%s", ids);
		if (field == FIELD_QOS || field == FIELD_DEFAULT_QOS ||
		    field == FIELD_EXCEPTION_QOS || field == FIELD_PARENT)
			text_append(mark, sizeof(mark), "%u,", change->holder.assoc->id);
	}
	store_set(owned, OWNERSHIP_SPREADING, mark);
}

static bool has_arrived(const struct site *site, const struct change *change)
{
	const struct holder holder = holder_find(site, change->holder);
	const struct setting found = value_read(holder, change->after.field, change->after.tres_id);

	/* An association that an admin has just removed will never show the value. */
	if (!holder_exists(holder) || change->kind == CHANGE_REMOVE)
		return !holder_exists(holder) && change->kind != CHANGE_ADD;
	if (found.field == FIELD_EXCEPTION_QOS)
		return qos_list_covers(found.text, change->after.text);
	return !value_shows_in_controller(site, holder, &change->after) ||
	       depends_on_parent(change) || value_same(&found, &change->after);
}

static const struct change *first_missing(const struct site *site, const struct changes *changes)
{
	for (size_t i = 0; i < changes->count; i++)
		if (!has_arrived(site, &changes->items[i]))
			return &changes->items[i];
	return NULL;
}

static void say_missing(const struct site *site, const struct change *change, struct error *err)
{
	if (change->kind == CHANGE_SET)
		error_set(err, "has %s=%s for", value_name(&change->after, &site->tres).text,
		          value_label(&change->after).text);
	else
		error_set(err, "has %s", change->kind == CHANGE_ADD ? "added" : "removed");
	error_set(err,
	          "slurmdbd %s %s, but slurmctld has not taken it in %d s. Check that slurmdbd can "
	          "reach slurmctld, then run steward apply",
	          err->text, holder_label(change->holder).text, CONFIRM_CHANGES_S);
}

static bool wait_for(const struct writer *writer, const struct changes *changes,
                     const struct scope *scope, struct error *err)
{
	const int64_t deadline = clock_ms() + CONFIRM_CHANGES_S * INT64_C(1000);

	for (int64_t pause = 0;; clock_back_off(&pause)) {
		const bool last_try = clock_ms() >= deadline;
		struct site *site = controller_load_assocs(scope, err);

		if (!site)
			return error_set(err, "written to slurmdbd, but not confirmed: %s",
			                 err->text);

		const struct change *missing = first_missing(site, changes);

		if (missing && last_try)
			say_missing(site, missing, err);
		site_destroy(site);
		if (!missing || last_try)
			return !missing;
		/* The agent enrolls users meanwhile. What is written has to be waited for in any
		 * case. */
		if (!writer->lock_depth)
			writer_may_go_on(writer, 0, 0);
	}
}

bool confirm_changes(const struct writer *writer, const struct changes *changes, struct error *err)
{
	const char **users = must_alloc(changes->count, sizeof(*users));
	struct scope scope = {.users = users};

	for (size_t i = 0; i < changes->count; i++)
		if (changes->items[i].holder.assoc && changes->items[i].holder.assoc->user)
			users[scope.user_count++] = changes->items[i].holder.assoc->user;

	const bool confirmed = !changes->count || wait_for(writer, changes, &scope, err);

	free(users);
	return confirmed;
}

/* A question that fails is asked again too: it can time out while slurmctld rebuilds its tree, or
 * meet a restart. */
struct site *confirm_assocs(const struct site_assoc *assocs, size_t count, struct error *err)
{
	const int64_t deadline = clock_ms() + CONFIRM_ASSOCS_S * INT64_C(1000);
	const char **users = site_list_users(assocs, count);
	struct names accounts = site_list_accounts(assocs, count);
	const struct scope scope = {.users = users, .user_count = count, .accounts = &accounts};
	struct site *site;

	for (int64_t pause = 0;; clock_back_off(&pause)) {
		const bool last_try = clock_ms() > deadline;

		site = controller_load_assocs(&scope, err);
		if (last_try || (site && site_has_assocs(site, assocs, count)))
			break;
		site_destroy(site);
	}
	names_clear(&accounts);
	free(users);
	return site;
}
