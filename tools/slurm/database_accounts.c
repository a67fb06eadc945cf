/* What all clusters share of an account: its coordinators and its description. */
#include <errno.h>
#include <string.h>

#include "common/base/text.h"
#include "common/site/qos_list.h"
#include "tools/slurm/session.h"

static bool add_coordinators(struct session *session, const char *account, const char *users,
                             const struct names *present)
{
	slurmdb_assoc_cond_t by_name = {.user_list = scratch_list(&session->scratch)};
	struct site_assoc *rows =
		arena_alloc(&session->scratch.arena, (users ? strlen(users) : 0) * sizeof(*rows));
	size_t count = 0;

	for (struct span item; text_next_item(&users, &item);) {
		const char *user = arena_strndup(&session->scratch.arena, item.start, item.length);

		if (names_has(present, user))
			continue;
		if (!database_check_name("user", user, session->err))
			return false;
		rows[count++].user = user;
		scratch_append(&session->scratch, by_name.user_list, user);
	}
	if (!count)
		return true;
	if (!session_add_users(session, rows, count) || !session_commit(session))
		return false;

	const int code = slurmdb_coord_add(session->db->connection,
	                                   scratch_list_of(&session->scratch, account),
	                                   &(slurmdb_user_cond_t){.assoc_cond = &by_name});

	return code == SLURM_SUCCESS ? session_commit(session)
	                             : session_fail(session, code, "add coordinators");
}

static bool remove_coordinators(struct session *session, const char *account, const char *users,
                                const struct names *present)
{
	slurmdb_assoc_cond_t by_name = {.user_list = scratch_list(&session->scratch)};

	for (size_t i = 0; i < present->count; i++)
		if (!text_list_has(users, present->items[i]))
			scratch_append(&session->scratch, by_name.user_list, present->items[i]);
	errno = 0;
	return slurm_list_is_empty(by_name.user_list) ||
	       (session_accepted(
			session,
			slurmdb_coord_remove(session->db->connection,
	                                     scratch_list_of(&session->scratch, account),
	                                     &(slurmdb_user_cond_t){.assoc_cond = &by_name}),
			"remove coordinators") &&
	        session_commit(session));
}

bool database_set_coordinators(struct database *db, const char *account, const char *users,
                               struct error *err)
{
	struct session session;
	void **found = session_open_to_write(&session, db, err)
	                       ? session_account_records(&session, account, true)
	                       : NULL;
	struct names present =
		found && *found ? session_direct_coordinators(&session, *found) : (struct names){0};
	const bool done = found && add_coordinators(&session, account, users, &present) &&
	                  remove_coordinators(&session, account, users, &present);

	names_clear(&present);
	return session_close(&session, done);
}

bool database_describe_accounts(struct database *db, struct map *texts, struct error *err)
{
	struct session session;
	void **item = session_open(&session, db, err)
	                      ? session_account_records(&session, NULL, false)
	                      : NULL;

	for (; item && *item; item++) {
		const slurmdb_account_rec_t *account = *item;

		map_add(texts, account->name)->pointer =
			must_format("%s\n%s", account->description ? account->description : "",
		                    account->organization ? account->organization : "");
	}
	return session_close(&session, item != NULL);
}
