/* Every difference between the libslurm releases that steward builds against. */
#ifndef STEWARD_SLURM_COMPAT_H
#define STEWARD_SLURM_COMPAT_H

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurmdb.h>

/* libslurm exports these in every release, and its public headers have their types. */
extern slurm_conf_t slurm_conf;
void slurm_xfree_ptr(void *pointer);
void slurm_free_stats_response_msg(stats_info_response_msg_t *reply);
int slurm_bit_test(bitstr_t *bits, int64_t index);
int64_t slurm_bit_size(bitstr_t *bits);
int32_t slurm_bit_set_count(bitstr_t *bits);

/* The names of these types changed, and their use did not. */
typedef __typeof__(slurm_list_create(NULL)) compat_list;
typedef __typeof__(slurm_list_iterator_create(NULL)) compat_iterator;

/* In slurm_conf_t.accounting_storage_enforce. Older headers have no names for them. */
enum {
	ENFORCE_ASSOCIATIONS = 1 << 0,
	ENFORCE_LIMITS = 1 << 1,
	ENFORCE_WCKEYS = 1 << 2,
	ENFORCE_QOS = 1 << 3,
	ENFORCE_SAFE = 1 << 4,
};

/* In the flags of slurmdb_connection_get. */
enum { CONNECTION_KEEPS_CASE = 1 << 3 };

/* Fields and calls that came, or changed their form, with a release. */
#define SINCE(major, minor) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(major, minor, 0))

#if SINCE(23, 2)
#define compat_assoc_comment(assoc) ((assoc)->comment)
#define compat_set_comment(assoc, text) ((assoc)->comment = (text))
#else
#define compat_assoc_comment(assoc) NULL
#define compat_set_comment(assoc, text) ((void)(text))
#endif

#if SINCE(24, 5)
const char *slurm_job_state_reason_string(enum job_state_reason reason);
#define compat_booked_seconds(used_limits) ((used_limits)->tres_run_secs)
#define compat_ask_coordinators(filter) ((filter)->flags |= SLURMDB_ACCT_FLAG_WCOORD)
#else
char *slurm_job_reason_string(enum job_state_reason reason);
#define slurm_job_state_reason_string slurm_job_reason_string
#define compat_booked_seconds(used_limits) NULL
#define compat_ask_coordinators(filter) ((filter)->with_coords = 1)
#endif

/* compat_job_id is the member of a job's record or description, and can be assigned to. */
#if SINCE(25, 11)
#define compat_job_id(job) ((job)->step_id.job_id)
#define compat_reservation_qos(reservation) ((reservation)->qos)
#else
#define compat_job_id(job) ((job)->job_id)
#define compat_reservation_qos(reservation) NULL
#endif

/* compat_job_argument names a job to slurm_load_job, slurm_notify_job and slurm_kill_job. */
#if SINCE(26, 5)
slurm_step_id_t compat_job_argument(uint32_t id);
#define compat_job_is_exclusive(job) ((job)->exclusive == JOB_EXCLUSIVE_NODE)
#else
#define compat_job_argument(id) (id)
#define compat_job_is_exclusive(job) ((job)->shared == JOB_SHARED_NONE)
#define slurm_free_conf slurm_free_ctl_conf
#endif

/* Options of a query for associations: the values set on each, without inherited ones; no parent
 * names, which cost slurmdbd a stored procedure for each account; deleted associations too. */
#ifdef ASSOC_COND_FLAG_WOPL
#define compat_ask_own_values(filter)                                                              \
	((filter)->flags |= ASSOC_COND_FLAG_WOPL | ASSOC_COND_FLAG_RAW_QOS)
#define compat_ask_no_parents(filter) ((filter)->flags |= ASSOC_COND_FLAG_WOPI)
#define compat_ask_deleted_too(filter) ((filter)->flags |= ASSOC_COND_FLAG_WITH_DELETED)
#else
#define compat_ask_own_values(filter) ((filter)->without_parent_limits = (filter)->with_raw_qos = 1)
#define compat_ask_no_parents(filter) ((filter)->without_parent_info = 1)
#define compat_ask_deleted_too(filter) ((filter)->with_deleted = 1)
#endif

/* Flags under their latest names. A flag that a release lacks is 0. */
#ifdef CR_CORE
#define SELECT_CORE CR_CORE
#define SELECT_SOCKET CR_SOCKET
#define SELECT_MEMORY CR_MEMORY
#endif
#ifndef PRIORITY_FLAGS_MAX_TRES_GRES
#define PRIORITY_FLAGS_MAX_TRES_GRES 0
#endif
#ifndef KILL_CRON
#define KILL_CRON 0
#endif

/* What jobs have allocated on the node, as in "cpu=4,mem=1G", or NULL. The caller frees it. */
char *compat_node_allocated(const node_info_t *node);

/* Adds user records without associations, and gives a Slurm error code. names and records list the
 * same users. */
int compat_add_users(void *connection, compat_list names, compat_list records);

/* For what slurmdb_connection_get has just returned, with errno 0 before it. */
bool compat_is_connected(void *connection);

/* Call it after connecting to slurmdbd. Before 24.11, libslurm writes a request in two parts, and
 * Nagle's algorithm holds the second back for 40 ms. A first job needs ten requests, and would
 * then miss its client's first retry. */
void compat_set_nodelay(void);

/* Rolls back, and frees the connection even if it is dead. */
void compat_close_connection(void *connection);

#endif
