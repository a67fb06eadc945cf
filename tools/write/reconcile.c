/* Works in rounds, each with a fresh plan. One is enough unless accounts or QOS had to be made
 * first, or someone else wrote meanwhile. */
#include "tools/write/reconcile.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "common/plan/advice.h"
#include "common/plan/ownership.h"
#include "tools/write/reconcile_batch.h"

enum {
	MOST_ROUNDS = 6,
	MOST_USERS_NAMED = 5,
	/* slurmctld scans every job for each row whose GrpTRES changes, so rows follow its pace. */
	FEWEST_ROWS = 10,
	SLOW_BATCH_MS = 500,
	MOST_PAIRED_ROWS = 8 * CALL_ROWS,
	/* In a small table, one connection of a pair would only wait for the other's locks. */
	LARGE_CHANGE_ROWS = 2000,
	/* Calls to slurmdbd in a batch, which bounds how long the lock is held. */
	MOST_CALLS = 10,
};

struct steps {
	struct step *items;
	size_t count;
};

/* With the lock held from before the read, a row that is missing is gone, not about to come. */
static struct plan *plan_locked(struct writer *writer, const struct reconcile_options *options,
                                struct error *err)
{
	struct site *database = database_load(writer->db, &(struct scope){.all_users = true}, err);

	if (!database)
		return NULL;

	struct plan *plan = NULL;

	if (site_find_account(database, "root"))
		plan = plan_create(&(struct plan_input){
			.view = writer->view,
			.database = database,
			.cluster = writer->cluster,
			.owned = writer->owned,
			.options.adopt = options->adopt,
		});
	else
		error_set(err, "slurmdbd has no cluster %s. Run: sacctmgr add cluster %s",
		          database->cluster, database->cluster);
	site_destroy(database);
	return plan;
}

void reconcile_result_clear(struct reconcile_result *result)
{
	names_clear(&result->problems);
	names_clear(&result->reach);
}

struct plan *reconcile_preview(struct writer *writer, const struct reconcile_options *options,
                               struct error *err)
{
	if (!writer_lock(writer, err))
		return NULL;

	struct plan *plan = plan_locked(writer, options, err);

	writer_unlock(writer);
	return plan;
}

static struct plan *plan_and_update_records(struct run *run, struct error *err)
{
	struct writer *writer = run->writer;

	if (!writer_lock(writer, err))
		return NULL;

	struct plan *plan = plan_locked(writer, run->options, err);

	if (plan) {
		plan_update_records(plan, writer->owned);
		if (store_commit(writer->owned, err)) {
			changes_audit(writer, plan, &plan->adopted, &run->tally.audit_failure);
		} else {
			plan_destroy(plan);
			plan = NULL;
		}
	}
	writer_unlock(writer);
	return plan;
}

static bool same_holder(struct holder a, struct holder b)
{
	return a.assoc == b.assoc && a.qos == b.qos;
}

static struct steps steps_of(const struct plan *plan, bool structural)
{
	struct steps steps = {0};

	for (size_t i = 0; i < plan->changes.count; i++) {
		const struct change *change = &plan->changes.items[i];
		struct step *last = steps.count ? &steps.items[steps.count - 1] : NULL;

		if (change_is_structural(change) != structural)
			continue;
		if (last && same_holder(last->changes->holder, change->holder))
			last->count++;
		else
			*ARRAY_ADD(steps.items, steps.count) = (struct step){change, 1};
	}
	return steps;
}

/* A user's GrpJobs must stand before a QOS replaces the MaxJobs that it repeats. */
static int rank_of(const struct step *step)
{
	if (!step_is_for_user(step))
		return 1;
	for (const struct change *change = step->changes; change < step->changes + step->count;
	     change++)
		if ((change->after.field == FIELD_GRP_JOBS ||
		     change->after.field == FIELD_GRP_SUBMIT_JOBS) &&
		    value_is_set(&change->after))
			return 0;
	return 2;
}

static int by_kind_and_values(const void *left, const void *right)
{
	const struct step *a = left, *b = right;
	int order = rank_of(a) - rank_of(b);

	order = order ? order : step_compare_values(a, b);
	return order ? order : (a->changes > b->changes) - (a->changes < b->changes);
}

static size_t batch_length(const struct step *steps, size_t count, size_t most_rows)
{
	size_t length = 1, calls = 1;

	for (; length < count && length < most_rows; length++) {
		const struct step *step = &steps[length];

		calls += change_is_structural(step->changes) || step_compare_values(step - 1, step);
		if (calls > MOST_CALLS || step_is_for_user(step) != step_is_for_user(steps))
			break;
	}
	return length;
}

/* The rows for a pair of connections, or 0. A pair sends its commits without a pause, so slurmctld
 * must have needed only a small part of the time between two. The rows double while that holds. */
static size_t paired_length(const struct run *run, const struct steps *steps, size_t at,
                            size_t last_length, int64_t last_ms)
{
	if (steps->count < LARGE_CHANGE_ROWS || last_length < CALL_ROWS)
		return 0;

	const int64_t commit_ms = last_ms / (int64_t)(last_length / CALL_ROWS);

	if (run->tally.waited_ms > MIN(commit_ms, SLOW_BATCH_MS) / 3)
		return 0;

	const size_t wanted = last_ms < SLOW_BATCH_MS ? 2 * last_length : last_length;
	const size_t length = MIN(MIN(wanted, MOST_PAIRED_ROWS), steps->count - at);

	return length > CALL_ROWS && steps_can_pair(&steps->items[at], length) ? length : 0;
}

/* Leaves slurmctld as much time for others as it took for us, and lets other writers in. The time
 * that a batch spends in slurmdbd counts as such a rest. */
static void pace(struct run *run, int64_t batch_ms)
{
	const int64_t waited = run->tally.waited_ms, rested = batch_ms - waited;

	if (waited > SLOW_BATCH_MS && run->batch_rows / 2 >= FEWEST_ROWS)
		run->batch_rows /= 2;
	else if (waited < SLOW_BATCH_MS / 2 && run->batch_rows * 2 <= CALL_ROWS)
		run->batch_rows *= 2;
	clock_sleep_ms(MAX(MIN(waited, SLOW_BATCH_MS) - rested, 0) + INT64_C(2) * WRITER_RETRY_MS);
}

bool run_may_go_on(struct run *run, size_t change_count)
{
	const struct writer *writer = run->writer;
	const struct batch_tally *tally = &run->tally;
	const size_t handled = tally->written + tally->outdated + tally->refused;
	const size_t before = run->result->changed;

	run->result->stopped =
		writer->on_progress &&
		!writer->on_progress(before + (handled < change_count ? handled : change_count),
	                             before + change_count, writer->context);
	return !run->result->stopped;
}

bool run_write_changes(struct run *run, const struct plan *plan, bool structural, struct error *err)
{
	struct steps steps = steps_of(plan, structural);
	bool written = true;
	int64_t began = 0;

	if (!structural)
		array_sort(steps.items, steps.count, sizeof(*steps.items), by_kind_and_values);
	for (size_t at = 0, length = 0; written && at < steps.count; at += length) {
		const int64_t last_ms = clock_ms() - began;

		if (at)
			pace(run, last_ms);
		if (!run_may_go_on(run, plan->changes.count))
			break;
		began = clock_ms();
		length = paired_length(run, &steps, at, length, last_ms);
		if (!length)
			length = batch_length(&steps.items[at], steps.count - at, run->batch_rows);
		written = batch_write(run->writer, plan, &steps.items[at], length,
		                      run->options->adopt, &run->tally, err);
	}
	free(steps.items);
	return written;
}

static void take_problems(const struct run *run, const struct plan *plan)
{
	const struct writer *writer = run->writer;
	struct reconcile_result *result = run->result;

	names_clear(&result->reach);
	if (writer->view->settings.cap_scope == CAP_SCOPE_USER &&
	    writer->cluster->config.enforces_limits)
		plan_advise_reach(plan, writer->view, writer->cluster, MOST_USERS_NAMED,
		                  &result->reach);
	names_clear(&result->problems);
	names_add_all(&result->problems, &plan->problems, NULL);
	if (writer->view->settings.mode == MODE_ENFORCE)
		advise_unheld_partitions(writer->view, writer->cluster, plan->after,
		                         &result->problems);
}

enum round { ROUND_LAST, ROUND_AGAIN, ROUND_FAILED };

static enum round write_plan(struct run *run, const struct plan *plan, struct error *err)
{
	const struct batch_tally *tally = &run->tally;

	if (!run_write_changes(run, plan, true, err))
		return ROUND_FAILED;

	/* New rows have no ids in this plan. */
	const bool reshaped = tally->written || tally->outdated;

	if (!reshaped && !run->result->stopped && !run_write_changes(run, plan, false, err))
		return ROUND_FAILED;
	if (run->result->stopped)
		return ROUND_LAST;
	if (tally->refused && !tally->written) {
		*err = tally->refusal;
		return ROUND_FAILED;
	}
	/* What was refused may have needed another change first. */
	return reshaped || tally->outdated || tally->refused ? ROUND_AGAIN : ROUND_LAST;
}

/* A preview does only if it leaves the record alone, since the lock was let go after it. */
static enum round run_round(struct run *run, const struct plan *preview, struct error *err)
{
	run->tally = (struct batch_tally){.audit_failure = run->tally.audit_failure};

	const bool preview_does = preview && !preview->update_count;
	struct plan *fresh = preview_does ? NULL : plan_and_update_records(run, err);
	const struct plan *plan = preview_does ? preview : fresh;

	if (!plan)
		return ROUND_FAILED;
	take_problems(run, plan);

	const enum round outcome = write_plan(run, plan, err);

	run->result->changed += run->tally.written;
	plan_destroy(fresh);
	return outcome;
}

static bool forgive_loss(struct writer *writer, struct error *err)
{
	if (!writer_lock(writer, err))
		return false;
	store_set(writer->owned, OWNERSHIP_REBUILT, NULL);

	const bool forgiven = !store_damage(writer->owned) || store_forgive(writer->owned, err);

	writer_unlock(writer);
	return forgiven;
}

static bool enforce(struct run *run, struct error *err)
{
	struct reconcile_result *result = run->result;
	enum round outcome = ROUND_AGAIN;

	for (unsigned round = 0; outcome == ROUND_AGAIN && round < MOST_ROUNDS; round++)
		outcome = run_round(run, round ? NULL : run->options->preview, err);
	if (run->tally.audit_failure.text[0])
		names_add_line(&result->problems, "changes are missing from the audit log: %s",
		               run->tally.audit_failure.text);
	if (outcome == ROUND_AGAIN)
		return error_set(err,
		                 "the database kept changing while steward wrote to it; try again");
	if (outcome == ROUND_FAILED || (!result->stopped && !run_spread(run, err)))
		return false;
	return !run->options->adopt || result->stopped || forgive_loss(run->writer, err);
}

static bool shadow(struct run *run, struct error *err)
{
	struct plan *plan = reconcile_preview(run->writer, run->options, err);

	if (!plan)
		return false;
	take_problems(run, plan);
	run->result->changed = plan->changes.count;

	const bool logged = changes_audit_shadow(run->writer, plan, err);

	plan_destroy(plan);
	return logged;
}

bool reconcile(struct writer *writer, const struct reconcile_options *options,
               struct reconcile_result *result, struct error *err)
{
	struct run run = {
		.writer = writer, .options = options, .result = result, .batch_rows = CALL_ROWS};
	const enum mode mode = writer->view->settings.mode;

	*result = (struct reconcile_result){0};
	if (mode == MODE_SHADOW)
		return shadow(&run, err);
	map_clear(&writer->shadowed, NULL);
	return mode == MODE_OFF || enforce(&run, err);
}

size_t reconcile_count_removals(const struct view *view, const struct site *site,
                                const char *state_folder)
{
	struct store *owned = ownership_create(state_folder);
	struct error unread; /* reconcile meets it too, reports it, and removes nothing */
	size_t count = 0;

	if (view->settings.mode == MODE_ENFORCE && store_refresh(owned, &unread)) {
		struct plan *plan = plan_create(&(struct plan_input){
			.view = view, .database = site, .cluster = site, .owned = owned});

		count = plan_count_removals(plan);
		plan_destroy(plan);
	}
	store_destroy(owned);
	return count;
}
