#include "tools/agent/ctld_worker.h"

#include <endian.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/access/closure.h"
#include "common/access/seen.h"
#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/snapshot/snapshot_build.h"
#include "common/state/ownership.h"
#include "tools/agent/client_uids.h"
#include "tools/agent/controller_state.h"
#include "tools/agent/enroll_check.h"
#include "tools/agent/file_stamp.h"
#include "tools/agent/hook_state.h"
#include "tools/agent/users_to_recheck.h"
#include "tools/nss/uid_check.h"

enum { KNOCK_MS = 20, LONGEST_KNOCKING_MS = 30000 };

struct ctld_worker {
	struct channel *inbox, *finished;
	struct site *site; /* NULL until all rows are read, and on a standby */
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

static void record_seen(struct ctld_worker *worker, const struct site *rows, struct task *task)
{
	struct error err;

	/* Only all rows make up for a failure. */
	if (worker->seen_is_behind && rows != worker->site)
		return;
	worker->seen_is_behind = !seen_record(worker->seen, rows->assocs, rows->assoc_count, &err);
	task_report(task, PROBLEM_SEEN,
	            worker->seen_is_behind
	                    ? "%s. Mend the state folder: removals are not remembered"
	                    : NULL,
	            err.text);
}

static enum layout_result poll_controller(struct ctld_worker *worker, struct task *task)
{
	const uint64_t heartbeat = task->stands_by ? last_heartbeat(task->config) : 0;

	/* A standby slurmctld logs an error for every question, so it gets none without a sign. */
	if (task->stands_by && !task->poll_controller.saw_job &&
	    (!heartbeat || heartbeat == worker->standby_heartbeat))
		return LAYOUT_STANDBY;
	/* libslurm would sleep for a second on a closed port, and jobs would pass unchecked
	 * meanwhile. */
	while (!worker->site && !controller_listens() &&
	       clock_ms() < task->began_at + LONGEST_KNOCKING_MS)
		clock_sleep_ms(KNOCK_MS);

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

static bool read_all_users(struct ctld_worker *worker, struct task *task)
{
	struct site *fresh = controller_load_site(&(struct scope){.all_users = true}, &task->err);

	if (!fresh)
		return false;
	if (fresh->config.uses_client_ids)
		client_uids_recall(worker->uids, fresh);
	site_destroy(worker->site);
	worker->site = fresh;
	record_seen(worker, fresh, task);
	malloc_trim(0); /* the reply was many times the size of what we keep */
	return true;
}

/* Frees the array. */
static bool read_users(struct ctld_worker *worker, const char **users, size_t count,
                       struct task *task)
{
	/* Before the rows, or one that was just added would pass for one that was removed. */
	store_refresh(worker->seen, &task->err);

	struct site *part = controller_load_assocs(
		&(struct scope){.users = users, .user_count = count}, &task->err);

	if (part && worker->site->config.uses_client_ids)
		client_uids_recall(worker->uids, part);
	if (part) {
		task->rows_changed |= site_take_qos(worker->site, part);
		task->rows_changed |= site_merge(worker->site, part, users, count);
		record_seen(worker, part, task);
	}
	site_destroy(part);
	free(users);
	return part != NULL;
}

static bool read_some_users(struct ctld_worker *worker, struct task *task)
{
	struct assoc_refresh *refresh = task->refresh;
	const struct site *rows = refresh->rows;

	refresh->is_over =
		refresh->are_new && site_has_rows(worker->site, rows->assocs, rows->assoc_count);
	return refresh->is_over ||
	       read_users(worker, site_list_users(rows->assocs, rows->assoc_count),
	                  rows->assoc_count, task);
}

/* For one user, or with NULL for all. The dbd worker reports a record that cannot be read. */
static void mark_closures(struct ctld_worker *worker, const char *user, const struct view *view)
{
	struct error unread;

	store_refresh(worker->owned, &unread);
	closure_mark(worker->site, user, view, worker->owned);
}

static void check_request(struct ctld_worker *worker, struct enroll_request *request,
                          const struct view *view)
{
	mark_closures(worker, request->enrollment.identity.name, view);
	enroll_check(request, view, worker->site, worker->seen);
}

/* The users' rows are read anew: an admin, or the dbd worker, may have added one a moment ago. A
 * recheck that comes to nothing by the rows at hand costs slurmctld nothing. */
static bool check_grants(struct ctld_worker *worker, struct task *task)
{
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
		       "slurm.conf, and restart slurmctld";
	if (view->settings.mode != MODE_OFF && !config->enforces_qos && view_has_qos_lists(view))
		return "Slurm is not enforcing the policy's QOS lists. Add qos to "
		       "AccountingStorageEnforce in slurm.conf, and restart slurmctld";
	return NULL;
}

static void build_snapshot(struct ctld_worker *worker, struct task *task)
{
	const struct view *view = task->policy->view;
	const char *problem = enforcement_problem(view, &worker->site->config);

	mark_closures(worker, NULL, view);
	/* slurmctld has just put the same questions to the name service, so it does not hang. */
	worker->site->config.lacks_directory = worker->site->config.uses_client_ids &&
	                                       site_lacks_uids(worker->site) &&
	                                       !uid_check_finds_anyone(worker->site);
	task->build.snap =
		snapshot_build(worker->site, view,
	                       task->stage >= STAGE_RELOADED ? POLICY_APPLIED : POLICY_IN_TRANSIT);
	task->build.to_recheck = users_to_recheck(task->build.snap, &task->build.to_recheck_count);
	task_report(task, PROBLEM_ENFORCEMENT, problem ? "%s" : NULL, problem);
}

/* The state folder has a copy of the snapshot, for a slurmctld that starts or takes over to use
 * until its agent has a fresh one. The active controller writes it, and a standby follows it. */
static bool save_snapshot(struct ctld_worker *worker, struct task *task)
{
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

static void run(struct ctld_worker *worker, struct task *task)
{
	if (task->kind == TASK_POLL_CONTROLLER)
		task->poll_controller.result = poll_controller(worker, task);
	else if (task->kind == TASK_POLL_POLICY)
		policy_watch_step(&worker->policy_watch, worker->site, task);
	else if (task->kind == TASK_BUILD_SNAPSHOT)
		build_snapshot(worker, task);
	else if (task->kind == TASK_CHECK_GRANTS)
		task->ok = check_grants(worker, task);
	else if (task->kind == TASK_READ_ALL_USERS)
		task->ok = read_all_users(worker, task);
	else if (task->kind == TASK_READ_SOME_USERS)
		task->ok = read_some_users(worker, task);
	else
		task->ok = save_snapshot(worker, task);
}

static void *serve(void *argument)
{
	struct ctld_worker *worker = argument;

	for (;;) {
		struct task *task = channel_take(worker->inbox, -1);

		if (!task)
			continue;
		run(worker, task);
		channel_put(worker->finished, task);
	}
	return NULL;
}

bool ctld_worker_start(const struct local_config *config, struct channel *inbox,
                       struct channel *finished)
{
	struct ctld_worker *worker = must_alloc(1, sizeof(*worker));

	*worker = (struct ctld_worker){inbox, finished, .seen = seen_create(config->state_folder),
	                               .owned = ownership_create(config->state_folder),
	                               .uids = store_create(config->state_folder, "uids")};
	return thread_start(serve, worker);
}
