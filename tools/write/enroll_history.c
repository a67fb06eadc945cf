/* slurmctld knows one cluster, and forgets what was deleted. slurmdbd has the rest. */
#include "tools/write/enroll.h"

#include <stdlib.h>

#include "common/access/blocks.h"
#include "common/access/removals.h"
#include "common/access/seen.h"

struct evidence {
	struct user_history history;
	struct site *present; /* read only if the history shows something */
};

static bool creates_account(const struct grants *grants)
{
	for (size_t i = 0; i < grants->count; i++)
		if (grants->items[i].parent)
			return true;
	return false;
}

static bool shows_something(const struct user_history *history)
{
	return history->removed->assoc_count || history->cluster_count ||
	       history->deleted_users.count;
}

static bool gather(struct writer *writer, struct enrollment *const *list, size_t count,
                   struct evidence *evidence, struct error *err)
{
	const char **names = must_alloc(count, sizeof(*names));
	struct scope scope = {.users = names};
	bool with_accounts = false;

	for (size_t i = 0; i < count; i++) {
		if (list[i]->outcome == ENROLL_PENDING)
			names[scope.user_count++] = list[i]->identity.name;
		with_accounts |= creates_account(&list[i]->grants);
	}

	const bool done = !scope.user_count ||
	                  (database_load_history(writer->db, &scope, with_accounts,
	                                         &evidence->history, err) &&
	                   (!shows_something(&evidence->history) ||
	                    (evidence->present = database_load(writer->db, &scope, err))));

	free(names);
	return done;
}

static bool may_go_on(const struct writer *writer, const struct evidence *evidence,
                      const struct store *removed, struct enrollment *enrollment)
{
	const struct user_history *history = &evidence->history;
	const char *user = enrollment->identity.name;
	const struct grant_query query = {
		.view = writer->view,
		.site = evidence->present,
		.identity = &enrollment->identity,
		.seen = removed,
		.user_was_deleted = map_find(&history->deleted_users, user) != NULL,
	};
	size_t row_count;

	site_user_assocs(evidence->present, user, &row_count);
	if (!row_count && !enrollment->account_is_named &&
	    blocks_hold_elsewhere(writer->view, history->elsewhere, history->cluster_count,
	                          &enrollment->identity, &enrollment->reason))
		return false;
	return writer->actor || removals_respect(&query, &enrollment->grants, &enrollment->reason);
}

bool enroll_check_history(struct writer *writer, struct enrollment *const *list, size_t count,
                          struct error *err)
{
	struct evidence evidence = {0};
	const bool done = gather(writer, list, count, &evidence, err);
	struct store *removed = seen_create(writer->config->state_folder); /* in memory only */

	if (evidence.present)
		seen_note(removed, evidence.history.removed->assocs,
		          evidence.history.removed->assoc_count);
	if (evidence.present && store_refresh(writer->seen, &(struct error){""}))
		seen_copy_lapses(removed, writer->seen, evidence.history.removed->assocs,
		                 evidence.history.removed->assoc_count);
	for (size_t i = 0; evidence.present && i < count; i++)
		if (list[i]->outcome == ENROLL_PENDING &&
		    !may_go_on(writer, &evidence, removed, list[i]))
			enroll_refuse_user(writer, list[i]);
	store_destroy(removed);
	site_destroy(evidence.present);
	user_history_clear(&evidence.history);
	return done;
}
