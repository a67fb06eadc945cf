/* What all clusters share of an account: its coordinators and its description. */
#include <errno.h>
#include <string.h>

#include "common/base/text.h"
#include "common/site/qos_list.h"
#include "tools/slurm/session.h"

/* only is one account's name, or NULL. */
static void **read_accounts(struct session *session, const char *only, bool with_coordinators)
{
	slurmdb_assoc_cond_t by_name = {.acct_list = only ? scratch_list_of(&session->scratch, only)
	                                                  : NULL};
	slurmdb_account_cond_t filter = {.assoc_cond = &by_name};

	if (with_coordinators)
		compat_ask_coordinators(&filter);
	errno = 0;
	return session_reply(session, slurmdb_accounts_get(session->db->connection, &filter),
	                     "list accounts");
}

/* Not those of the accounts above. */
static struct names direct_coordinators(struct session *session,
                                        const slurmdb_account_rec_t *account)
{
	struct names names = {0};

	for (void **item = scratch_items(&session->scratch, account->coordinators); *item; item++) {
		const slurmdb_coord_rec_t *coordinator = *item;

		if (coordinator->direct == 1 && !names_has(&names, coordinator->name))
			names_add(&names, site_intern_lower(session->names, coordinator->name));
	}
	return names;
}

bool session_read_coordinators(struct session *session)
{
	struct site *site = session->names;
	void **item = read_accounts(session, NULL, true);

	site->has_coordinators = item != NULL;
	for (; item && *item; item++) {
		const slurmdb_account_rec_t *account = *item;
		const struct site_assoc *row = site_find_account(site, account->name);
		struct names names = direct_coordinators(session, account);
		const char *list = qos_list_of(site, &names);

		if (row)
			site->assocs[row - site->assocs].coordinators = list;
	}
	return site->has_coordinators;
}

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
	                       ? read_accounts(&session, account, true)
	                       : NULL;
	struct names present =
		found && *found ? direct_coordinators(&session, *found) : (struct names){0};
	const bool done = found && add_coordinators(&session, account, users, &present) &&
	                  remove_coordinators(&session, account, users, &present);

	names_clear(&present);
	return session_close(&session, done);
}

bool database_describe_accounts(struct database *db, struct map *texts, struct error *err)
{
	struct session session;
	void **item = session_open(&session, db, err) ? read_accounts(&session, NULL, false) : NULL;

	for (; item && *item; item++) {
		const slurmdb_account_rec_t *account = *item;

		map_add(texts, account->name)->pointer =
			must_format("%s\n%s", account->description ? account->description : "",
		                    account->organization ? account->organization : "");
	}
	return session_close(&session, item != NULL);
}
