#include "tools/agent/ctld_worker.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/access/closure.h"
#include "common/access/grant.h"
#include "common/access/seen.h"
#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/budget/saved_balances.h"
#include "common/snapshot/snapshot_build.h"
#include "common/state/folder.h"
#include "common/state/ownership.h"
#include "tools/agent/controller_state.h"
#include "tools/agent/pending_enrollments.h"
#include "tools/agent/recheck.h"
#include "tools/agent/uid_watch.h"
#include "tools/nss/uid_check.h"
#include "tools/write/apply_lease.h"
#include "tools/write/needed_grants.h"

enum { CONNECT_RETRY_MS = 20, CONNECT_TIMEOUT_MS = 30000 };

struct ctld_worker {
	const struct channel *inbox;
	struct site *site; /* NULL until all associations are read, and on a standby */
	struct layout_stamp stamp;
	struct store *seen, *owned, *uids;
	bool seen_is_behind;
	struct policy_watch policy_watch;
	uint64_t standby_heartbeat, snapshot_stamp;
};

/* When this host's slurmctld last noted that it is the active one; 0 if the last note is another's.
 * Its file holds two big-endian numbers: a time, and the writer's place among the controllers. */
static uint64_t last_heartbeat(const struct local_config *config)
{
	uint64_t numbers[2] = {0};
	struct error ignored;
	size_t size = 0;
	char *path = must_format("%s/heartbeat", config->state_save_location);
	char *content = file_read(path, sizeof(numbers), &size, &ignored);

	if (content && size == sizeof(numbers))
		memcpy(numbers, content, size);
	free(content);
	free(path);
	return be64toh(numbers[1]) == config->controller_index ? be64toh(numbers[0]) : 0;
}

/* An association that was once seen and is gone counts as removed by an admin (seen.h). */
static void record_seen(struct ctld_worker *worker, const struct site *read, struct task *task)
{
	struct error err;

	/* After a failure, only recording the whole site makes the record complete again. */
	if (worker->seen_is_behind && read != worker->site)
		return;
	worker->seen_is_behind = !seen_record(worker->seen, read->assocs, read->assoc_count, &err);
	task_report(task, PROBLEM_SEEN,
	            worker->seen_is_behind
	                    ? "%s. Mend the state folder: removals are not remembered"
	                    : NULL,
	            err.text);
}

static enum layout_result read_layout(struct ctld_worker *worker, struct task *task)
{
	const uint64_t heartbeat = task->stands_by ? last_heartbeat(task->config) : 0;

	/* A standby slurmctld logs an error for every question. Ask only once a job or its
	 * heartbeat file suggests that it has taken over. */
	if (task->stands_by && !task->poll_controller.saw_job &&
	    (!heartbeat || heartbeat == worker->standby_heartbeat))
		return LAYOUT_STANDBY;
	/* libslurm would sleep for a second on a closed port, and jobs would pass unchecked
	 * meanwhile. */
	while (!worker->site && !controller_listens() &&
	       clock_ms() < task->began_at + CONNECT_TIMEOUT_MS)
		clock_sleep_ms(CONNECT_RETRY_MS);

	const enum layout_result result =
		worker->site ? controller_poll_layout(worker->site, &worker->stamp, &task->err)
			     : controller_probe(&task->err);

	if (result == LAYOUT_STANDBY) {
		site_destroy(worker->site);
		worker->site = NULL;
		worker->standby_heartbeat = last_heartbeat(task->config);
	}
	if (worker->site && worker->seen_is_behind)
		record_seen(worker, worker->site, task);
	return result;
}

bool poll_controller(struct task *task)
{
	task->poll_controller.result = read_layout(task->ctld, task);
	return task->poll_controller.result != LAYOUT_FAILED;
}

bool poll_policy(struct task *task)
{
	task->poll_policy.is_being_applied = apply_lease_is_held(task->config->state_folder);
	return policy_watch_step(&task->ctld->policy_watch, task->ctld->site, task);
}

bool read_all_users(struct task *task)
{
	struct ctld_worker *worker = task->ctld;

	store_refresh(worker->seen, &task->err);

	struct site *fresh = controller_load_site(&(struct scope){.all_users = true}, &task->err);

	if (!fresh)
		return false;
	if (fresh->config.uses_client_ids)
		client_uids_recall(worker->uids, fresh);
	if (!worker->site)
		folder_save_time_zone(task->config->state_folder);
	site_destroy(worker->site);
	worker->site = fresh;
	record_seen(worker, fresh, task);
	return true;
}

/* Reads these users' associations from slurmctld into the worker's site. Frees the array. */
static bool read_users(struct ctld_worker *worker, const char **users, size_t count,
                       struct task *task)
{
	/* First, or an association that was just added would be seen but not read, as if removed.
	 */
	store_refresh(worker->seen, &task->err);

	struct site *part = controller_load_assocs(
		&(struct scope){.users = users, .user_count = count}, &task->err);

	if (part && worker->site->config.uses_client_ids)
		client_uids_recall(worker->uids, part);
	if (part) {
		task->assocs_changed |= site_take_qos(worker->site, part);
		task->assocs_changed |= site_merge(worker->site, part, users, count);
		record_seen(worker, part, task);
	}
	site_destroy(part);
	free(users);
	return part != NULL;
}

bool read_some_users(struct task *task)
{
	struct ctld_worker *worker = task->ctld;
	struct assoc_refresh *refresh = task->refresh;
	const struct site *changed = refresh->changed;

	refresh->is_over = refresh->are_new &&
	                   site_has_assocs(worker->site, changed->assocs, changed->assoc_count);
	return refresh->is_over ||
	       read_users(worker, site_list_users(changed->assocs, changed->assoc_count),
	                  changed->assoc_count, task);
}

/* Notes why associations are closed, for one user or with NULL for all. If the record of ownership
 * cannot be read, the dbd worker reports it. */
static void mark_closures(struct ctld_worker *worker, const char *user, const struct view *view)
{
	struct error unread;

	store_refresh(worker->owned, &unread);
	closure_mark(worker->site, user, view, worker->owned);
}

static const char *named(const char *text)
{
	return *text ? text : NULL;
}

/* Decides without slurmdbd what the policy grants: sets grant_outcome, the grants and the reason.
 */
static void check_request(struct ctld_worker *worker, struct enroll_request *request,
                          const struct view *view)
{
	const struct site *site = worker->site;
	struct enrollment *enrollment = &request->enrollment;
	const struct miss *miss = &request->miss;
	const struct job_need need = {named(miss->account), miss->partitions, named(miss->qos),
	                              named(miss->reservation),
	                              request_is_recheck(request) || miss->gid};
	const struct grant_query query = {.view = view,
	                                  .site = site,
	                                  .identity = &enrollment->identity,
	                                  .need = &need,
	                                  .mark_needed = needed_grants_mark,
	                                  .seen = worker->seen};
	size_t assoc_count;

	mark_closures(worker, enrollment->identity.name, view);
	grants_clear(&enrollment->grants);
	site_user_assocs(site, enrollment->identity.name, &assoc_count);
	/* A recheck is for a known user. If this one has no association, the uid has gone to
	 * another name or they were just removed, and only a job of theirs may enroll them. */
	request->grant_outcome =
		need.is_ahead && !assoc_count
			? GRANT_NOTHING_MORE
			: grant_decide(&query, &enrollment->grants, &enrollment->reason);
	/* Where nobody is enrolled, the hook asks only in case slurmctld lacks the user's uid. */
	if (!assoc_count && !view->group_count && !view->settings.fallback_account.text) {
		error_set(&enrollment->reason, "you have no account on %s", site->cluster);
		grant_add_contact(view, &enrollment->reason);
	}
}

/* The users' associations are read anew: an admin, or the dbd worker, may have added one a moment
 * ago. Most rechecks of known users (recheck.h) grant nothing, so those are first tried without
 * asking slurmctld. A request whose associations were just written comes here again, only to have
 * them read for the next snapshot. */
bool check_grants(struct task *task)
{
	struct ctld_worker *worker = task->ctld;
	const struct view *view = task->policy->view;
	const char **users = must_alloc(task->requests.count, sizeof(*users));
	size_t count = 0;

	for (size_t i = 0; i < task->requests.count; i++) {
		struct enroll_request *request = task->requests.items[i];
		const bool may_be_idle =
			request_is_recheck(request) && request->enrollment.outcome != ENROLL_DONE;

		if (may_be_idle)
			check_request(worker, request, view);
		if (!may_be_idle || request->grant_outcome == GRANT_SOME)
			users[count++] = request->enrollment.identity.name;
	}
	if (!count)
		free(users);
	else if (!read_users(worker, users, count, task))
		return false;
	for (size_t i = 0; count && i < task->requests.count; i++)
		if (task->requests.items[i]->enrollment.outcome != ENROLL_DONE)
			check_request(worker, task->requests.items[i], view);
	return true;
}

static const char *enforcement_problem(const struct view *view, const struct site_config *config)
{
	if (view->settings.mode != MODE_OFF && !config->enforces_limits)
		return "Slurm is not enforcing limits. Add AccountingStorageEnforce=limits to "
		       "slurm.conf, and restart slurmctld. If that line exists, add to its list";
	if (view->settings.mode != MODE_OFF && !config->enforces_qos && view_has_qos_lists(view))
		return "Slurm is not enforcing the policy's QOS lists. Add qos to "
		       "AccountingStorageEnforce in slurm.conf, and restart slurmctld";
	return NULL;
}

bool build_snapshot(struct task *task)
{
	struct ctld_worker *worker = task->ctld;
	const struct view *view = task->policy->view;
	const char *problem = enforcement_problem(view, &worker->site->config);

	mark_closures(worker, NULL, view);
	/* slurmctld has just put the same questions to the name service, so it does not hang. */
	worker->site->config.lacks_directory = worker->site->config.uses_client_ids &&
	                                       site_lacks_uids(worker->site) &&
	                                       !uid_check_finds_anyone(worker->site);

	struct balances *balances = balances_in_force(view, task->config->state_folder);

	balances_mark(balances, worker->site);
	task->build.snap =
		snapshot_build(worker->site, view,
	                       task->stage >= STAGE_RELOADED ? POLICY_APPLIED : POLICY_IN_TRANSIT);
	balances_mark(NULL, worker->site);
	balances_destroy(balances);
	task->build.to_recheck = users_to_recheck(task->build.snap);
	task_report(task, PROBLEM_ENFORCEMENT, problem ? "%s" : NULL, problem);
	return true;
}

/* The state folder has a copy of the snapshot, for a slurmctld that starts or takes over to use
 * until its agent has a fresh one. The active controller writes it, and a standby follows it. */
bool save_snapshot(struct task *task)
{
	struct ctld_worker *worker = task->ctld;
	const char *folder = task->config->state_folder;
	const uint64_t stamp = stamp_in_folder(folder, "snapshot");
	char *path = must_format("%s/snapshot", folder);
	bool done = true;
	size_t size;

	if (!task->stands_by && task->snapshot) {
		mkdir(folder, S_IRWXU);
		done = file_replace(path, task->snapshot->snap, task->snapshot->snap->size,
		                    &task->err);
		if (!done)
			unlink(path); /* none is better than one that grows ever older */
	} else if (task->stands_by && stamp != worker->snapshot_stamp) {
		void *bytes = file_read(path, SNAPSHOT_MAX_SIZE, &size, &task->err);

		worker->snapshot_stamp = stamp;
		if (bytes && snapshot_check(bytes, size, &task->err))
			task->build.snap = bytes;
		else
			free(bytes);
	}
	free(path);
	return done;
}

static void *serve(void *argument)
{
	struct ctld_worker *worker = argument;

	for (;;) {
		struct task *task = channel_take(worker->inbox, -1);

		if (!task)
			continue;
		task->ctld = worker;
		task->ok = task->type->run(task);
		task_return(task);
	}
	return NULL;
}

bool ctld_worker_start(const struct local_config *config, const struct channel *inbox)
{
	struct ctld_worker *worker = must_alloc(1, sizeof(*worker));

	*worker = (struct ctld_worker){inbox, .seen = seen_create(config->state_folder),
	                               .owned = ownership_create(config->state_folder),
	                               .uids = store_create(config->state_folder, "uids")};
	return thread_start(serve, worker);
}
