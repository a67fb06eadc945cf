/* What the files behind database.h share. A call of database.h opens a session, makes its
 * requests, and closes it. */
#ifndef STEWARD_SLURM_SESSION_H
#define STEWARD_SLURM_SESSION_H

#include "tools/slurm/database.h"
#include "tools/slurm/records.h"
#include "tools/slurm/transactions.h"

struct stored_tres {
	uint32_t stored_id, id; /* slurmdbd's, and steward's */
};

enum stored_user { USER_ABSENT, USER_PRESENT, USER_DELETED };

struct database {
	char *cluster;
	void *connection; /* NULL until it is needed, and after a failure */
	uint16_t flags;
	struct stored_tres *tres; /* ids are never reused, so these stay true */
	size_t tres_count;
	struct site *names; /* TRES and QOS as they were last read */
	/* See database_keep_view. */
	bool keeps_view, has_view, has_current_qos;
	struct map users; /* those that were asked about: to an enum stored_user */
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
 * slurmdbd exits if it is to change a row that has changed since its view began. */
bool session_open_to_write(struct session *session, struct database *db, struct error *err);
/* Passes on ok. Call it even if session_open failed. */
bool session_close(struct session *session, bool ok);

/* Describes the failure, and drops the connection with all that it has not committed. */
bool session_fail(struct session *session, int code, const char *action);
bool session_commit(struct session *session);

/* The items of what a slurmdb_*_get call returned, or NULL if it failed. */
void **session_reply(struct session *session, compat_list reply, const char *action);

/* Each takes what a slurmdb_*_modify or _remove call has just returned, with errno 0 before it. The
 * second commits. */
bool session_accepted(struct session *session, compat_list reply, const char *action);
enum removal session_removed(struct session *session, compat_list reply, const char *action);

/* One request, not committed. The rows are all users' or all accounts'. */
bool session_modify_rows(struct session *session, const struct site_assoc *const *rows,
                         size_t count, slurmdb_assoc_rec_t *values);
/* Commits values with the rows' own QOS lists, their cap QOS, or both. NULL leaves one as it is. */
bool session_change_lists(struct session *session, const struct site_assoc *const *rows,
                          size_t count, const struct setting *own, const struct setting *cap_qos,
                          const slurmdb_assoc_rec_t *values);

/* A filter that reaches no other cluster. */
slurmdb_assoc_cond_t session_filter(struct session *session);
slurmdb_assoc_cond_t session_filter_rows(struct session *session,
                                         const struct site_assoc *const *rows, size_t count);

/* TRES and QOS, read once in a session. NULL on failure. */
struct site *session_names(struct session *session);
/* The same site, with these rows added to it. */
struct site *session_read_assocs(struct session *session, const struct scope *scope);
struct site *session_read_ids(struct session *session, const uint32_t *ids, size_t count);

/* The steps of those two: records with their own values only, and one of them as a row. */
void **session_assoc_records(struct session *session, slurmdb_assoc_cond_t *filter);
void session_add_assoc(struct session *session, const slurmdb_assoc_rec_t *record);
/* only is one account's name, or NULL. */
void **session_account_records(struct session *session, const char *only, bool with_coordinators);
/* Not those of the accounts above. */
struct names session_direct_coordinators(struct session *session,
                                         const slurmdb_account_rec_t *account);
/* Fills in the coordinators of the accounts that the session has read. */
bool session_read_coordinators(struct session *session);

/* Adds the records of those whom slurmdbd lacks, not committed. Sorts the rows by user. */
bool session_add_users(struct session *session, struct site_assoc *rows, size_t count);

/* Brings db->users up to date for these names, which it then has as slurmdbd spells them. */
bool session_read_users(struct session *session, const char *const *names, size_t count);

/* After session_names. Each fails on a QOS that slurmdbd lacks. */
bool session_qos_id(struct session *session, const char *name, uint32_t *id);
bool session_qos_list(struct session *session, const char *names, compat_list *list);

#endif
