#include "tools/slurm/jobs.h"

#include <ctype.h>
#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "tools/slurm/records.h"
#include "tools/slurm/request.h"

struct job_name {
	uint32_t id, part;
	char kind; /* '_' for an array's task, '+' for a component, or nothing */
};

static enum job_phase phase_of(const slurm_job_info_t *info)
{
	const uint32_t state = info->job_state & JOB_STATE_BASE;

	if (state == JOB_RUNNING || state == JOB_SUSPENDED || info->job_state & JOB_COMPLETING)
		return JOB_PHASE_RUNNING;
	return state == JOB_PENDING ? JOB_PHASE_PENDING : JOB_PHASE_ENDED;
}

static struct job job_of(struct site *site, const slurm_job_info_t *info)
{
	const enum job_phase phase = phase_of(info);
	const int32_t waiting = info->array_bitmap ? slurm_bit_set_count(info->array_bitmap) : 1;

	return (struct job){
		.id = compat_job_id(info),
		.array_id = info->array_job_id,
		.assoc_id = info->assoc_id,
		.task_count = waiting > 1 ? (uint32_t)waiting : 1,
		.uid = info->user_id,
		.phase = phase,
		.held = phase == JOB_PHASE_PENDING && info->priority == 0,
		.exclusive = compat_job_is_exclusive(info),
		.sets_core_spec = info->core_spec != NO_VAL16,
		.priority = info->priority,
		.time_limit = info->time_limit >= NO_VAL ? COUNT_UNSET : info->time_limit,
		.is_ending = info->job_state & JOB_COMPLETING,
		.named_account = !(info->bitflags & USE_DEFAULT_ACCT),
		.named_qos = !(info->bitflags & USE_DEFAULT_QOS),
		.name = site_intern(site, info->name),
		.account = site_intern(site, info->account),
		.partitions = site_intern(site, info->partition),
		.qos = site_intern(site, info->qos),
		.reservation = site_intern(site, info->resv_name),
		.admin_comment = site_intern(site, info->admin_comment),
		.reason = site_intern(
			site, info->state_desc ? info->state_desc
					       : slurm_job_state_reason_string(info->state_reason)),
		.submit_time = info->submit_time,
		.eligible_time = info->eligible_time,
		.requested = records_named_tres(site, info->tres_req_str),
		.allocated = records_named_tres(site, info->tres_alloc_str),
	};
}

static bool load(struct site *site, uid_t uid, bool with_ended, struct jobs *jobs,
                 struct error *err)
{
	job_info_msg_t *reply = NULL;

	*jobs = (struct jobs){0};
	errno = 0;

	const int status = uid == UID_UNKNOWN ? slurm_load_jobs(0, &reply, SHOW_THIS_CLUSTER)
	                                      : slurm_load_job_user(&reply, uid, SHOW_THIS_CLUSTER);

	if (status != SLURM_SUCCESS || !reply)
		return failure_of_controller(err, errno, "list jobs");
	for (uint32_t i = 0; i < reply->record_count; i++)
		if (with_ended || phase_of(&reply->job_array[i]) != JOB_PHASE_ENDED)
			*ARRAY_ADD(jobs->items, jobs->count) = job_of(site, &reply->job_array[i]);
	slurm_free_job_info_msg(reply);
	return true;
}

static bool load_everyones(struct site *site, bool with_ended, struct jobs *jobs, struct error *err)
{
	/* glibc would keep what was freed, for the thread that had it. */
	pthread_rwlock_wrlock(&whole_queue_lock);
	malloc_trim(0);

	const bool done = load(site, UID_UNKNOWN, with_ended, jobs, err);

	malloc_trim(0);
	pthread_rwlock_unlock(&whole_queue_lock);
	return done;
}

bool jobs_load(struct site *site, uid_t uid, struct jobs *jobs, struct error *err)
{
	return uid == UID_UNKNOWN ? load_everyones(site, false, jobs, err)
	                          : load(site, uid, false, jobs, err);
}

bool jobs_load_all(struct site *site, struct jobs *jobs, struct error *err)
{
	return load_everyones(site, true, jobs, err);
}

static bool take_number(const char **text, uint32_t *number)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;

	const unsigned long long value = strtoull(*text, &end, 10);

	*text = end;
	*number = (uint32_t)value;
	return value < NO_VAL;
}

static bool parse_job_name(const char *text, struct job_name *name)
{
	if (!take_number(&text, &name->id) || !name->id)
		return false;
	if (*text == '_' || *text == '+') {
		name->kind = *text++;
		if (!take_number(&text, &name->part))
			return false;
	}
	return !*text;
}

static bool is_named(const slurm_job_info_t *info, const struct job_name *name)
{
	if (name->kind == '+')
		return info->het_job_id == name->id && info->het_job_offset == name->part;
	if (name->kind != '_')
		return true;
	if (info->array_job_id != name->id)
		return false;
	if (!info->array_bitmap)
		return info->array_task_id == name->part;
	return name->part < slurm_bit_size(info->array_bitmap) &&
	       slurm_bit_test(info->array_bitmap, name->part);
}

bool jobs_load_one(struct site *site, const char *id, struct jobs *jobs, struct error *err)
{
	struct job_name name = {0};
	job_info_msg_t *reply = NULL;

	*jobs = (struct jobs){0};
	if (!parse_job_name(id, &name))
		return error_set(err, "\"%s\" is not a job id such as 12, 12_3 or 12+1", id);
	errno = 0;
	if (slurm_load_job(&reply, compat_job_argument(name.id), SHOW_THIS_CLUSTER) !=
	            SLURM_SUCCESS &&
	    errno != ESLURM_INVALID_JOB_ID)
		return failure_of_controller(err, errno, "show the job");
	for (uint32_t i = 0; reply && i < reply->record_count; i++)
		if (is_named(&reply->job_array[i], &name))
			*ARRAY_ADD(jobs->items, jobs->count) = job_of(site, &reply->job_array[i]);
	if (reply)
		slurm_free_job_info_msg(reply);
	return jobs->count || error_set(err, "slurmctld has no job %s", id);
}

void jobs_clear(struct jobs *jobs)
{
	free(jobs->items);
	*jobs = (struct jobs){0};
}

/* A job without a time limit shows the MaxTime of one of its partitions. Naming that would fix it
 * for the others too, so for a list it is named only where Slurm would else reset it. */
static bool must_name_time(const struct job *job, const struct job_change *change)
{
	if (!change->qos || span_matches(span_of(job->qos), change->qos))
		return false;
	return !job->partitions || !strchr(job->partitions, ',') ||
	       site_new_qos_resets_time(change->config);
}

/* The job is named by number, which means this one record. As a string, the id of an array would
 * mean its running tasks too. */
bool job_update(const struct job *job, const struct job_change *change, struct error *err)
{
	job_desc_msg_t request;

	slurm_init_job_desc_msg(&request);
	compat_job_id(&request) = job->id;
	request.account = must_strdup(change->account);
	request.qos = must_strdup(change->qos);
	if (must_name_time(job, change))
		request.time_limit = job->time_limit == COUNT_UNSET ? INFINITE : job->time_limit;
	request.admin_comment = must_strdup(change->admin_comment);
	request.begin_time = change->begins_now ? time(NULL) : 0;
	errno = 0;

	const bool done = slurm_update_job(&request) == SLURM_SUCCESS ||
	                  failure_of_controller(err, errno, "change the job");

	free(request.account);
	free(request.qos);
	free(request.admin_comment);
	return done;
}

/* The origin's record of the job, which lives as long as *reply does. NULL on failure. */
static const slurm_job_info_t *load_from_origin(uint32_t id, job_info_msg_t **reply,
                                                struct error *err)
{
	errno = 0;
	if (slurm_load_job(reply, compat_job_argument(id),
	                   SHOW_ALL | SHOW_FEDERATION | SHOW_SIBLING) != SLURM_SUCCESS) {
		failure_of_controller(err, errno, "show the job");
		return NULL;
	}
	for (uint32_t i = 0; i < (*reply)->record_count; i++) {
		const slurm_job_info_t *info = &(*reply)->job_array[i];

		if (info->cluster && info->fed_origin_str &&
		    strcmp(info->cluster, info->fed_origin_str) == 0)
			return info;
	}
	error_set(err, "its origin does not show job %u", id);
	return NULL;
}

/* Adds the note to a pending federated job or, without a note, has it sent to the siblings again.
 * slurmctld passes the update on to the cluster where the job was submitted, its origin. Setting
 * ClusterFeatures there, even to their present value, sends the job to siblings that lack it. */
static bool update_at_origin(uint32_t id, const char *note, struct error *err)
{
	job_info_msg_t *reply = NULL;
	const slurm_job_info_t *info = load_from_origin(id, &reply, err);
	const char *comment = info && info->admin_comment ? info->admin_comment : "";
	bool done = info != NULL;

	if (info && phase_of(info) == JOB_PHASE_PENDING && !(note && strstr(comment, note))) {
		job_desc_msg_t request;

		slurm_init_job_desc_msg(&request);
		compat_job_id(&request) = id;
		if (note)
			request.admin_comment =
				must_format("%s%s%s", comment, *comment ? "; " : "", note);
		else
			request.cluster_features =
				must_strdup(info->cluster_features ? info->cluster_features : "");
		errno = 0;
		done = slurm_update_job(&request) == SLURM_SUCCESS ||
		       errno == ESLURM_JOB_NOT_PENDING ||
		       failure_of_controller(err, errno, "change the job");
		/* Only srun and salloc show a message. A job is revoked at its origin if it can run
		 * only on a sibling; the user of any other job need not be told. */
		if (note && !info->batch_flag && info->job_state & JOB_REVOKED)
			slurm_notify_job(compat_job_argument(id), strdupa(note));
		free(request.admin_comment);
		free(request.cluster_features);
	}
	if (reply)
		slurm_free_job_info_msg(reply);
	return done;
}

bool job_cancel(const struct job *job, struct error *err)
{
	errno = 0;
	return slurm_kill_job(compat_job_argument(job->id), SIGKILL, KILL_CRON) == SLURM_SUCCESS ||
	       errno == ESLURM_ALREADY_DONE || errno == ESLURM_INVALID_JOB_ID ||
	       errno == ESLURM_TRANSITION_STATE_NO_UPDATE ||
	       failure_of_controller(err, errno, "cancel a job");
}

bool job_send_to_siblings(uint32_t id, struct error *err)
{
	return update_at_origin(id, NULL, err);
}

bool job_add_note(uint32_t id, const char *note, struct error *err)
{
	return update_at_origin(id, note, err);
}
