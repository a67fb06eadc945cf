#include "tools/slurm/session.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "tools/slurm/request.h"

struct database *database_create(const char *cluster)
{
	struct database *db = must_alloc(1, sizeof(*db));

	db->cluster = must_strdup(cluster);
	text_lower(db->cluster);
	db->users.ignore_case = true;
	return db;
}

static void disconnect(struct database *db)
{
	if (db->connection)
		compat_close_connection(db->connection);
	db->connection = NULL;
	db->has_view = db->has_current_qos = false;
	site_destroy(db->names);
	db->names = NULL;
	free(db->transactions.gaps);
	db->transactions = (struct transactions){0};
}

void database_destroy(struct database *db)
{
	if (!db)
		return;
	disconnect(db);
	free(db->tres);
	map_clear(&db->users, NULL);
	map_clear(&db->logged_removals, NULL);
	free(db->cluster);
	free(db);
}

static bool connect_anew(struct session *session)
{
	struct database *db = session->db;
	const char *storage = slurm_conf.accounting_storage_type;

	if (!storage || !strstr(storage, "slurmdbd"))
		return error_set(session->err, "this cluster has no slurmdbd: slurm.conf needs "
		                               "AccountingStorageType=accounting_storage/slurmdbd");
	db->flags = 0;
	errno = 0;
	db->connection = slurmdb_connection_get(&db->flags);
	if (!compat_is_connected(db->connection))
		return session_fail(session, errno, "accept a connection");
	compat_set_nodelay();
	return true;
}

void database_expect_assocs(struct database *db, size_t count)
{
	db->expected_assocs = count;
}

void database_keep_view(struct database *db, bool keeps)
{
	db->keeps_view = keeps;
	db->has_view = db->has_current_qos = false;
	map_clear(&db->users, NULL);
}

bool session_open(struct session *session, struct database *db, struct error *err)
{
	*session = (struct session){.db = db, .err = err};
	if (!db->keeps_view)
		map_clear(&db->users, NULL);

	/* Without a rollback, a connection goes on seeing the database as it first read it. */
	if (db->connection && !db->has_view &&
	    slurmdb_connection_commit(db->connection, false) != SLURM_SUCCESS)
		disconnect(db);
	db->has_view = db->keeps_view;
	return db->connection || connect_anew(session);
}

bool session_close(struct session *session, bool ok)
{
	/* No half-made change may keep its locks until the next call. */
	if (!ok && session->db->connection)
		slurmdb_connection_commit(session->db->connection, false);
	site_destroy(session->names);
	scratch_clear(&session->scratch);
	return ok;
}

bool session_fail(struct session *session, int code, const char *action)
{
	failure_of_database(session->err, code, action);
	disconnect(session->db);
	return false;
}

bool session_commit(struct session *session)
{
	const int code = slurmdb_connection_commit(session->db->connection, true);

	return code == SLURM_SUCCESS || session_fail(session, code, "commit");
}

bool session_commit_if(struct session *session, int code, const char *action)
{
	return code == SLURM_SUCCESS ? session_commit(session)
	                             : session_fail(session, code, action);
}

void **session_reply(struct session *session, compat_list reply, const char *action)
{
	if (reply)
		return scratch_items(&session->scratch, scratch_keep(&session->scratch, reply));
	session_fail(session, errno, action);
	return NULL;
}

static int by_txn_id(const void *left, const void *right)
{
	const slurmdb_txn_rec_t *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(a->id, b->id);
}

void **session_txn_records(struct session *session, slurmdb_txn_cond_t *filter)
{
	void **txns = SESSION_GET(session, slurmdb_txn_get, filter, "list transactions");
	size_t count = 0;

	while (txns && txns[count])
		count++;
	array_sort(txns, count, sizeof(*txns), by_txn_id);
	return txns;
}

/* libslurm can return a list even when slurmdbd has refused, so errno counts too. */
bool session_accepted(struct session *session, compat_list reply, const char *action)
{
	const int code = errno;

	scratch_keep(&session->scratch, reply);
	if (code == SLURM_NO_CHANGE_IN_DATA || code == ESLURM_SAME_PARENT_ACCOUNT)
		return true;
	return (reply && !failure_is_refusal(code)) || session_fail(session, code, action);
}

enum removal session_removed(struct session *session, compat_list reply, const char *action)
{
	const int code = errno;

	if (code == ESLURM_JOBS_RUNNING_ON_ASSOC) {
		scratch_keep(&session->scratch, reply);
		return REMOVAL_HAS_JOBS;
	}
	if (!session_accepted(session, reply, action))
		return REMOVAL_FAILED;
	/* When its query fails, slurmdbd reports success and names no association. */
	if (code != SLURM_NO_CHANGE_IN_DATA && !*scratch_items(&session->scratch, reply)) {
		session_fail(session, SLURM_ERROR, action);
		return REMOVAL_FAILED;
	}
	return session_commit(session) ? REMOVAL_DONE : REMOVAL_FAILED;
}

slurmdb_assoc_cond_t session_filter(struct session *session)
{
	return (slurmdb_assoc_cond_t){
		.cluster_list = scratch_list_of(&session->scratch, session->db->cluster)};
}

bool session_qos_id(struct session *session, const char *name, uint32_t *id)
{
	const struct site_qos *qos = site_find_qos(session->names, name);

	if (!qos)
		return error_set(session->err, "slurmdbd has no QOS named %s", name);
	*id = qos->id;
	return true;
}

/* slurmctld can overlook a removal that follows an addition. */
static int removals_first(void *left, void *right)
{
	return (**(char **)right == '-') - (**(char **)left == '-');
}

bool session_qos_list(struct session *session, const char *names, compat_list *list)
{
	*list = scratch_list(&session->scratch);
	for (struct label item; text_next_name(&names, &item);) {
		const char *sign = *item.text == '+' ? "+" : *item.text == '-' ? "-" : "";
		uint32_t id = 0;

		if (!session_qos_id(session, item.text + strlen(sign), &id))
			return false;
		scratch_append_id(&session->scratch, *list, sign, id);
	}
	slurm_list_sort(*list, removals_first);
	return true;
}

bool database_keeps_case(struct database *db, bool *keeps, struct error *err)
{
	struct session session;
	const bool ok = session_open(&session, db, err);

	*keeps = ok && db->flags & CONNECTION_KEEPS_CASE;
	return session_close(&session, ok);
}
