#include "tools/agent/dbd_worker.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "common/base/clock.h"
#include "tools/agent/txn_changes.h"
#include "tools/write/apply_lease.h"
#include "tools/write/move_jobs.h"
#include "tools/write/reconcile.h"
#include "tools/write/removal.h"
#include "tools/write/split_migration.h"

struct dbd_worker {
	struct channel *inbox, *finished;
	struct writer *writer;
	struct task *task; /* the one whose batches are under way, or NULL */
	struct site *cluster;
	uint64_t layout_number;
	bool record_was_damaged;
	size_t removals_turn;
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

static bool poll_database(struct dbd_worker *worker, struct task *task)
{
	struct store *owned = worker->writer->owned;
	struct error unread;

	if (!database_poll(worker->writer->db, &task->poll_database.changes, &task->err))
		return false;
	atomic_store(&task->poll_database.is_answered, true);
	/* Neither the loss of the record nor its end in "apply --adopt" shows in slurmdbd. */
	if (store_refresh(owned, &unread) && worker->record_was_damaged == !store_damage(owned)) {
		worker->record_was_damaged = !worker->record_was_damaged;
		task->poll_database.needs_plan = true;
	}
	txn_changes_follow(worker->writer, task);
	return true;
}

static bool enroll(struct writer *writer, struct task *task)
{
	enum { NOTICE_S = 3 }; /* from a job to the start of its recheck */
	struct enrollment **list = must_alloc(task->requests.count, sizeof(struct enrollment *));
	struct error err;

	for (size_t i = 0; i < task->requests.count; i++)
		list[i] = &task->requests.items[i]->enrollment;

	const bool done = enroll_batch(writer, list, task->requests.count, &task->err);

	free(list);
	/* The job that asked for a recheck did not wait for it. */
	for (size_t i = 0; i < task->requests.count; i++) {
		const struct enroll_request *request = task->requests.items[i];
		const time_t since = time(NULL) - (clock_ms() - request->since) / 1000 - NOTICE_S;

		if (request_is_recheck(request) && request->enrollment.outcome == ENROLL_DONE &&
		    !move_recent_jobs(writer, &request->enrollment.identity, since, &err))
			names_add_line(&task->errors,
			               "the waiting jobs of %s keep their account: %s",
			               request->enrollment.identity.name, err.text);
	}
	return done;
}

static bool apply_policy(struct writer *writer, struct task *task)
{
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
		task_report(task, PROBLEM_WRITING, NULL);
		task_report_all(task, PROBLEM_LIMITS, &result.problems);
		task_report_all(task, PROBLEM_REACH, &result.reach);
	}
	names_clear(&unmigrated);
	reconcile_result_clear(&result);
	return done;
}

/* What the comparison found stands, unless a repair has not been tried yet and now helps. */
static bool repair(struct writer *writer, struct task *task)
{
	struct repair_result *result = &task->write.repair;

	if (task->write.found.digest == writer->stale_digest ||
	    !policy_ref_enforces(task->policy) ||
	    !repair_controller(writer, true, result, &task->err) || !result->compared)
		result->difference = stale_describe(&task->write.found, &writer->cluster->config);
	return true;
}

/* The two kinds that may also run between another task's batches. */
static bool run_short(struct dbd_worker *worker, struct task *task)
{
	if (task->kind == TASK_POLL_DATABASE)
		return poll_database(worker, task);
	task->stopped = !may_write(task);
	return task->stopped || enroll(worker->writer, task);
}

static bool run_long(struct dbd_worker *worker, struct task *task)
{
	struct writer *writer = worker->writer;

	task->stopped = !may_go_on(task);
	if (task->stopped)
		return true;
	if (task->kind == TASK_APPLY_POLICY)
		return apply_policy(writer, task);
	if (task->kind == TASK_CLEAN_UP_CAP_QOS)
		return cap_qos_cleanup(writer, &task->cleanup, &task->err);
	if (task->kind == TASK_RESUME_MOVES)
		return removal_resume(writer, &worker->removals_turn, &task->err);
	if (task->kind == TASK_REPAIR_CONTROLLER)
		return repair(writer, task);
	return repair_uids(writer, task->uids.missing, &task->err);
}

static void begin(struct dbd_worker *worker, struct task *task)
{
	worker->writer->view = task->policy->view;
	atomic_store(&task->progress_at, clock_ms());
}

static void finish(struct dbd_worker *worker, struct task *task, bool ok)
{
	task->ok = ok;
	task->is_outage =
		!ok && (task->kind == TASK_POLL_DATABASE || !database_answers(worker->writer->db));
	channel_put(worker->finished, task);
}

/* First jobs do not wait for the end of a long change, and nor does a change made by hand. */
static bool between_batches(size_t done, size_t total, void *context)
{
	struct dbd_worker *worker = context;

	(void)done, (void)total;
	for (struct task *task; (task = channel_take(worker->inbox, 0));) {
		begin(worker, task);
		finish(worker, task, run_short(worker, task));
	}
	begin(worker, worker->task);
	return may_go_on(worker->task);
}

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

		const bool reads_all =
			task->kind == TASK_APPLY_POLICY || task->kind == TASK_CLEAN_UP_CAP_QOS;

		task->stopped = !follow_layout(worker, task);
		begin(worker, task);
		finish(worker, task,
		       task->stopped ||
		               (task->kind <= TASK_ENROLL ? run_short : run_long)(worker, task));
		if (reads_all)
			malloc_trim(0); /* that is most of what the agent ever holds */
	}
	return NULL;
}

bool dbd_worker_start(const struct local_config *config, struct channel *inbox,
                      struct channel *finished)
{
	struct dbd_worker *worker = must_alloc(1, sizeof(*worker));

	*worker = (struct dbd_worker){inbox, finished, .writer = writer_create(config)};
	worker->writer->on_progress = between_batches;
	worker->writer->context = worker;
	return thread_start(serve, worker);
}
