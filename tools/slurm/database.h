/* One connection to slurmdbd, for one thread, limited to this cluster. It connects at first use,
 * and again after a failure. Every write commits by itself, since slurmdbd rolls back all
 * uncommitted work when one call changes nothing. slurmdbd can report success for what it did not
 * do: callers read back. */
#ifndef STEWARD_SLURM_DATABASE_H
#define STEWARD_SLURM_DATABASE_H

#include "common/site/value.h"
#include "tools/slurm/controller.h"

struct database;

struct database *database_create(const char *cluster);
void database_destroy(struct database *db);

/* About how many associations the cluster has. If they are many, they are then read in parts, which
 * takes a fraction of the memory. */
void database_expect_assocs(struct database *db, size_t count);

/* While this is on, reads share one transaction, and so see the database as the first of them did,
 * or as it was at the last write. QOS and user records are then read only once. That saves
 * requests, each of which takes 40 ms with an older slurmdbd. */
void database_keep_view(struct database *db, bool keeps);

/* TRES, QOS and associations with the values set on each association, sorted. NULL on failure. */
struct site *database_load(struct database *db, const struct scope *scope, struct error *err);
/* Only the associations with these ids, and without their parents. */
struct site *database_load_ids(struct database *db, const uint32_t *ids, size_t count,
                               struct error *err);

struct txn_changes {
	uint32_t *assoc_ids; /* associations that were added or changed, each once */
	size_t assoc_count;
	bool has_modified; /* else each of the associations was added */
	bool is_broad;     /* something else may have changed too */
};

/* The changes that were committed since the last call and may concern this cluster. On a new
 * connection, is_broad is set. Cheap enough for every second. The caller frees assoc_ids, after a
 * failure too. */
bool database_poll(struct database *db, struct txn_changes *changes, struct error *err);

/* Whether slurmdbd can run a query just now. */
bool database_answers(struct database *db);

/* Adds the accounts and users of all clusters. */
bool database_list_names(struct database *db, struct map *accounts, struct map *users,
                         struct error *err);

/* Whether user names keep their capitals (PreserveCaseUser). */
bool database_keeps_case(struct database *db, bool *keeps, struct error *err);

/* Whether slurmdbd would keep a new name whole. kind, such as "user", is for the message. Each add
 * fails as a whole on one such name, so ask first where a batch is at stake. */
bool database_check_name(const char *kind, const char *name, struct error *err);

/* Adds to found each of these users that slurmdbd has on any cluster, in its own spelling. */
bool database_find_users(struct database *db, const char *const *names, size_t count,
                         struct map *found, struct error *err);

/* What slurmdbd shows of some users beyond their present associations on this cluster. */
struct user_history {
	struct site *removed; /* the associations that were deleted here */
	struct site *
		*elsewhere; /* their present associations on each other cluster, without accounts */
	size_t cluster_count;
	struct map deleted_users; /* whom no cluster has any more; in any letter case */
};

/* with_accounts adds the deleted accounts to removed. Clear the history after a failure too. */
bool database_load_history(struct database *db, const struct scope *scope, bool with_accounts,
                           struct user_history *history, struct error *err);
void user_history_clear(struct user_history *history);

/* Adds users' associations, with their limits, in one commit. A user whom slurmdbd lacks is added
 * too. The associations must be new, since later releases overwrite one that exists. */
bool database_add_assocs(struct database *db, const struct site_assoc *assocs, size_t count,
                         struct error *err);

struct new_account {
	struct site_assoc assoc;
	/* Used only if no cluster has the account yet. May be NULL. */
	const char *description, *organization;
};

/* Adds accounts' associations, with a commit for each level of the tree. Parents stand first.
 * In 22.05, slurmdbd looks up all its users after each. */
bool database_add_accounts(struct database *db, const struct new_account *accounts, size_t count,
                           struct error *err);

/* Returns once no open transaction has changed these associations, as that of a sacctmgr at its
 * prompt or in a long load. A read does not wait for one, but a write does, and then overwrites it.
 * They are all users' associations or all accounts'. */
bool database_await_assocs(struct database *db, const struct site_assoc *const *assocs,
                           size_t count, struct error *err);

/* Gives all these associations the same settings. They are all users' associations or all
 * accounts'. Finding everything already so is success. */
bool database_modify_assocs(struct database *db, const struct site_assoc *const *assocs,
                            size_t count, const struct setting *settings, size_t setting_count,
                            struct error *err);

/* For all clusters. users is a comma list, or NULL for none. A user whom slurmdbd lacks is added,
 * with no association. */
bool database_set_coordinators(struct database *db, const char *account, const char *users,
                               struct error *err);

/* Adds to texts the Description and Organization of each account, with a newline between them. The
 * caller frees each. */
bool database_describe_accounts(struct database *db, struct map *texts, struct error *err);

/* On this cluster only. */
bool database_set_default_account(struct database *db, const char *user, const char *account,
                                  struct error *err);

enum removal { REMOVAL_DONE, REMOVAL_HAS_JOBS, REMOVAL_FAILED };
/* One or more associations of one user: all of them, or none. */
enum removal database_remove_assocs(struct database *db, const struct site_assoc *const *assocs,
                                    size_t count, struct error *err);

/* An exception QOS gets its values too, and any other only its name and description. */
bool database_add_qos(struct database *db, const struct site_qos *qos, struct error *err);
enum removal database_remove_qos(struct database *db, const struct site_qos *qos,
                                 struct error *err);
bool database_modify_qos(struct database *db, const char *name, const struct setting *settings,
                         size_t setting_count, struct error *err);

#endif
