/* TRES, QOS, associations, accounts and users as slurmdbd stores them. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/site/qos_list.h"
#include "tools/slurm/session.h"

static bool read_tres(struct session *session, struct site *site)
{
	struct database *db = session->db;
	slurmdb_tres_cond_t all = {.count = NO_VAL};
	void **item = SESSION_GET(session, slurmdb_tres_get, &all, "list TRES");

	if (!item)
		return false;
	for (db->tres_count = 0; *item; item++) {
		const slurmdb_tres_rec_t *record = *item;
		const bool has_name = record->name && *record->name;
		char *name = must_format("%s%s%s", record->type, has_name ? "/" : "",
		                         has_name ? record->name : "");

		records_add_tres(site, name);
		*ARRAY_ADD(db->tres, db->tres_count) =
			(struct stored_tres){record->id, records_tres_id(name)};
		free(name);
	}
	return true;
}

static bool read_qos(struct session *session, struct site *site)
{
	slurmdb_qos_cond_t all = {0};
	void **records = SESSION_GET(session, slurmdb_qos_get, &all, "list QOS");

	if (records)
		records_add_qos(site, session->db, records);
	return records != NULL;
}

/* Reads the QOS, and the TRES unless they are known. database_load forgets the TRES whenever it
 * reads all users, which is often enough: a new one takes a restart of a slurmctld. */
static bool read_names(struct session *session)
{
	struct database *db = session->db;
	struct site *names = site_create(db->cluster);

	if (db->names)
		site_take_tres(names, db->names);
	if ((!db->names && !read_tres(session, names)) || !read_qos(session, names)) {
		site_destroy(names);
		return false;
	}
	site_destroy(db->names);
	db->names = names;
	db->has_current_qos = db->keeps_view;
	return true;
}

struct site *session_names(struct session *session)
{
	struct database *db = session->db;

	if (!session->names && (db->has_current_qos || read_names(session))) {
		session->names = site_create(db->cluster);
		site_take_tres(session->names, db->names);
		site_take_qos(session->names, db->names);
	}
	return session->names;
}

bool session_open_to_write(struct session *session, struct database *db, struct error *err)
{
	const bool had_names = db->has_current_qos;

	db->has_view = false;
	if (!session_open(session, db, err) || !session_names(session))
		return false;
	return had_names || slurmdb_connection_commit(db->connection, false) == SLURM_SUCCESS ||
	       session_fail(session, errno, "start a transaction");
}

bool session_read_users(struct session *session, const char *const *names, size_t count)
{
	struct map *users = &session->db->users;
	slurmdb_assoc_cond_t by_name = session_filter(session);
	slurmdb_user_cond_t filter = {
		.assoc_cond = &by_name, .with_deleted = 1, .without_defaults = 1};

	by_name.user_list = scratch_list(&session->scratch);
	for (size_t i = 0; i < count; i++)
		if (!map_find(users, names[i]))
			scratch_append(&session->scratch, by_name.user_list, names[i]);
	if (slurm_list_is_empty(by_name.user_list))
		return true;

	void **records = SESSION_GET(session, slurmdb_users_get, &filter, "list users");

	for (void **item = records; item && *item; item++) {
		const slurmdb_user_rec_t *user = *item;

		map_add(users, user->name)->number =
			user->flags & SLURMDB_USER_FLAG_DELETED ? USER_DELETED : USER_PRESENT;
	}
	for (size_t i = 0; records && i < count; i++)
		map_add(users, names[i]);
	return records != NULL;
}

bool database_find_users(struct database *db, const char *const *names, size_t count,
                         struct map *found, struct error *err)
{
	struct session session;
	const bool done =
		!count ||
		session_close(&session, session_open(&session, db, err) &&
	                                        session_read_users(&session, names, count));

	for (size_t i = 0; done && i < count; i++)
		if (map_find(&db->users, names[i])->number == USER_PRESENT)
			map_add(found, map_find(&db->users, names[i])->key);
	return done;
}

void **session_assoc_records(struct session *session, slurmdb_assoc_cond_t *filter)
{
	if (!session_names(session))
		return NULL;
	compat_ask_own_values(filter);

	return SESSION_GET(session, slurmdb_associations_get, filter, "list associations");
}

void session_add_assoc(struct session *session, const slurmdb_assoc_rec_t *record)
{
	struct site *site = session->names;
	const struct site_assoc assoc = records_assoc(site, session->db, record);
	if (assoc.account)
		*ARRAY_ADD(site->assocs, site->assoc_count) = assoc;
}

/* Adds one reply to session->names, and frees it at once. False on failure. */
static bool add_assocs(struct session *session, slurmdb_assoc_cond_t *filter,
                       const struct scope *scope, bool with_accounts)
{
	const struct scratch earlier = session->scratch;
	struct map wanted = records_scope_users(scope);

	session->scratch = (struct scratch){0};

	void **records = session_assoc_records(session, filter);

	for (void **item = records; item && *item; item++) {
		const char *user = ((slurmdb_assoc_rec_t *)*item)->user;

		if ((with_accounts || (user && *user)) && records_in_scope(scope, &wanted, user))
			session_add_assoc(session, *item);
	}

	const bool done = records != NULL;

	map_clear(&wanted, NULL);
	scratch_clear(&session->scratch);
	session->scratch = earlier;
	return done;
}

static struct site *read_assocs(struct session *session, slurmdb_assoc_cond_t *filter,
                                const struct scope *scope)
{
	if (!add_assocs(session, filter, scope, true))
		return NULL;
	site_sort(session->names);
	return session->names;
}

/* libslurm takes up to 5 KB for each association in a reply. So this reads the accounts, and then
 * their users in several parts. One transaction holds them all, so they show the same moment. */
static struct site *read_in_parts(struct session *session, const struct scope *scope, size_t parts)
{
	slurmdb_assoc_cond_t filter = session_filter(session);

	filter.user_list = scratch_list_of(&session->scratch, "");
	if (!add_assocs(session, &filter, scope, true))
		return NULL;

	struct site *site = session->names;
	struct names accounts = site_list_accounts(site->assocs, site->assoc_count);
	bool done = true;

	filter.user_list = NULL;
	compat_ask_no_parents(&filter);
	for (size_t part = 0; done && part < MIN(parts, accounts.count); part++) {
		filter.acct_list = records_part_of(&session->scratch, &accounts, part, parts);
		done = add_assocs(session, &filter, scope, false);
	}
	names_clear(&accounts);
	site_sort(site);
	return done ? site : NULL;
}

struct site *session_read_assocs(struct session *session, const struct scope *scope)
{
	enum { ASSOCS_PER_PART = 2000 };
	const size_t parts = session->db->expected_assocs / ASSOCS_PER_PART;
	slurmdb_assoc_cond_t filter = session_filter(session);

	filter.user_list = records_user_filter(&session->scratch, scope);
	filter.acct_list = records_account_filter(&session->scratch, scope);

	struct site *site = parts > 1 && !filter.user_list && !filter.acct_list
	                            ? read_in_parts(session, scope, parts)
	                            : read_assocs(session, &filter, scope);

	if (site && !site->account_count && !scope->accounts) {
		error_set(session->err,
		          "slurmdbd shows no accounts on cluster %s. If it was deleted, restore "
		          "the database or run \"sacctmgr add cluster %s\", and restart slurmctld",
		          site->cluster, site->cluster);
		return NULL;
	}
	return site;
}

struct site *session_read_ids(struct session *session, const uint32_t *ids, size_t count)
{
	enum { IDS_PER_QUERY = 500 };
	struct site *site = session_names(session);

	for (size_t first = 0; site && first < count; first += IDS_PER_QUERY) {
		slurmdb_assoc_cond_t filter = session_filter(session);

		compat_ask_no_parents(&filter);
		filter.id_list = scratch_list(&session->scratch);
		for (size_t i = first; i < count && i < first + IDS_PER_QUERY; i++)
			scratch_append_id(&session->scratch, filter.id_list, "", ids[i]);
		site = read_assocs(session, &filter, &(struct scope){.all_users = true});
	}
	return site;
}

void **session_account_records(struct session *session, const char *only, bool with_coordinators)
{
	slurmdb_assoc_cond_t by_name = {.acct_list = only ? scratch_list_of(&session->scratch, only)
	                                                  : NULL};
	slurmdb_account_cond_t filter = {.assoc_cond = &by_name};

	if (with_coordinators)
		compat_ask_coordinators(&filter);

	return SESSION_GET(session, slurmdb_accounts_get, &filter, "list accounts");
}

struct names session_direct_coordinators(struct session *session,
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

static bool read_coordinators(struct session *session)
{
	struct site *site = session->names;
	void **item = session_account_records(session, NULL, true);

	site->has_coordinators = item != NULL;
	for (; item && *item; item++) {
		const slurmdb_account_rec_t *account = *item;
		const struct site_assoc *assoc = site_find_account(site, account->name);
		struct names names = session_direct_coordinators(session, account);
		const char *list = qos_list_of(site, &names);

		if (assoc)
			site->assocs[assoc - site->assocs].coordinators = list;
	}
	return site->has_coordinators;
}

static bool read_clusters(struct session *session)
{
	struct names names = {0};

	void **item = SESSION_GET(session, slurmdb_clusters_get, NULL, "list clusters");

	if (!item)
		return false;
	for (; *item; item++)
		names_add(&names, ((const slurmdb_cluster_rec_t *)*item)->name);
	names_sort(&names);

	char *list = names_join(&names, ",");

	text_lower(list);
	session->names->clusters = site_intern(session->names, list);
	free(list);
	names_clear(&names);
	return true;
}

/* Closes the session, and gives the caller the site that it has read. */
static struct site *hand_over(struct session *session, struct site *site)
{
	if (site)
		session->names = NULL;
	session_close(session, site != NULL);
	return site;
}

struct site *database_load(struct database *db, const struct scope *scope, struct error *err)
{
	struct session session;

	if (scope->all_users) {
		site_destroy(db->names);
		db->names = NULL;
		db->has_current_qos = false;
	}

	struct site *site =
		session_open(&session, db, err) ? session_read_assocs(&session, scope) : NULL;

	if (site && scope->with_coordinators && !read_coordinators(&session))
		site = NULL;
	return hand_over(&session,
	                 site && (!scope->all_users || read_clusters(&session)) ? site : NULL);
}

struct site *database_load_ids(struct database *db, const uint32_t *ids, size_t count,
                               struct error *err)
{
	struct session session;
	const bool open = session_open(&session, db, err);

	return hand_over(&session, open ? session_read_ids(&session, ids, count) : NULL);
}

bool database_list_names(struct database *db, struct map *accounts, struct map *users,
                         struct error *err)
{
	struct session session;
	slurmdb_user_cond_t all_users = {.without_defaults = 1};
	void **item = session_open(&session, db, err)
	                      ? session_account_records(&session, NULL, false)
	                      : NULL;

	for (; item && *item; item++)
		map_add(accounts, ((const slurmdb_account_rec_t *)*item)->name);
	if (item)
		item = SESSION_GET(&session, slurmdb_users_get, &all_users, "list users");
	for (; item && *item; item++)
		map_add(users, ((const slurmdb_user_rec_t *)*item)->name);
	return session_close(&session, item != NULL);
}

bool database_answers(struct database *db)
{
	struct session session;
	struct error err;

	return session_close(&session, session_open(&session, db, &err) && session_names(&session));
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
