#include "tools/slurm/compat.h"

#include <errno.h>
#include <signal.h>

#include "common/base/memory.h"

#define SINCE(major, minor) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(major, minor, 0))

#ifdef CR_CORE
enum { BY_CORE = CR_CORE | CR_SOCKET, BY_MEMORY = CR_MEMORY };
#else
enum { BY_CORE = SELECT_CORE | SELECT_SOCKET, BY_MEMORY = SELECT_MEMORY };
#endif

/* Exported, but in no public header. */
void slurm_persist_conn_destroy(void *connection);
int slurm_persist_conn_writeable(void *connection);
#if SINCE(24, 5)
const char *slurm_job_state_reason_string(enum job_state_reason reason);
#else
char *slurm_job_reason_string(enum job_state_reason reason);
#endif

void compat_free_conf(slurm_conf_t *conf)
{
#if SINCE(26, 5)
	slurm_free_conf(conf);
#else
	slurm_free_ctl_conf(conf);
#endif
}

bool compat_allocates_cores(const slurm_conf_t *conf)
{
	return conf->select_type_param & BY_CORE;
}

bool compat_allocates_memory(const slurm_conf_t *conf)
{
	return conf->select_type_param & BY_MEMORY;
}

bool compat_bills_largest(const slurm_conf_t *conf)
{
#ifdef PRIORITY_FLAGS_MAX_TRES_GRES
	return conf->priority_flags & (PRIORITY_FLAGS_MAX_TRES | PRIORITY_FLAGS_MAX_TRES_GRES);
#else
	return conf->priority_flags & PRIORITY_FLAGS_MAX_TRES;
#endif
}

const char *compat_reservation_qos(const reserve_info_t *reservation)
{
#if SINCE(25, 11)
	return reservation->qos;
#else
	(void)reservation;
	return NULL;
#endif
}

const char *compat_assoc_comment(const slurmdb_assoc_rec_t *assoc)
{
#if SINCE(23, 2)
	return assoc->comment;
#else
	(void)assoc;
	return NULL;
#endif
}

bool compat_qos_is_relative(const slurmdb_qos_rec_t *qos)
{
#if SINCE(23, 11)
	return qos->flags & QOS_FLAG_RELATIVE;
#else
	(void)qos;
	return false;
#endif
}

uint32_t compat_job_id(const slurm_job_info_t *job)
{
#if SINCE(25, 11)
	return job->step_id.job_id;
#else
	return job->job_id;
#endif
}

const char *compat_job_reason(const slurm_job_info_t *job)
{
#if SINCE(24, 5)
	return slurm_job_state_reason_string(job->state_reason);
#else
	return slurm_job_reason_string(job->state_reason);
#endif
}

char *compat_node_allocated(const node_info_t *node)
{
#if SINCE(25, 5)
	return must_strdup(node->alloc_tres_fmt_str);
#else
	char *slurms = NULL;

	slurm_get_select_nodeinfo(node->select_nodeinfo, SELECT_NODEDATA_TRES_ALLOC_FMT_STR,
	                          NODE_STATE_ALLOCATED, &slurms);

	char *text = must_strdup(slurms);

	slurm_xfree_ptr(slurms);
	return text;
#endif
}

bool compat_job_is_exclusive(const slurm_job_info_t *job)
{
#if SINCE(26, 5)
	return job->exclusive == JOB_EXCLUSIVE_NODE;
#else
	return job->shared == JOB_SHARED_NONE;
#endif
}

const uint64_t *compat_booked_seconds(const slurmdb_used_limits_t *counted)
{
#if SINCE(24, 5)
	return counted->tres_run_secs;
#else
	(void)counted;
	return NULL;
#endif
}

int compat_load_job(job_info_msg_t **reply, uint32_t id, uint16_t flags)
{
#if SINCE(26, 5)
	slurm_step_id_t step = SLURM_STEP_ID_INITIALIZER;

	step.job_id = id;
	return slurm_load_job(reply, step, flags);
#else
	return slurm_load_job(reply, id, flags);
#endif
}

int compat_notify_job(uint32_t id, char *message)
{
#if SINCE(26, 5)
	slurm_step_id_t step = SLURM_STEP_ID_INITIALIZER;

	step.job_id = id;
	return slurm_notify_job(step, message);
#else
	return slurm_notify_job(id, message);
#endif
}

int compat_cancel_job(uint32_t id)
{
#ifdef KILL_CRON
	const uint16_t flags = KILL_CRON;
#else
	const uint16_t flags = 0;
#endif
#if SINCE(26, 5)
	slurm_step_id_t job = SLURM_STEP_ID_INITIALIZER;

	job.job_id = id;
	return slurm_kill_job(job, SIGKILL, flags);
#else
	return slurm_kill_job(id, SIGKILL, flags);
#endif
}

void compat_address_job(job_desc_msg_t *request, uint32_t id)
{
#if SINCE(25, 11)
	request->step_id.job_id = id;
#else
	request->job_id = id;
#endif
}

void compat_ask_own_values(slurmdb_assoc_cond_t *filter)
{
#ifdef ASSOC_COND_FLAG_WOPL
	filter->flags |= ASSOC_COND_FLAG_WOPL | ASSOC_COND_FLAG_RAW_QOS;
#else
	filter->without_parent_limits = filter->with_raw_qos = 1;
#endif
}

void compat_ask_no_parents(slurmdb_assoc_cond_t *filter)
{
#ifdef ASSOC_COND_FLAG_WOPI
	filter->flags |= ASSOC_COND_FLAG_WOPI;
#else
	filter->without_parent_info = 1;
#endif
}

void compat_ask_coordinators(slurmdb_account_cond_t *filter)
{
#if SINCE(24, 5)
	filter->flags |= SLURMDB_ACCT_FLAG_WCOORD;
#else
	filter->with_coords = 1;
#endif
}

void compat_ask_deleted_too(slurmdb_assoc_cond_t *filter)
{
#ifdef ASSOC_COND_FLAG_WITH_DELETED
	filter->flags |= ASSOC_COND_FLAG_WITH_DELETED;
#else
	filter->with_deleted = 1;
#endif
}

// NOLINTNEXTLINE(readability-non-const-parameter): later releases keep it
void compat_set_comment(slurmdb_assoc_rec_t *record, char *comment)
{
#if SINCE(23, 2)
	record->comment = comment;
#else
	(void)record, (void)comment;
#endif
}

/* slurmdb_users_add resets the admin level of a user who has appeared meanwhile. Its successor
 * skips such a user. */
int compat_add_users(void *connection, compat_list names, compat_list records)
{
#if SINCE(23, 11)
	slurmdb_add_assoc_cond_t request = {.user_list = names};
	slurmdb_user_rec_t settings = {.admin_level = SLURMDB_ADMIN_NOTSET};

	(void)records;
	slurmdb_init_assoc_rec(&request.assoc, false);
	errno = 0;

	char *summary = slurmdb_users_add_cond(connection, &request, &settings);
	const int code = errno;

	slurm_xfree_ptr(summary);
	return code == SLURM_NO_CHANGE_IN_DATA ? SLURM_SUCCESS : code;
#else
	(void)names;
	return slurmdb_users_add(connection, records);
#endif
}

bool compat_link_lags(void)
{
	return !SINCE(24, 11);
}

/* There is a handle even if connecting failed. If slurmdbd took the greeting and closed without an
 * answer, older releases leave errno at 0, and later ones make it look like an answer. */
bool compat_is_connected(void *connection)
{
	if (errno == SLURM_ERROR)
		errno = 0;
	return connection && !errno && slurm_persist_conn_writeable(connection) > 0;
}

void compat_close_connection(void *connection)
{
	slurmdb_connection_close(&connection);

	/* Older releases leave a dead connection open, and the pointer to it set. */
	if (connection)
		slurm_persist_conn_destroy(connection);
}
