/* Every difference between the libslurm releases that steward builds against. */
#ifndef STEWARD_SLURM_COMPAT_H
#define STEWARD_SLURM_COMPAT_H

#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurmdb.h>

/* libslurm exports these in every release, and its public headers have their types. */
extern slurm_conf_t slurm_conf;
void slurm_xfree_ptr(void *pointer);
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

void compat_free_conf(slurm_conf_t *conf);
bool compat_allocates_cores(const slurm_conf_t *conf);
bool compat_allocates_memory(const slurm_conf_t *conf);
bool compat_bills_largest(const slurm_conf_t *conf);
const char *compat_reservation_qos(const reserve_info_t *reservation);
const char *compat_assoc_comment(const slurmdb_assoc_rec_t *assoc);
bool compat_qos_is_relative(const slurmdb_qos_rec_t *qos);
/* NULL where slurmctld does not count them for one account or user. */
const uint64_t *compat_booked_seconds(const slurmdb_used_limits_t *counted);

/* As in "cpu=4,mem=1G", for the caller to free. NULL if nothing is. */
char *compat_node_allocated(const node_info_t *node);

uint32_t compat_job_id(const slurm_job_info_t *job);
const char *compat_job_reason(const slurm_job_info_t *job);
bool compat_job_is_exclusive(const slurm_job_info_t *job);
int compat_load_job(job_info_msg_t **reply, uint32_t id, uint16_t flags);
int compat_notify_job(uint32_t id, char *message);
int compat_cancel_job(uint32_t id); /* that one record of an array; a scrontab job too */
void compat_address_job(job_desc_msg_t *request, uint32_t id);

/* Asks for the values set on each row, without inherited ones. */
void compat_ask_own_values(slurmdb_assoc_cond_t *filter);

/* Spares slurmdbd a stored procedure's call for each account in the reply. */
void compat_ask_no_parents(slurmdb_assoc_cond_t *filter);

void compat_ask_coordinators(slurmdb_account_cond_t *filter);
void compat_ask_deleted_too(slurmdb_assoc_cond_t *filter);

void compat_set_comment(slurmdb_assoc_rec_t *record, char *comment);

/* Adds user records without associations, and gives a Slurm error code. names and records list the
 * same users. */
int compat_add_users(void *connection, compat_list names, compat_list records);

/* Whether libslurm and slurmdbd leave Nagle's algorithm on between them. */
bool compat_link_lags(void);

/* For what slurmdb_connection_get has just returned, with errno 0 before it. */
bool compat_is_connected(void *connection);

/* Rolls back, and frees the connection even if it is dead. */
void compat_close_connection(void *connection);

#endif
