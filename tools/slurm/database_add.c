/* Adding users, accounts and coordinators. slurmdbd's add calls overwrite what exists, and can
 * report success after stopping halfway. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/text.h"
#include "common/site/qos_list.h"
#include "tools/slurm/session.h"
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

/* An exception QOS that could not be made must not cost a user their association. */
static const char *list_with_exceptions(struct site *names, const struct site_assoc *assoc)
{
	struct names known = {0};

	for (size_t i = 0; assoc->exception_qos && i < names->qos_count; i++)
		if (text_list_has(assoc->exception_qos, names->qos[i].name))
			names_add(&known, names->qos[i].name);
	return qos_list_with(names, assoc->qos,
	                     !assoc->qos || qos_list_is_relative(assoc->qos) ? "+" : "",
	                     qos_list_of(names, &known));
}

static bool append_record(struct session *session, compat_list list, const struct site_assoc *assoc)
{
	slurmdb_assoc_rec_t *record = arena_alloc(&session->scratch.arena, sizeof(*record));
	const char *qos = list_with_exceptions(session->names, assoc);

	slurmdb_init_assoc_rec(record, false);
	record->cluster = session->db->cluster;
	record->acct = copy_lower(session, assoc->account);
	record->user = copy(session, assoc->user);
	record->partition = copy(session, assoc->partition);
	record->parent_acct = assoc->user ? NULL : copy_lower(session, assoc->parent);
	record->is_def = assoc->user && assoc->is_default;
	compat_set_comment(record, copy(session, assoc->comment));
	/* slurmdbd revives a deleted association with its old limits, unless each is cleared. */
	for (enum field field = 0; field < FIELD_COUNT; field++)
		if (fields[field].on_assoc != ASSOC_NO && !field_is_tres(field) &&
		    !field_is_text(field))
			values_put_assoc(session, &(struct setting){field, .number = AMOUNT_UNSET},
			                 record);
	for (struct setting value = VALUE_START;
	     value_next((struct holder){.assoc = assoc}, &value);)
		if (!values_put_assoc(session, &value, record))
			return false;
	slurm_list_append(list, record);
	return !qos || session_qos_list(session, qos, &record->qos_list);
}

static bool send_records(struct session *session, compat_list records)
{
	return session_commit_if(session,
	                         slurmdb_associations_add(session->db->connection, records),
	                         "add associations");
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

/* Adds a record for each of these users whom slurmdbd lacks, without a commit. Sorts the array.
 *
 * The records carry no associations, which slurmdbd would drop if another cluster had just added
 * the user. They have no default account, which all clusters would take over. They go in the order
 * of their names, so that two clusters lock them in the same order. */
static bool add_users(struct session *session, struct site_assoc *assocs, size_t count)
{
	compat_list names = scratch_list(&session->scratch);
	compat_list records = scratch_list(&session->scratch);
	const char **users = site_list_users(assocs, count);
	const bool ok = session_read_users(session, users, count);

	free(users);
	array_sort(assocs, count, sizeof(*assocs), by_user);
	for (size_t i = 0; ok && i < count; i++) {
		if (map_find(&session->db->users, assocs[i].user)->number == USER_PRESENT ||
		    (i && by_user(&assocs[i - 1], &assocs[i]) == 0))
			continue;

		slurmdb_user_rec_t *record = arena_alloc(&session->scratch.arena, sizeof(*record));

		record->name = copy(session, assocs[i].user);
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

static bool add_assocs(struct session *session, const struct site_assoc *unsorted, size_t count)
{
	struct site_assoc *assocs = arena_alloc(&session->scratch.arena, count * sizeof(*assocs));
	compat_list records = scratch_list(&session->scratch);

	memcpy(assocs, unsorted, count * sizeof(*assocs));
	array_sort(assocs, count, sizeof(*assocs), by_account);
	for (size_t i = 0; i < count; i++)
		if (i + 1 < count && by_account(&assocs[i], &assocs[i + 1]) == 0)
			assocs[i + 1].is_default |= assocs[i].is_default;
		else if (!database_check_name("user", assocs[i].user, session->err) ||
		         (assocs[i].partition &&
		          !database_check_name("partition", assocs[i].partition, session->err)) ||
		         !append_record(session, records, &assocs[i]))
			return false;
	return add_users(session, assocs, count) && send_records(session, records);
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
	const char *name = account->assoc.account, *description = account->description;
	const char *organization = account->organization ? account->organization
	                                                 : site_usual_organization(&account->assoc);

	record->name = copy_lower(session, name);
	record->description = copy(session, description && *description ? description : name);
	record->organization = copy(session, organization && *organization ? organization : name);
	slurm_list_append(list, record);
}

/* Adds the account records that no cluster has yet. All clusters share them. */
static bool add_shared_accounts(struct session *session, const struct new_account *const *accounts,
                                size_t count)
{
	slurmdb_assoc_cond_t by_name = {.acct_list = scratch_list(&session->scratch)};
	slurmdb_account_cond_t filter = {.assoc_cond = &by_name};
	compat_list records = scratch_list(&session->scratch);

	struct map present = {.ignore_case = true};

	for (size_t i = 0; i < count; i++)
		scratch_append(&session->scratch, by_name.acct_list, accounts[i]->assoc.account);

	void **found = SESSION_GET(session, slurmdb_accounts_get, &filter, "list accounts");

	if (!found)
		return false;
	for (; *found; found++)
		map_add(&present, ((const slurmdb_account_rec_t *)*found)->name);
	for (size_t i = 0; i < count; i++)
		if (!map_find(&present, accounts[i]->assoc.account))
			append_shared_record(session, records, accounts[i]);
	map_clear(&present, NULL);

	const int code = slurm_list_is_empty(records)
	                         ? SLURM_SUCCESS
	                         : slurmdb_accounts_add(session->db->connection, records);

	return code == SLURM_SUCCESS || session_fail(session, code, "add the account");
}

/* Adds the accounts from *next on, and advances *next. It stops before an account whose parent is
 * in this same commit. */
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
		const struct site_assoc *assoc = &accounts[*next].assoc;
		const bool lacks_parent =
			assoc->parent && !site_find_account(stored, assoc->parent);

		if (site_find_account(stored, assoc->account))
			continue;
		if (lacks_parent && missing_count)
			break;
		if (lacks_parent)
			return error_set(session->err, "cluster %s has no account %s to hold %s",
			                 stored->cluster, assoc->parent, assoc->account);
		if (!database_check_name("account", assoc->account, session->err) ||
		    !append_record(session, records, assoc))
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

static bool add_coordinators(struct session *session, const char *account, const char *users,
                             const struct names *present)
{
	slurmdb_assoc_cond_t by_name = {.user_list = scratch_list(&session->scratch)};
	struct site_assoc *assocs =
		arena_alloc(&session->scratch.arena, (users ? strlen(users) : 0) * sizeof(*assocs));
	size_t count = 0;

	for (struct span item; text_next_item(&users, &item);) {
		const char *user = arena_strndup(&session->scratch.arena, item.start, item.length);

		if (names_has(present, user))
			continue;
		if (!database_check_name("user", user, session->err))
			return false;
		assocs[count++].user = user;
		scratch_append(&session->scratch, by_name.user_list, user);
	}
	if (!count)
		return true;
	if (!add_users(session, assocs, count) || !session_commit(session))
		return false;

	return session_commit_if(session,
	                         slurmdb_coord_add(session->db->connection,
	                                           scratch_list_of(&session->scratch, account),
	                                           &(slurmdb_user_cond_t){.assoc_cond = &by_name}),
	                         "add coordinators");
}

static bool remove_coordinators(struct session *session, const char *account, const char *users,
                                const struct names *present)
{
	slurmdb_assoc_cond_t by_name = {.user_list = scratch_list(&session->scratch)};

	for (size_t i = 0; i < present->count; i++)
		if (!text_list_has(users, present->items[i]))
			scratch_append(&session->scratch, by_name.user_list, present->items[i]);
	if (slurm_list_is_empty(by_name.user_list))
		return true;
	errno = 0;

	compat_list reply = slurmdb_coord_remove(session->db->connection,
	                                         scratch_list_of(&session->scratch, account),
	                                         &(slurmdb_user_cond_t){.assoc_cond = &by_name});

	return session_accepted(session, reply, "remove coordinators") && session_commit(session);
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
