/* Deleted users and associations, and users' associations on other clusters. */
#include "tools/slurm/session.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

/* A transaction shows only once it is committed, and slurmdbd's clock may not be ours. */
enum { LOG_OVERLAP_S = 24 * 60 * 60 };

static struct site *site_of_cluster(struct user_history *history, const struct site *names,
                                    const char *cluster)
{
	for (size_t i = 0; i < history->cluster_count; i++)
		if (strcasecmp(history->elsewhere[i]->cluster, cluster) == 0)
			return history->elsewhere[i];

	struct site *site = site_create(cluster);

	site_take_tres(site, names);
	site_take_qos(site, names);
	return *ARRAY_ADD(history->elsewhere, history->cluster_count) = site;
}

static bool read_assocs(struct session *session, compat_list users, struct user_history *history)
{
	slurmdb_assoc_cond_t filter = {.user_list = users};

	compat_ask_deleted_too(&filter);
	compat_ask_no_parents(&filter);

	void **item = session_assoc_records(session, &filter);
	struct site *names = session->names;

	if (!item)
		return false;
	for (; *item; item++) {
		const slurmdb_assoc_rec_t *record = *item;
		const bool is_deleted = record->flags & ASSOC_FLAG_DELETED;
		const bool is_here = strcasecmp(record->cluster, session->db->cluster) == 0;

		names->assoc_count = 0;
		session_add_assoc(session, record);
		if (names->assoc_count && is_deleted && is_here)
			site_add_assoc(history->removed, names->assocs);
		else if (names->assoc_count && !is_deleted && !is_here && names->assocs->user)
			site_add_assoc(site_of_cluster(history, names, record->cluster),
			               names->assocs);
	}
	for (size_t i = 0; i < history->cluster_count; i++)
		site_sort(history->elsewhere[i]);
	return true;
}

/* From "name='a' || name='b'" or "name in('a','b')". */
static void note_logged_names(struct map *users, const char *condition)
{
	for (const char *open, *close;
	     condition && (open = strchr(condition, '\'')) && (close = strchr(open + 1, '\''));
	     condition = close + 1) {
		char *name = must_format("%.*s", (int)(close - open - 1), open + 1);

		map_add(users, name);
		free(name);
	}
}

/* slurmdbd erases a user who is less than a day old and has run no job, so only its log tells. */
static bool read_logged_removals(struct session *session)
{
	struct database *db = session->db;
	const time_t now = time(NULL);
	slurmdb_txn_cond_t filter = {
		.action_list = scratch_list(&session->scratch),
		.time_start = db->removals_read_at ? db->removals_read_at - LOG_OVERLAP_S : 0,
	};

	scratch_append_id(&session->scratch, filter.action_list, "", TXN_REMOVE_USERS);

	void **item = session_txn_records(session, &filter);

	if (!item)
		return false;
	db->logged_removals.ignore_case = true;
	for (; *item; item++)
		note_logged_names(&db->logged_removals,
		                  ((const slurmdb_txn_rec_t *)*item)->where_query);
	db->removals_read_at = now;
	return true;
}

static bool read_deleted_users(struct session *session, const struct scope *scope,
                               struct map *deleted)
{
	const struct database *db = session->db;

	if (!read_logged_removals(session) ||
	    !session_read_users(session, scope->users, scope->user_count))
		return false;
	for (size_t i = 0; i < scope->user_count; i++) {
		const size_t stored = map_find(&db->users, scope->users[i])->number;

		if (stored == USER_DELETED ||
		    (stored == USER_ABSENT && map_find(&db->logged_removals, scope->users[i])))
			map_add(deleted, scope->users[i]);
	}
	return true;
}

bool database_load_history(struct database *db, const struct scope *scope, bool with_accounts,
                           struct user_history *history, struct error *err)
{
	struct session session;
	bool done = session_open(&session, db, err);
	compat_list users = scratch_list_of_all(&session.scratch, scope->users, scope->user_count);

	*history = (struct user_history){.removed = site_create(db->cluster),
	                                 .deleted_users.ignore_case = true};

	done = done && read_deleted_users(&session, scope, &history->deleted_users);
	if (with_accounts)
		scratch_append(&session.scratch, users, "");
	return session_close(&session, done && read_assocs(&session, users, history));
}

void user_history_clear(struct user_history *history)
{
	for (size_t i = 0; i < history->cluster_count; i++)
		site_destroy(history->elsewhere[i]);
	free(history->elsewhere);
	site_destroy(history->removed);
	map_clear(&history->deleted_users, NULL);
	*history = (struct user_history){0};
}
