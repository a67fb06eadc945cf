#include "tools/agent/dbd_worker.h"

#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "common/base/clock.h"
#include "common/plan/exception_advice.h"
#include "common/state/ownership.h"
#include "tools/agent/pending_enrollments.h"
#include "tools/write/apply_lease.h"
#include "tools/write/move_jobs.h"
#include "tools/write/reconcile.h"
#include "tools/write/removal.h"
#include "tools/write/restore.h"
#include "tools/write/split_migration.h"

enum {
	GROUP_SIZE = 200, /* the daemons filter by this many names at most */
	/* Past these, reading everyone costs less. A changed association is read several times, and
	 * a new one only until it shows. */
	MOST_NEW_ASSOCS = 1000,
	MOST_CHANGED_ASSOCS = 100,
	JOB_TO_RECHECK_S = 3, /* at most this long from a job to the start of its recheck */
};

struct dbd_worker {
	const struct channel *inbox;
	struct writer *writer;
	struct task *task; /* the one whose batches are under way, or NULL */
	struct site *cluster;
	uint64_t layout_number;
	bool record_was_in_doubt, log_has_moved;
	struct resumption removals;
	int64_t removals_wait_since; /* for jobs, with no progress */
};

/* Asked before every batch: the policy may have changed, or another controller taken over. */
static bool may_write(struct task *task)
{
	struct error err;

	return !atomic_load(&task->is_cancelled) &&
	       !policy_was_approved(task->config, task->saved_stamp) &&
	       (task->config->controllers.count < 2 || controller_probe(&err) == LAYOUT_SAME);
}

/* While "steward apply" is at work, only enrollments go on. */
static bool may_go_on(struct task *task)
{
	return may_write(task) && !apply_lease_is_held(task->config->state_folder);
}

/* NULL unless each association still exists, and is a user's. */
static struct site *load_user_assocs(struct database *db, const uint32_t *ids, size_t count)
{
	struct error err;
	struct site *changed = database_load_ids(db, ids, count, &err);

	if (changed && changed->assoc_count == count && !changed->account_count)
		return changed;
	site_destroy(changed);
	return NULL;
}

/* The plan takes this value as set by hand, yet the record of ownership has an entry for it. Only a
 * whole plan drops or saves that entry. */
static bool has_stray_record(const struct writer *writer, const struct change *kept)
{
	if (!kept->holder.assoc || !kept->holder.assoc->user)
		return false;

	char *key = ownership_key(kept->holder, &kept->before);
	const bool recorded = store_get(writer->owned, key) || store_get(writer->overdue, key);

	free(key);
	return recorded;
}

/* A plan for some users drops the records of all others, so a dropped record is no sign of work.
 * Nor is the recorded intent of a verb that is still enrolling, and is about to settle it. */
static bool finds_work(const struct plan *plan, const struct writer *writer, bool verb_enrolls)
{
	bool found = plan->changes.count || plan->problems.count;

	for (size_t i = 0; !found && i < plan->update_count; i++)
		found = plan->updates[i].entry &&
		        !(verb_enrolls && store_get(writer->owned, plan->updates[i].key));
	for (size_t i = 0; !found && i < plan->kept.count; i++)
		found = has_stray_record(writer, &plan->kept.items[i]);
	return found;
}

static bool are_in_order(struct writer *writer, const struct site *changed, bool verb_enrolls)
{
	const char **users = site_list_users(changed->assocs, changed->assoc_count);
	const struct scope scope = {.users = users, .user_count = changed->assoc_count};
	struct error err;
	struct site *part = database_load(writer->db, &scope, &err);

	free(users);
	/* The record after the associations, since a writer records a value before it writes it. */
	if (!part || !site_find_account(part, "root") || !store_refresh(writer->owned, &err)) {
		site_destroy(part);
		return false;
	}

	struct plan *plan = plan_create(&(struct plan_input){.view = writer->view,
	                                                     .database = part,
	                                                     .cluster = writer->cluster,
	                                                     .owned = writer->owned,
	                                                     .options.lacks_users = true});
	struct names reach = {0};

	plan_advise_reach(plan, writer->view, writer->cluster, 0, &reach, NULL);

	const bool in_order = !finds_work(plan, writer, verb_enrolls) && !reach.count;

	names_clear(&reach);
	plan_destroy(plan);
	site_destroy(part);
	return in_order;
}

/* After transactions that touch only users' associations, as an enrollment does, only those users
 * are read again and planned. After any other, or in doubt, everyone is. */
static void follow_transactions(const struct dbd_worker *worker, struct task *task)
{
	struct writer *writer = worker->writer;
	struct txn_changes *changes = &task->poll_database.changes;
	bool *needs_plan = &task->poll_database.needs_plan;
	/* The log has only additions, and follow_record found the lock taken. */
	const bool verb_enrolls = !changes->has_modified && worker->log_has_moved;

	changes->is_broad |= changes->assoc_count >
	                     (changes->has_modified ? MOST_CHANGED_ASSOCS : MOST_NEW_ASSOCS);
	for (size_t first = 0; !changes->is_broad && first < changes->assoc_count;
	     first += GROUP_SIZE) {
		struct site *changed =
			load_user_assocs(writer->db, changes->assoc_ids + first,
		                         MIN(changes->assoc_count - first, GROUP_SIZE));

		changes->is_broad = !changed;
		if (!changed)
			break;
		*ARRAY_ADD(task->poll_database.groups, task->poll_database.group_count) = changed;
		/* A changed QOS list may call for waiting jobs to move, which follows a whole plan.
		 */
		*needs_plan = *needs_plan || !task->poll_database.may_plan_users ||
		              (changes->has_modified && site_lists_exception_qos(changed)) ||
		              !are_in_order(writer, changed, verb_enrolls);
	}
	*needs_plan |= changes->is_broad;
}

/* What happens to the record of ownership does not show in slurmdbd: a loss, a restore, or the
 * "steward apply" that ends the doubt. */
static void follow_record(struct dbd_worker *worker, struct task *task)
{
	const struct txn_changes *changes = &task->poll_database.changes;
	struct store *owned = worker->writer->owned;

	if (!store_refresh(owned, &(struct error){""}))
		return;

	const bool is_suspect = restore_is_suspected(worker->writer);

	worker->log_has_moved |= changes->is_broad || changes->assoc_count;
	if (task->policy->policy && (worker->log_has_moved || is_suspect) &&
	    writer_follow_log(worker->writer)) {
		worker->log_has_moved = false;
		task->poll_database.needs_plan |= is_suspect;
	}

	const bool is_in_doubt = store_damage(owned) || store_get(owned, OWNERSHIP_UNSURE);

	task->poll_database.needs_plan |= is_in_doubt != worker->record_was_in_doubt;
	worker->record_was_in_doubt = is_in_doubt;
}

bool poll_database(struct task *task)
{
	struct dbd_worker *worker = task->dbd;

	if (!database_poll(worker->writer->db, &task->poll_database.changes, &task->err))
		return false;
	atomic_store(&task->poll_database.is_answered, true);
	follow_record(worker, task);
	follow_transactions(worker, task);
	return true;
}

bool enroll_users(struct task *task)
{
	task->stopped = !may_write(task);
	if (task->stopped)
		return true;

	struct enrollment **list = must_alloc(task->requests.count, sizeof(struct enrollment *));
	struct error err;

	for (size_t i = 0; i < task->requests.count; i++)
		list[i] = &task->requests.items[i]->enrollment;

	const bool done = enroll_batch(task->writer, list, task->requests.count, &task->err);

	free(list);
	/* A job that led to a recheck did not wait for the better account, so move it there now. */
	for (size_t i = 0; i < task->requests.count; i++) {
		const struct enroll_request *request = task->requests.items[i];
		const time_t since =
			time(NULL) - (clock_ms() - request->since) / 1000 - JOB_TO_RECHECK_S;

		if (request_is_recheck(request) && request->enrollment.outcome == ENROLL_DONE &&
		    !move_recent_jobs(task->writer, &request->enrollment.identity, since, &err))
			names_add_line(&task->errors,
			               "the waiting jobs of %s keep their account: %s",
			               request->enrollment.identity.name, err.text);
	}
	return done;
}

bool apply_policy(struct task *task)
{
	struct writer *writer = task->writer;
	struct reconcile_result result = {0};
	struct names unmigrated = {0};
	/* With no policy there is nothing to write, and what was written once is left alone. */
	const bool done =
		split_migrate(writer, false, &unmigrated, &task->err) &&
		(!task->policy->policy ||
	         reconcile(writer, &(struct reconcile_options){.compares = task->write.compares},
	                   &result, &task->err));

	task->write.written = policy_ref_enforces(task->policy) ? result.changed : 0;
	task->write.repair = result.repair;
	task->stopped = result.repair.stopped;
	if (done && !task->stopped) {
		names_add_all(&result.problems, &unmigrated, NULL);
		task_report_all(task, PROBLEM_LIMITS, &result.problems);
		task_report_all(task, PROBLEM_REACH, &result.reach);
	}
	names_clear(&unmigrated);
	reconcile_result_clear(&result);
	return done;
}

bool clean_up_exceptions(struct task *task)
{
	const bool done = exception_cleanup(task->writer, false, &task->cleanup, &task->err);

	if (done)
		task_report(task, PROBLEM_EXCEPTIONS, NULL);
	return done;
}

bool resume_moves(struct task *task)
{
	/* Jobs can run for weeks, and on a large site slurmctld's counters are much to read. So a
	 * long wait takes a small part of the time, and the rest makes it a tenth longer at most.
	 */
	enum { REST_FACTOR = 1000, WAIT_DIVISOR = 10 };
	struct dbd_worker *worker = task->dbd;
	const int64_t began = clock_ms();
	bool only_waits = false;
	/* Not NEEDS_MODE_ENFORCE: a site that has no policy file can move and remove users too. */
	const bool done = task->policy->view->settings.mode != MODE_ENFORCE ||
	                  removal_resume(task->writer, &worker->removals, &only_waits, &task->err);

	if (!done || !only_waits || !worker->removals_wait_since)
		worker->removals_wait_since = began;

	const int64_t rest = MIN(REST_FACTOR * (clock_ms() - began),
	                         (began - worker->removals_wait_since) / WAIT_DIVISOR);

	task->again_ms = MAX(task->again_ms, rest);
	return done;
}

bool repair_missing_uid(struct task *task)
{
	return repair_uids(task->writer, task->uids.missing, &task->err);
}

/* Each difference between the daemons gets one repair. Without that, it is only described. */
bool repair_difference(struct task *task)
{
	struct writer *writer = task->writer;
	struct repair_result *result = &task->write.repair;

	if (task->write.found.digest == writer->stale_digest ||
	    !policy_ref_enforces(task->policy) ||
	    !repair_controller(writer, true, result, &task->err) || !result->compared)
		result->difference = stale_describe(&task->write.found, &writer->cluster->config);
	return true;
}

/* Runs the task, unless it may not now, and hands it back. */
static void run(struct dbd_worker *worker, struct task *task)
{
	const struct task_type *type = task->type;

	task->dbd = worker;
	task->writer = worker->writer;
	worker->writer->view = task->policy->view;
	database_expect_assocs(worker->writer->db,
	                       task->snapshot ? task->snapshot->assoc_count : 0);
	atomic_store(&task->progress_at, clock_ms());
	task->stopped = task->stopped || (type->place == ON_DBD_WORKER && !may_go_on(task));
	task->ok = task->stopped || type->run(task);
	/* An outage is one problem, however many tasks it makes fail: the next poll reports it. */
	if (type->failure && !task->ok && !database_answers(worker->writer->db))
		task->is_outage = true;
	else if (type->failure && !task->ok)
		task_report(task, type->problem, "%s: %s", type->failure, task->err.text);
	else if (type->failure && !task->stopped)
		task->is_reported[type->problem] = true; /* over, unless the task gave it lines */
	task_return(task);
}

/* First jobs do not wait for the end of a long change, and nor does a change made by hand. The main
 * loop sends a task only once the last has come back, and one that comes too late waits for a whole
 * batch. So the longer a batch took, the longer the next task is waited for. */
static bool between_batches(size_t done, size_t total, void *context)
{
	/* Shorter than the pause of a task that fails, whose retries must not hold up the change.
	 */
	enum { LONGEST_WAIT_MS = 200, WAIT_DIVISOR = 50 };
	struct dbd_worker *worker = context;
	const int64_t batch_ms = clock_ms() - atomic_load(&worker->task->progress_at);
	const int wait_ms = (int)MIN(batch_ms / WAIT_DIVISOR, LONGEST_WAIT_MS);

	(void)done;
	if (total)
		atomic_store(&worker->task->change_count, total);
	for (struct task *task; (task = channel_take(worker->inbox, wait_ms));)
		run(worker, task);
	worker->writer->view = worker->task->policy->view;
	atomic_store(&worker->task->progress_at, clock_ms());
	return may_go_on(worker->task);
}

/* The planner needs the nodes, partitions and TRES, which only slurmctld has. */
static bool follow_layout(struct dbd_worker *worker, struct task *task)
{
	if (worker->cluster && worker->layout_number == task->layout_number)
		return true;
	site_destroy(worker->cluster);
	worker->writer->cluster = worker->cluster =
		controller_load_site(&(struct scope){0}, &task->err);
	worker->layout_number = task->layout_number;
	worker->writer->stale_digest = 0; /* a repair may work now */
	return worker->cluster != NULL;
}

static void *serve(void *argument)
{
	struct dbd_worker *worker = argument;

	for (;;) {
		struct task *task = worker->task = channel_take(worker->inbox, -1);

		if (!task)
			continue;
		task->stopped = !follow_layout(worker, task);
		run(worker, task);
	}
	return NULL;
}

bool dbd_worker_start(const struct local_config *config, const struct channel *inbox)
{
	struct dbd_worker *worker = must_alloc(1, sizeof(*worker));

	*worker = (struct dbd_worker){inbox, .writer = writer_create(config)};
	worker->writer->on_progress = between_batches;
	worker->writer->context = worker;
	return thread_start(serve, worker);
}
