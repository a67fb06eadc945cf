/* Adding users and accounts. slurmdbd's add calls overwrite what exists, and can report success
 * after stopping halfway. */
#include "tools/slurm/session.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/text.h"
#include "common/site/qos_list.h"
#include "tools/slurm/values.h"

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

/* A cap QOS that could not be made must not cost a user their association. */
static const char *list_with_cap_qos(struct site *names, const struct site_assoc *row)
{
	struct names known = {0};

	for (size_t i = 0; row->cap_qos && i < names->qos_count; i++)
		if (text_list_has(row->cap_qos, names->qos[i].name))
			names_add(&known, names->qos[i].name);
	return qos_list_with(names, row->qos,
	                     !row->qos || qos_list_is_relative(row->qos) ? "+" : "",
	                     qos_list_of(names, &known));
}

static bool append_record(struct session *session, compat_list list, const struct site_assoc *row)
{
	slurmdb_assoc_rec_t *record = arena_alloc(&session->scratch.arena, sizeof(*record));
	const char *qos = list_with_cap_qos(session->names, row);

	slurmdb_init_assoc_rec(record, false);
	record->cluster = session->db->cluster;
	record->acct = copy_lower(session, row->account);
	record->user = copy(session, row->user);
	record->partition = copy(session, row->partition);
	record->parent_acct = row->user ? NULL : copy_lower(session, row->parent);
	record->is_def = row->user && row->is_default;
	compat_set_comment(record, copy(session, row->comment));
	/* Clears what a deleted row left behind. */
	for (enum field field = 0; field < FIELD_COUNT; field++)
		if (fields[field].on_assoc != ASSOC_NO && !field_is_tres(field) &&
		    !field_is_text(field))
			values_put_assoc(session, &(struct setting){field, .number = AMOUNT_UNSET},
			                 record);
	for (struct setting value = VALUE_START; value_next((struct holder){.assoc = row}, &value);)
		if (!values_put_assoc(session, &value, record))
			return false;
	slurm_list_append(list, record);
	return !qos || session_qos_list(session, qos, &record->qos_list);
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

/* Users go apart from their rows, which slurmdbd drops if another cluster has just added the user;
 * without a default account, which all clusters would take over; and by name, so that two clusters
 * lock them in the same order. */
bool session_add_users(struct session *session, struct site_assoc *rows, size_t count)
{
	compat_list names = scratch_list(&session->scratch);
	compat_list records = scratch_list(&session->scratch);
	const char **users = site_list_users(rows, count);
	const bool ok = session_read_users(session, users, count);

	free(users);
	array_sort(rows, count, sizeof(*rows), by_user);
	for (size_t i = 0; ok && i < count; i++) {
		if (map_find(&session->db->users, rows[i].user)->number == USER_PRESENT ||
		    (i && by_user(&rows[i - 1], &rows[i]) == 0))
			continue;

		slurmdb_user_rec_t *record = arena_alloc(&session->scratch.arena, sizeof(*record));

		record->name = copy(session, rows[i].user);
		record->admin_level = SLURMDB_ADMIN_NOTSET;
		slurm_list_append(names, record->name);
		slurm_list_append(records, record);
	}
	map_clear(&session->db->users, NULL);
	if (!ok || slurm_list_is_empty(names))
		return ok;

	const int code = compat_add_users(session->db->connection, names, records);

	return code == SLURM_SUCCESS || session_fail(session, code, "add users");
}

static bool add_assocs(struct session *session, const struct site_assoc *assocs, size_t count)
{
	struct site_assoc *rows = arena_alloc(&session->scratch.arena, count * sizeof(*rows));
	compat_list records = scratch_list(&session->scratch);

	memcpy(rows, assocs, count * sizeof(*rows));
	array_sort(rows, count, sizeof(*rows), by_account);
	for (size_t i = 0; i < count; i++)
		if (i + 1 < count && by_account(&rows[i], &rows[i + 1]) == 0)
			rows[i + 1].is_default |= rows[i].is_default;
		else if (!database_check_name("user", rows[i].user, session->err) ||
		         (rows[i].partition &&
		          !database_check_name("partition", rows[i].partition, session->err)) ||
		         !append_record(session, records, &rows[i]))
			return false;
	return session_add_users(session, rows, count) && send_records(session, records);
}

bool database_add_assocs(struct database *db, const struct site_assoc *assocs, size_t count,
                         struct error *err)
{
	struct session session;

	return !count || session_close(&session, session_open_to_write(&session, db, err) &&
	                                                 add_assocs(&session, assocs, count));
}

static void append_shared_record(struct session *session, compat_list list,
                                 const struct new_account *account)
{
	slurmdb_account_rec_t *record = arena_alloc(&session->scratch.arena, sizeof(*record));
	const char *name = account->row.account, *description = account->description;
	const char *organization = account->organization ? account->organization
	                                                 : site_usual_organization(&account->row);

	record->name = copy_lower(session, name);
	record->description = copy(session, description && *description ? description : name);
	record->organization = copy(session, organization && *organization ? organization : name);
	slurm_list_append(list, record);
}

/* The records that all clusters share. */
static bool add_shared_accounts(struct session *session, const struct new_account *const *accounts,
                                size_t count)
{
	slurmdb_assoc_cond_t by_name = {.acct_list = scratch_list(&session->scratch)};
	slurmdb_account_cond_t filter = {.assoc_cond = &by_name};
	compat_list records = scratch_list(&session->scratch);
	void *connection = session->db->connection;
	struct map present = {.ignore_case = true};

	for (size_t i = 0; i < count; i++)
		scratch_append(&session->scratch, by_name.acct_list, accounts[i]->row.account);
	errno = 0;

	void **found =
		session_reply(session, slurmdb_accounts_get(connection, &filter), "list accounts");

	if (!found)
		return false;
	for (; *found; found++)
		map_add(&present, ((const slurmdb_account_rec_t *)*found)->name);
	for (size_t i = 0; i < count; i++)
		if (!map_find(&present, accounts[i]->row.account))
			append_shared_record(session, records, accounts[i]);
	map_clear(&present, NULL);

	const int code = slurm_list_is_empty(records) ? SLURM_SUCCESS
	                                              : slurmdb_accounts_add(connection, records);

	return code == SLURM_SUCCESS || session_fail(session, code, "add the account");
}

/* Adds those from *next on, up to one whose parent is among them, and moves *next there. */
static bool add_accounts(struct session *session, const struct new_account *accounts, size_t count,
                         size_t *next)
{
	const struct site *stored = session_read_assocs(session, &(struct scope){0});
	const struct new_account **missing =
		arena_alloc(&session->scratch.arena, count * sizeof(void *));
	compat_list records = scratch_list(&session->scratch);
	size_t missing_count = 0;

	if (!stored)
		return false;
	for (; *next < count; ++*next) {
		const struct site_assoc *row = &accounts[*next].row;
		const bool lacks_parent = row->parent && !site_find_account(stored, row->parent);

		if (site_find_account(stored, row->account))
			continue;
		if (lacks_parent && missing_count)
			break;
		if (lacks_parent)
			return error_set(session->err, "cluster %s has no account %s to hold %s",
			                 stored->cluster, row->parent, row->account);
		if (!database_check_name("account", row->account, session->err) ||
		    !append_record(session, records, row))
			return false;
		missing[missing_count++] = &accounts[*next];
	}
	return !missing_count || (add_shared_accounts(session, missing, missing_count) &&
	                          send_records(session, records));
}

bool database_add_accounts(struct database *db, const struct new_account *accounts, size_t count,
                           struct error *err)
{
	struct session session;
	bool ok = true;

	for (size_t next = 0; ok && next < count;)
		ok = session_close(&session,
		                   session_open_to_write(&session, db, err) &&
		                           add_accounts(&session, accounts, count, &next));
	return ok;
}
