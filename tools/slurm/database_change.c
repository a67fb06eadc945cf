/* Changing and removing rows. To slurmdbd an empty filter means every row of every cluster, so
 * each filter here names this cluster and at least one row. */
#include "tools/slurm/session.h"

#include <errno.h>
#include <string.h>

#include "common/base/text.h"
#include "tools/slurm/values.h"

static const struct setting *find_setting(const struct setting *settings, size_t count,
                                          enum field field)
{
	for (size_t i = 0; i < count; i++)
		if (settings[i].field == field)
			return &settings[i];
	return NULL;
}

/* A request of its own: slurmdbd skips the other values for a row that has this parent already. */
static bool move_rows(struct session *session, const struct site_assoc *const *rows, size_t count,
                      const char *parent)
{
	slurmdb_assoc_rec_t values;

	if (rows[0]->user || !parent)
		return error_set(session->err, "only an account can move, and only to an account");
	slurmdb_init_assoc_rec(&values, false);
	values.parent_acct = arena_strdup(&session->scratch.arena, parent);
	text_lower(values.parent_acct);
	return session_modify_rows(session, rows, count, &values) && session_commit(session);
}

static bool modify_assocs(struct session *session, const struct site_assoc *const *rows,
                          size_t count, const struct setting *settings, size_t setting_count)
{
	const struct setting *parent = find_setting(settings, setting_count, FIELD_PARENT);
	const struct setting *qos = find_setting(settings, setting_count, FIELD_QOS);
	const struct setting *cap_qos = find_setting(settings, setting_count, FIELD_CAP_QOS);
	slurmdb_assoc_rec_t values;

	slurmdb_init_assoc_rec(&values, false);
	for (size_t i = 0; i < setting_count; i++)
		if (!values_put_assoc(session, &settings[i], &values))
			return false;
	if (parent && !move_rows(session, rows, count, parent->text))
		return false;
	if (parent && setting_count == 1)
		return true;
	if (qos || cap_qos)
		return session_change_lists(session, rows, count, qos, cap_qos, &values);
	return session_modify_rows(session, rows, count, &values) && session_commit(session);
}

bool database_modify_assocs(struct database *db, const struct site_assoc *const *assocs,
                            size_t count, const struct setting *settings, size_t setting_count,
                            struct error *err)
{
	struct session session;

	if (!count || !setting_count)
		return true;
	for (size_t i = 0; i < count; i++)
		if (!assocs[i]->id || !assocs[i]->user != !assocs[0]->user)
			return error_set(err, "rows to change need their ids, and must be all "
			                      "users' or all accounts'");

	const bool ok = session_open_to_write(&session, db, err) &&
	                modify_assocs(&session, assocs, count, settings, setting_count);

	return session_close(&session, ok);
}

static bool set_default_account(struct session *session, const char *user, const char *account)
{
	slurmdb_assoc_cond_t filter = session_filter(session);
	slurmdb_assoc_rec_t values;

	filter.user_list = scratch_list_of(&session->scratch, user);
	filter.acct_list = scratch_list_of(&session->scratch, account);
	slurmdb_init_assoc_rec(&values, false);
	values.is_def = 1;
	errno = 0;

	compat_list reply = slurmdb_associations_modify(session->db->connection, &filter, &values);

	if (!session_accepted(session, reply, "change the default account"))
		return false;
	if (!reply || slurm_list_is_empty(reply))
		return error_set(session->err, "%s has no association with account %s on %s", user,
		                 account, session->db->cluster);
	return session_commit(session);
}

bool database_set_default_account(struct database *db, const char *user, const char *account,
                                  struct error *err)
{
	struct session session;

	if (!*user)
		return error_set(err, "a default account needs a user");
	return session_close(&session, session_open_to_write(&session, db, err) &&
	                                       set_default_account(&session, user, account));
}

static enum removal remove_assocs(struct session *session, const struct site_assoc *const *rows,
                                  size_t count)
{
	const struct site_assoc *row = rows[0];
	slurmdb_assoc_cond_t filter = session_filter_rows(session, rows, count);

	scratch_append(&session->scratch, filter.user_list, row->user);
	errno = 0;

	const enum removal removal = session_removed(
		session, slurmdb_associations_remove(session->db->connection, &filter),
		"remove the association");

	if (removal == REMOVAL_HAS_JOBS)
		error_set(session->err, "%s still has jobs in account %s", row->user, row->account);
	return removal;
}

enum removal database_remove_assocs(struct database *db, const struct site_assoc *const *assocs,
                                    size_t count, struct error *err)
{
	struct session session;

	/* An account's row would take everything below it along. */
	for (size_t i = 0; i < count; i++) {
		if (assocs[i]->user && *assocs[i]->user && assocs[i]->id)
			continue;
		error_set(err, "only a user's association can be removed, by its id");
		return REMOVAL_FAILED;
	}

	const enum removal result = session_open_to_write(&session, db, err)
	                                    ? remove_assocs(&session, assocs, count)
	                                    : REMOVAL_FAILED;

	session_close(&session, result == REMOVAL_DONE);
	return result;
}
