/* Adding users and accounts. slurmdbd's add calls overwrite what exists, and can report
 * success after stopping halfway: so each looks first, and sends only what is missing and valid. */
#include "tools/slurm/session.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/text.h"
#include "common/site/qos_list.h"

bool database_check_name(const char *kind, const char *name, struct error *err)
{
	/* slurmdbd's unique keys cover only this much, so a longer name can replace another. */
	enum { LONGEST_NAME = 42 };
	const size_t length = strlen(name);
	char printable[LONGEST_NAME + 1];

	if (!length || length > LONGEST_NAME)
		return error_set(err, "the %s name \"%s\" must have 1 to %d bytes for slurmdbd",
		                 kind, name, LONGEST_NAME);

	/* slurmdbd hands slurmctld quotes and backslashes escaped, and splits lists at commas. */
	const char *special = strpbrk(name, "'\"\\,");

	if (special)
		return error_set(err, "slurmdbd cannot keep the character %c in the %s name %s",
		                 *special, kind, name);
	text_copy(printable, sizeof(printable), name);
	text_defuse(printable);
	if (strcmp(printable, name) != 0 || name[0] == ' ' || name[length - 1] == ' ')
		return error_set(err,
		                 "the %s name \"%s\" has a space at one end or a character that "
		                 "is not text",
		                 kind, name);
	return true;
}

static char *copy(struct session *session, const char *text)
{
	return arena_strdup(&session->scratch.arena, text);
}

static char *copy_lower(struct session *session, const char *text)
{
	char *lower = copy(session, text);

	if (lower)
		text_lower(lower);
	return lower;
}

/* The values that a site_assoc has no place for. The strings stay the original's. */
static void copy_other_values(slurmdb_assoc_rec_t *record, const slurmdb_assoc_rec_t *original)
{
	record->grp_jobs_accrue = original->grp_jobs_accrue;
	record->grp_tres_mins = original->grp_tres_mins;
	record->grp_tres_run_mins = original->grp_tres_run_mins;
	record->grp_wall = original->grp_wall;
	record->max_jobs_accrue = original->max_jobs_accrue;
	record->max_tres_mins_pj = original->max_tres_mins_pj;
	record->max_tres_run_mins = original->max_tres_run_mins;
	record->max_tres_pj = original->max_tres_pj;
	record->max_tres_pn = original->max_tres_pn;
	record->max_wall_pj = original->max_wall_pj;
	record->min_prio_thresh = original->min_prio_thresh;
	record->priority = original->priority;
	compat_copy_comment(record, original);
}

/* originals, unless NULL, has the record that the row's id names. */
static bool append_record(struct session *session, compat_list list, const struct site_assoc *row,
                          void *const *originals)
{
	slurmdb_assoc_rec_t *record = arena_alloc(&session->scratch.arena, sizeof(*record));

	slurmdb_init_assoc_rec(record, false);
	for (; originals && *originals; originals++)
		if (((const slurmdb_assoc_rec_t *)*originals)->id == row->id)
			copy_other_values(record, *originals);
	record->cluster = session->db->cluster;
	record->acct = copy_lower(session, row->account);
	record->user = copy(session, row->user);
	record->partition = copy(session, row->partition);
	record->parent_acct = row->user ? NULL : copy_lower(session, row->parent);
	record->is_def = row->user && row->is_default;

	/* COUNT_UNSET is Slurm's INFINITE, which also clears what a deleted row left behind. */
	record->shares_raw = row->shares;
	record->max_jobs = row->max_jobs;
	record->max_submit_jobs = row->max_submit_jobs;
	record->grp_jobs = row->grp_jobs;
	record->grp_submit_jobs = row->grp_submit_jobs;
	for (size_t i = 0; i < tres_set_count(row->grp_tres); i++)
		if (!session_put_tres(session, &record->grp_tres, row->grp_tres->items[i].id,
		                      row->grp_tres->items[i].amount))
			return false;
	slurm_list_append(list, record);

	const struct site *names = row->cap_qos ? session_names(session) : NULL;
	const char *sign = !row->qos || qos_list_is_relative(row->qos) ? "+" : "";
	const char *qos =
		names ? qos_list_with(session->names, row->qos, sign, row->cap_qos) : row->qos;

	return (names || !row->cap_qos) &&
	       (!qos || session_qos_list(session, qos, &record->qos_list)) &&
	       (!row->default_qos ||
	        session_qos_id(session, row->default_qos, &record->def_qos_id));
}

static bool send_records(struct session *session, compat_list records)
{
	const int code = slurmdb_associations_add(session->db->connection, records);

	return code == SLURM_SUCCESS ? session_commit(session)
	                             : session_fail(session, code, "add associations");
}

static int by_user(const void *left, const void *right)
{
	const struct site_assoc *a = left, *b = right;

	return strcasecmp(a->user, b->user);
}

/* Older releases rework the tree each time the account changes within the list. */
static int by_account(const void *left, const void *right)
{
	const struct site_assoc *a = left, *b = right;
	int order = strcasecmp(a->account, b->account);

	if (!order)
		order = by_user(a, b);
	if (!order)
		order = strcasecmp(a->partition ? a->partition : "",
		                   b->partition ? b->partition : "");
	return order;
}

static bool read_known_users(struct session *session, const char *const *names, size_t count,
                             struct map *known)
{
	slurmdb_assoc_cond_t by_name = session_filter(session);
	slurmdb_user_cond_t filter = {.assoc_cond = &by_name, .without_defaults = 1};

	by_name.user_list = scratch_list(&session->scratch);
	for (size_t i = 0; i < count; i++)
		scratch_append(&session->scratch, by_name.user_list, names[i]);
	errno = 0;

	void **users = session_reply(session, slurmdb_users_get(session->db->connection, &filter),
	                             "list users");

	for (void **item = users; item && *item; item++)
		map_add(known, ((const slurmdb_user_rec_t *)*item)->name);
	return users != NULL;
}

bool database_find_users(struct database *db, const char *const *names, size_t count,
                         struct map *found, struct error *err)
{
	struct session session;

	return !count ||
	       session_close(&session, session_open(&session, db, err) &&
	                                       read_known_users(&session, names, count, found));
}

/* Users go apart from their rows, which slurmdbd drops if another cluster has just added the user;
 * without a default account, which all clusters would take over; and by name, so that two clusters
 * lock them in the same order. */
static bool add_missing_users(struct session *session, struct site_assoc *rows, size_t count)
{
	compat_list names = scratch_list(&session->scratch);
	compat_list records = scratch_list(&session->scratch);
	struct map known = {.ignore_case = true};
	const char **users = site_list_users(rows, count);
	const bool ok = read_known_users(session, users, count, &known);

	free(users);
	array_sort(rows, count, sizeof(*rows), by_user);
	for (size_t i = 0; ok && i < count; i++) {
		if (map_find(&known, rows[i].user))
			continue;

		slurmdb_user_rec_t *record = arena_alloc(&session->scratch.arena, sizeof(*record));

		record->name = copy(session, rows[i].user);
		record->admin_level = SLURMDB_ADMIN_NOTSET;
		slurm_list_append(names, record->name);
		slurm_list_append(records, record);
		map_add(&known, record->name);
	}
	map_clear(&known, NULL);
	if (!ok || slurm_list_is_empty(names))
		return ok;

	const int code = compat_add_users(session->db->connection, names, records);

	return code == SLURM_SUCCESS || session_fail(session, code, "add users");
}

static bool check_user_row(const struct site *stored, const struct site_assoc *row,
                           struct error *err)
{
	if (!site_find_account(stored, row->account))
		return error_set(err, "cluster %s has no account %s", stored->cluster,
		                 row->account);
	return database_check_name("user", row->user, err) &&
	       (!row->partition || database_check_name("partition", row->partition, err));
}

/* Sorts the rows, and leaves one of each that slurmdbd lacks. */
static bool keep_missing(struct session *session, struct site_assoc *rows, size_t *count)
{
	const char **users = site_list_users(rows, *count);
	struct names accounts = site_list_accounts(rows, *count);
	const struct scope scope = {.users = users, .user_count = *count, .accounts = &accounts};
	const struct site *stored = session_read_assocs(session, &scope);
	size_t kept = 0;

	names_clear(&accounts);
	free(users);
	if (!stored)
		return false;
	array_sort(rows, *count, sizeof(*rows), by_account);
	for (size_t i = 0; i < *count; i++) {
		if (site_find_assoc(stored, rows[i].user, rows[i].account, rows[i].partition))
			continue;
		if (!check_user_row(stored, &rows[i], session->err))
			return false;
		if (kept && by_account(&rows[kept - 1], &rows[i]) == 0)
			rows[kept - 1].is_default |= rows[i].is_default;
		else
			rows[kept++] = rows[i];
	}
	*count = kept;
	return true;
}

static bool add_assocs(struct session *session, const struct site_assoc *assocs, size_t count,
                       void *const *originals)
{
	struct site_assoc *rows = arena_alloc(&session->scratch.arena, count * sizeof(*rows));
	compat_list records = scratch_list(&session->scratch);

	memcpy(rows, assocs, count * sizeof(*rows));
	if (!keep_missing(session, rows, &count))
		return false;
	for (size_t i = 0; i < count; i++)
		if (!append_record(session, records, &rows[i], originals))
			return false;
	return !count ||
	       (add_missing_users(session, rows, count) && send_records(session, records));
}

bool database_add_assocs(struct database *db, const struct site_assoc *assocs, size_t count,
                         struct error *err)
{
	struct session session;

	for (size_t i = 0; i < count; i++)
		if (!assocs[i].user || !assocs[i].account)
			return error_set(err, "a user's association needs a user and an account");
	return !count || session_close(&session, session_open(&session, db, err) &&
	                                                 add_assocs(&session, assocs, count, NULL));
}

static bool copy_assocs(struct session *session, const struct site_assoc *assocs, size_t count)
{
	slurmdb_assoc_cond_t filter = session_filter(session);

	filter.id_list = scratch_list(&session->scratch);
	for (size_t i = 0; i < count; i++)
		scratch_append_id(&session->scratch, filter.id_list, "", assocs[i].id);
	compat_ask_own_values(&filter);
	errno = 0;

	void **originals =
		session_reply(session, slurmdb_associations_get(session->db->connection, &filter),
	                      "list associations");

	return originals && add_assocs(session, assocs, count, originals);
}

bool database_copy_assocs(struct database *db, const struct site_assoc *assocs, size_t count,
                          struct error *err)
{
	struct session session;

	return !count || session_close(&session, session_open(&session, db, err) &&
	                                                 copy_assocs(&session, assocs, count));
}

/* The record that all clusters share. */
static bool add_shared_account(struct session *session, const char *name, const char *description,
                               const char *organization)
{
	slurmdb_assoc_cond_t by_name = {.acct_list = scratch_list_of(&session->scratch, name)};
	slurmdb_account_cond_t filter = {.assoc_cond = &by_name};
	void *connection = session->db->connection;

	errno = 0;

	void **found =
		session_reply(session, slurmdb_accounts_get(connection, &filter), "list accounts");

	if (!found || *found)
		return found != NULL;

	compat_list records = scratch_list(&session->scratch);
	slurmdb_account_rec_t record = {
		.name = copy_lower(session, name),
		.description = copy(session, description && *description ? description : name),
		.organization = copy(session, organization && *organization ? organization : name),
	};

	slurm_list_append(records, &record);

	const int code = slurmdb_accounts_add(connection, records);

	return code == SLURM_SUCCESS || session_fail(session, code, "add the account");
}

static bool add_account(struct session *session, const struct site_assoc *assoc,
                        const char *description, const char *organization)
{
	const struct site *stored = session_read_assocs(session, &(struct scope){0});
	compat_list records = scratch_list(&session->scratch);

	if (!stored || site_find_account(stored, assoc->account))
		return stored != NULL;
	if (assoc->parent && !site_find_account(stored, assoc->parent))
		return error_set(session->err, "cluster %s has no account %s to hold %s",
		                 stored->cluster, assoc->parent, assoc->account);
	return database_check_name("account", assoc->account, session->err) &&
	       append_record(session, records, assoc, NULL) &&
	       add_shared_account(session, assoc->account, description, organization) &&
	       send_records(session, records);
}

bool database_add_account(struct database *db, const struct site_assoc *assoc,
                          const char *description, const char *organization, struct error *err)
{
	struct session session;
	const bool ok = session_open(&session, db, err) &&
	                add_account(&session, assoc, description, organization);

	return session_close(&session, ok);
}
