/* Adding, changing and deleting QOS, which all clusters share. */
#include <errno.h>

#include "common/base/text.h"
#include "common/plan/value.h"
#include "tools/slurm/qos_fields.h"
#include "tools/slurm/session.h"

static bool put_setting(struct session *session, const struct site_qos *present,
                        const struct setting *setting, slurmdb_qos_rec_t *values)
{
	switch (setting->field) {
	case FIELD_GRP_TRES:
		return session_put_tres(session, &values->grp_tres, setting->tres_id,
		                        setting->number);
	case FIELD_MAX_TRES_PER_USER:
		return session_put_tres(session, &values->max_tres_pu, setting->tres_id,
		                        setting->number);
	case FIELD_MAX_JOBS_PER_USER:
		return session_put_count(session, &values->max_jobs_pu, setting->number);
	case FIELD_MAX_SUBMIT_JOBS_PER_USER:
		return session_put_count(session, &values->max_submit_jobs_pu, setting->number);
	case FIELD_GRP_JOBS:
		return session_put_count(session, &values->grp_jobs, setting->number);
	case FIELD_GRP_SUBMIT_JOBS:
		return session_put_count(session, &values->grp_submit_jobs, setting->number);
	case FIELD_QOS_FLAGS:
		qos_flags_put(setting->text, values);
		return true;
	case FIELD_QOS_SETTINGS:
		return qos_settings_put(session, present ? present->settings : NULL, setting->text,
		                        values);
	default:
		return error_set(session->err, "steward sets no such limit on a QOS");
	}
}

/* In the request that adds it, so that no job ever finds a cap QOS without its values. */
static bool put_copy(struct session *session, const struct site_qos *qos, slurmdb_qos_rec_t *values)
{
	static const enum field plain[] = {FIELD_MAX_JOBS_PER_USER, FIELD_MAX_SUBMIT_JOBS_PER_USER,
	                                   FIELD_QOS_FLAGS, FIELD_QOS_SETTINGS};
	const struct holder holder = {.qos = qos};
	const size_t tres_count = tres_set_count(qos->max_tres_per_user);

	for (size_t i = 0; i < tres_count + COUNT_OF(plain); i++) {
		const struct setting setting =
			i < tres_count ? value_read(holder, FIELD_MAX_TRES_PER_USER,
		                                    qos->max_tres_per_user->items[i].id)
				       : value_read(holder, plain[i - tres_count], 0);

		if (!put_setting(session, NULL, &setting, values))
			return false;
	}
	return true;
}

static bool add_qos(struct session *session, const struct site_qos *qos)
{
	const struct site *stored = session_names(session);

	if (!stored || site_find_qos(stored, qos->name))
		return stored != NULL;
	if (!database_check_name("QOS", qos->name, session->err))
		return false;

	compat_list records = scratch_list(&session->scratch);
	slurmdb_qos_rec_t record;

	slurmdb_init_qos_rec(&record, false, NO_VAL);
	record.name = arena_strdup(&session->scratch.arena, qos->name);
	text_lower(record.name);
	/* Slurm 22.05 gives a job the description as SLURM_JOB_QOS. */
	record.description = qos->is_cap ? record.name
	                                 : arena_strdup(&session->scratch.arena, "kept by steward");
	if (qos->is_cap && !put_copy(session, qos, &record))
		return false;
	slurm_list_append(records, &record);

	const int code = slurmdb_qos_add(session->db->connection, records);

	return code == SLURM_SUCCESS ? session_commit(session)
	                             : session_fail(session, code, "add the QOS");
}

bool database_add_qos(struct database *db, const struct site_qos *qos, struct error *err)
{
	struct session session;

	return session_close(&session, session_open(&session, db, err) && add_qos(&session, qos));
}

static bool modify_qos(struct session *session, const char *name, const struct setting *settings,
                       size_t setting_count)
{
	slurmdb_qos_cond_t filter = {.name_list = scratch_list_of(&session->scratch, name)};
	const struct site *stored = session_names(session);
	slurmdb_qos_rec_t values;

	if (!stored)
		return false;
	slurmdb_init_qos_rec(&values, false, NO_VAL);
	for (size_t i = 0; i < setting_count; i++)
		if (!put_setting(session, site_find_qos(stored, name), &settings[i], &values))
			return false;
	errno = 0;
	return session_accepted(session,
	                        slurmdb_qos_modify(session->db->connection, &filter, &values),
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

static enum removal remove_qos(struct session *session, const char *name)
{
	slurmdb_qos_cond_t filter = {.name_list = scratch_list_of(&session->scratch, name)};

	errno = 0;
	return session_removed(session, slurmdb_qos_remove(session->db->connection, &filter),
	                       "delete the QOS");
}

enum removal database_remove_qos(struct database *db, const struct site_qos *qos, struct error *err)
{
	struct session session;

	if (!qos->is_cap) {
		error_set(err, "only a cap QOS of this cluster can be deleted");
		return REMOVAL_FAILED;
	}

	const enum removal result =
		session_open(&session, db, err) ? remove_qos(&session, qos->name) : REMOVAL_FAILED;

	session_close(&session, result == REMOVAL_DONE);
	return result;
}
