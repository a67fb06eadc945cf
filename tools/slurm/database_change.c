/* Changing and removing rows. To slurmdbd an empty filter means every row of every cluster, so
 * each filter here names this cluster and at least one row. */
#include "tools/slurm/session.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "common/base/text.h"
#include "tools/slurm/failure.h"

/* Takes what a slurmdb_*_modify call returned. A list can come with a refusal, too. */
static bool accepted(struct session *session, compat_list reply, const char *action)
{
	const int code = errno;

	scratch_keep(&session->scratch, reply);
	if (code == SLURM_NO_CHANGE_IN_DATA || code == ESLURM_SAME_PARENT_ACCOUNT)
		return true;
	return (reply && !failure_is_refusal(code)) || session_fail(session, code, action);
}

static slurmdb_assoc_cond_t filter_rows(struct session *session,
                                        const struct site_assoc *const *rows, size_t count)
{
	slurmdb_assoc_cond_t filter = session_filter(session);

	filter.id_list = scratch_list(&session->scratch);
	for (size_t i = 0; i < count; i++)
		scratch_append_id(&session->scratch, filter.id_list, "", rows[i]->id);

	/* Without a list of users, slurmdbd looks at accounts' rows only. */
	if (rows[0]->user)
		filter.user_list = scratch_list(&session->scratch);
	return filter;
}

static bool modify_rows(struct session *session, const struct site_assoc *const *rows, size_t count,
                        slurmdb_assoc_rec_t *values)
{
	slurmdb_assoc_cond_t filter = filter_rows(session, rows, count);

	errno = 0;
	return accepted(session,
	                slurmdb_associations_modify(session->db->connection, &filter, values),
	                "change associations");
}

static bool put_count(struct session *session, uint32_t *field, uint64_t number)
{
	/* slurmdbd would pass over a larger one in silence. */
	if (number != AMOUNT_UNSET && number > INT32_MAX)
		return error_set(session->err, "%" PRIu64 " is more than slurmdbd can store",
		                 number);
	*field = number == AMOUNT_UNSET ? INFINITE : (uint32_t)number;
	return true;
}

static bool put_assoc_setting(struct session *session, slurmdb_assoc_rec_t *values,
                              const struct setting *setting)
{
	switch (setting->field) {
	case FIELD_GRP_TRES:
		return session_put_tres(session, &values->grp_tres, setting->tres_id,
		                        setting->number);
	case FIELD_MAX_JOBS:
		return put_count(session, &values->max_jobs, setting->number);
	case FIELD_MAX_SUBMIT_JOBS:
		return put_count(session, &values->max_submit_jobs, setting->number);
	case FIELD_GRP_JOBS:
		return put_count(session, &values->grp_jobs, setting->number);
	case FIELD_GRP_SUBMIT_JOBS:
		return put_count(session, &values->grp_submit_jobs, setting->number);
	case FIELD_FAIRSHARE:
		return put_count(session, &values->shares_raw, setting->number);
	case FIELD_DEFAULT_QOS:
		values->def_qos_id = INFINITE;
		return !setting->text ||
		       session_qos_id(session, setting->text, &values->def_qos_id);
	case FIELD_QOS:
		values->qos_list = scratch_list_of(&session->scratch, ""); /* clears */
		return !setting->text ||
		       session_qos_list(session, setting->text, &values->qos_list);
	case FIELD_PARENT:
		return true;
	default:
		return error_set(session->err, "an association has no such limit");
	}
}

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
	return modify_rows(session, rows, count, &values) && session_commit(session);
}

/* '+' and '-' amend the list that a row has, so that list goes first. So does the row's default
 * QOS, for that moment, since slurmdbd refuses a list without it. Each step is a commit, because
 * slurmctld applies the changes of one commit last to first. */
static bool amend_afresh(struct session *session, const struct site_assoc *row,
                         slurmdb_assoc_rec_t values)
{
	slurmdb_assoc_rec_t clearing;

	slurmdb_init_assoc_rec(&clearing, false);
	clearing.qos_list = scratch_list_of(&session->scratch, "");
	if (row->qos && row->default_qos) {
		clearing.def_qos_id = INFINITE;
		if (values.def_qos_id == NO_VAL &&
		    !session_qos_id(session, row->default_qos, &values.def_qos_id))
			return false;
	}
	if (row->qos && !(modify_rows(session, &row, 1, &clearing) && session_commit(session)))
		return false;
	return modify_rows(session, &row, 1, &values) && session_commit(session);
}

static bool amend_each(struct session *session, const struct site_assoc *const *rows, size_t count,
                       const slurmdb_assoc_rec_t *values, const char *list)
{
	uint32_t *ids = arena_alloc(&session->scratch.arena, count * sizeof(*ids));

	for (size_t i = 0; i < count; i++)
		ids[i] = rows[i]->id;

	const struct site *stored = session_read_ids(session, ids, count);

	for (size_t i = 0; stored && i < stored->assoc_count; i++) {
		struct site_assoc row = stored->assocs[i];

		/* A list that is only repeated may be an admin's: a kill must not find it cleared.
		 */
		if (row.qos && strcmp(row.qos, list) == 0)
			row.qos = NULL;
		if (!amend_afresh(session, &row, *values))
			return false;
	}
	return stored != NULL;
}

static bool modify_assocs(struct session *session, const struct site_assoc *const *rows,
                          size_t count, const struct setting *settings, size_t setting_count)
{
	const struct setting *parent = find_setting(settings, setting_count, FIELD_PARENT);
	const struct setting *qos = find_setting(settings, setting_count, FIELD_QOS);
	slurmdb_assoc_rec_t values;

	slurmdb_init_assoc_rec(&values, false);
	for (size_t i = 0; i < setting_count; i++)
		if (!put_assoc_setting(session, &values, &settings[i]))
			return false;
	if (parent && !move_rows(session, rows, count, parent->text))
		return false;
	if (parent && setting_count == 1)
		return true;
	if (qos && qos->text && (*qos->text == '+' || *qos->text == '-'))
		return amend_each(session, rows, count, &values, qos->text);
	return modify_rows(session, rows, count, &values) && session_commit(session);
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

	const bool ok = session_open(&session, db, err) &&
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

	if (!accepted(session, reply, "change the default account"))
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
	return session_close(&session, session_open(&session, db, err) &&
	                                       set_default_account(&session, user, account));
}

static enum removal remove_assoc(struct session *session, const struct site_assoc *row)
{
	const char *action = "remove the association";
	slurmdb_assoc_cond_t filter = filter_rows(session, &row, 1);

	scratch_append(&session->scratch, filter.user_list, row->user);
	errno = 0;

	compat_list reply = slurmdb_associations_remove(session->db->connection, &filter);
	const int code = errno;

	if (code == ESLURM_JOBS_RUNNING_ON_ASSOC) {
		scratch_keep(&session->scratch, reply);
		error_set(session->err, "%s still has jobs in account %s", row->user, row->account);
		return REMOVAL_HAS_JOBS;
	}
	if (!accepted(session, reply, action))
		return REMOVAL_FAILED;
	/* When its query fails, slurmdbd reports success and names no row. */
	if (code != SLURM_NO_CHANGE_IN_DATA && !*scratch_items(&session->scratch, reply)) {
		session_fail(session, SLURM_ERROR, action);
		return REMOVAL_FAILED;
	}
	return session_commit(session) ? REMOVAL_DONE : REMOVAL_FAILED;
}

enum removal database_remove_assoc(struct database *db, const struct site_assoc *assoc,
                                   struct error *err)
{
	struct session session;

	/* An account's row would take everything below it along. */
	if (!assoc->user || !*assoc->user || !assoc->id) {
		error_set(err, "only a user's association can be removed, by its id");
		return REMOVAL_FAILED;
	}

	const enum removal result =
		session_open(&session, db, err) ? remove_assoc(&session, assoc) : REMOVAL_FAILED;

	session_close(&session, result == REMOVAL_DONE);
	return result;
}

static bool put_qos_setting(struct session *session, slurmdb_qos_rec_t *values,
                            const struct setting *setting)
{
	switch (setting->field) {
	case FIELD_GRP_TRES:
		return session_put_tres(session, &values->grp_tres, setting->tres_id,
		                        setting->number);
	case FIELD_MAX_TRES_PER_USER:
		return session_put_tres(session, &values->max_tres_pu, setting->tres_id,
		                        setting->number);
	case FIELD_GRP_JOBS:
		return put_count(session, &values->grp_jobs, setting->number);
	case FIELD_GRP_SUBMIT_JOBS:
		return put_count(session, &values->grp_submit_jobs, setting->number);
	default:
		return error_set(session->err, "steward sets no such limit on a QOS");
	}
}

static bool modify_qos(struct session *session, const char *name, const struct setting *settings,
                       size_t setting_count)
{
	slurmdb_qos_cond_t filter = {.name_list = scratch_list_of(&session->scratch, name)};
	slurmdb_qos_rec_t values;

	slurmdb_init_qos_rec(&values, false, NO_VAL);
	for (size_t i = 0; i < setting_count; i++)
		if (!put_qos_setting(session, &values, &settings[i]))
			return false;
	errno = 0;
	return accepted(session, slurmdb_qos_modify(session->db->connection, &filter, &values),
	                "change the QOS") &&
	       session_commit(session);
}

bool database_modify_qos(struct database *db, const char *name, const struct setting *settings,
                         size_t setting_count, struct error *err)
{
	struct session session;

	return !setting_count ||
	       session_close(&session, session_open(&session, db, err) &&
	                                       modify_qos(&session, name, settings, setting_count));
}
