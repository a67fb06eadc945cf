/* Adding, changing and deleting QOS, which all clusters share. */
#include <errno.h>

#include "common/base/text.h"
#include "common/site/value.h"
#include "tools/slurm/session.h"
#include "tools/slurm/values.h"

static bool open_to_change_qos(struct session *session, struct database *db, struct error *err)
{
	const bool is_open = session_open_to_write(session, db, err);

	db->has_current_qos = false;
	return is_open;
}

static bool add_qos(struct session *session, const struct site_qos *qos)
{
	if (site_find_qos(session->names, qos->name))
		return true;
	if (!database_check_name("QOS", qos->name, session->err))
		return false;

	compat_list records = scratch_list(&session->scratch);
	slurmdb_qos_rec_t record;

	slurmdb_init_qos_rec(&record, false, NO_VAL);
	record.name = arena_strdup(&session->scratch.arena, qos->name);
	text_lower(record.name);
	/* In this request, so that no job ever finds an exception QOS without its values. */
	for (struct setting value = VALUE_START; value_next((struct holder){.qos = qos}, &value);)
		if ((qos->is_exception || value.field == FIELD_DESCRIPTION) &&
		    !values_put_qos(session, &value, &record))
			return false;
	slurm_list_append(records, &record);

	return session_commit_if(session, slurmdb_qos_add(session->db->connection, records),
	                         "add the QOS");
}

bool database_add_qos(struct database *db, const struct site_qos *qos, struct error *err)
{
	struct session session;

	return session_close(&session,
	                     open_to_change_qos(&session, db, err) && add_qos(&session, qos));
}

static bool modify_qos(struct session *session, const char *name, const struct setting *settings,
                       size_t setting_count)
{
	slurmdb_qos_cond_t filter = {.name_list = scratch_list_of(&session->scratch, name)};
	slurmdb_qos_rec_t values;
	slurmdb_init_qos_rec(&values, false, NO_VAL);
	for (size_t i = 0; i < setting_count; i++)
		if (!values_put_qos(session, &settings[i], &values))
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
	       session_close(&session, open_to_change_qos(&session, db, err) &&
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

	if (!qos->is_exception) {
		error_set(err, "only an exception QOS of this cluster can be deleted");
		return REMOVAL_FAILED;
	}

	const enum removal result = open_to_change_qos(&session, db, err)
	                                    ? remove_qos(&session, qos->name)
	                                    : REMOVAL_FAILED;

	session_close(&session, result == REMOVAL_DONE);
	return result;
}
