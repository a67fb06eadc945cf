/* What the files behind database.h share. A call of database.h opens a session, makes its
 * requests, and closes it. */
#ifndef STEWARD_SLURM_SESSION_H
#define STEWARD_SLURM_SESSION_H

#include <errno.h>
#include <time.h>

#include "tools/slurm/database.h"
#include "tools/slurm/records.h"

struct stored_tres {
	uint32_t stored_id, id; /* slurmdbd's, and steward's */
};

/* A transaction id below the highest seen, which has not shown: it is not committed yet, or was
 * rolled back. */
struct transaction_gap {
	uint32_t id;
	bool filled;
	int64_t noticed_ms;
};

/* Which of slurmdbd's transactions a connection has seen: see transactions.c. */
struct transactions {
	bool started;
	uint32_t highest_id;
	time_t newest;                /* by slurmdbd's clock */
	struct transaction_gap *gaps; /* sorted by id */
	size_t gap_count, next_gap;
	int64_t last_seen_ms, last_sweep_ms;
};

enum stored_user { USER_ABSENT, USER_PRESENT, USER_DELETED };

struct database {
	char *cluster;
	void *connection; /* NULL until it is needed, and after a failure */
	uint16_t flags;
	struct stored_tres *tres; /* ids are never reused, so these stay true */
	size_t tres_count;
	struct site *names; /* TRES and QOS as they were last read */
	size_t expected_assocs;
	/* See database_keep_view. */
	bool keeps_view, has_view, has_current_qos;
	struct map users; /* from each name that was looked up to an enum stored_user */
	struct transactions transactions;
	struct map logged_removals; /* the users whom the transaction log shows as deleted */
	time_t removals_read_at;
};

struct session {
	struct database *db;
	struct scratch scratch;
	struct site *names; /* TRES and QOS, once session_names was called */
	struct error *err;
};

/* Connects if need be, and makes the connection see all that was committed until now, unless its
 * view is kept. */
bool session_open(struct session *session, struct database *db, struct error *err);
/* The same with TRES and QOS, and never in a view that was kept: under innodb_snapshot_isolation,
 * slurmdbd exits if it is to change an association that has changed since its view began. */
bool session_open_to_write(struct session *session, struct database *db, struct error *err);
/* Rolls back unless ok, and returns ok. Call it even if session_open failed. */
bool session_close(struct session *session, bool ok);

/* Describes the failure, and drops the connection with all that it has not committed. */
bool session_fail(struct session *session, int code, const char *action);
bool session_commit(struct session *session);

/* Takes the result of a call that gives a Slurm error code, and commits if it was a success. */
bool session_commit_if(struct session *session, int code, const char *action);

/* Makes a slurmdb_*_get call. Gives its records with a NULL after them, or NULL if it failed. */
#define SESSION_GET(session, call, filter, action)                                                 \
	(errno = 0, session_reply(session, call((session)->db->connection, filter), action))
void **session_reply(struct session *session, compat_list reply, const char *action);

/* No public header names these actions. They are stored in the transaction log, so they cannot
 * change. */
enum {
	TXN_ADD_COORDINATORS = 1403,
	TXN_ADD_ASSOCS = 1404,
	TXN_ADD_USERS = 1406,
	TXN_MODIFY_ASSOCS = 1429,
	TXN_REMOVE_COORDINATORS = 1436,
	TXN_REMOVE_USERS = 1439,
	TXN_ADD_QOS = 1447,
	TXN_MODIFY_QOS = 1451,
};

/* As SESSION_GET, for slurmdbd's transactions. They are sorted by id. */
void **session_txn_records(struct session *session, slurmdb_txn_cond_t *filter);

/* Each takes what a slurmdb_*_modify or _remove call has just returned, with errno 0 before it.
 * session_removed also commits. */
bool session_accepted(struct session *session, compat_list reply, const char *action);
enum removal session_removed(struct session *session, compat_list reply, const char *action);

/* A filter that reaches no other cluster. */
slurmdb_assoc_cond_t session_filter(struct session *session);

/* TRES and QOS, read once in a session. NULL on failure. */
struct site *session_names(struct session *session);
/* The same site, with these associations added to it. */
struct site *session_read_assocs(struct session *session, const struct scope *scope);
struct site *session_read_ids(struct session *session, const uint32_t *ids, size_t count);

/* The two steps of reading associations: fetching the records, with the values set on each and no
 * inherited ones; and adding one of them to session->names. */
void **session_assoc_records(struct session *session, slurmdb_assoc_cond_t *filter);
void session_add_assoc(struct session *session, const slurmdb_assoc_rec_t *record);

/* The records of all accounts or, unless it is NULL, of the one named only. */
void **session_account_records(struct session *session, const char *only, bool with_coordinators);
/* Leaves out coordinators who are inherited from an account above. */
struct names session_direct_coordinators(struct session *session,
                                         const slurmdb_account_rec_t *account);

/* Looks these names up in slurmdbd, unless db->users has them already, and adds them there. */
bool session_read_users(struct session *session, const char *const *names, size_t count);

/* After session_names. Each fails on a QOS that slurmdbd lacks. */
bool session_qos_id(struct session *session, const char *name, uint32_t *id);
bool session_qos_list(struct session *session, const char *names, compat_list *list);

#endif
