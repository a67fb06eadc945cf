/* Works in rounds, each with a fresh plan. One is enough unless accounts or QOS had to be made
 * first, or someone else wrote meanwhile. */
#include "tools/write/reconcile.h"

#include <stdlib.h>
#include <string.h>

#include "common/budget/saved_balances.h"
#include "common/plan/advice.h"
#include "common/plan/exception_advice.h"
#include "common/state/ownership.h"
#include "tools/slurm/jobs.h"
#include "tools/write/audit_lines.h"
#include "tools/write/batches.h"
#include "tools/write/budget_look.h"
#include "tools/write/ending_jobs.h"
#include "tools/write/restore.h"

enum { MOST_ROUNDS = 6, MOST_USERS_NAMED = 5 };

/* One call of reconcile. */
struct run {
	struct writer *writer;
	const struct reconcile_options *options;
	struct reconcile_result *result;
	struct batches batches;
};

static bool names_coordinators(const struct rules *rules)
{
	return rules->coordinators.origin.file;
}

/* slurmdbd runs a query for each account's coordinators, so they are read only if steward keeps
 * some. */
static bool keeps_coordinators(const struct writer *writer)
{
	static const char key[] = "coordinators\t";
	const struct map *records = store_entries(writer->owned);
	bool keeps = view_any_rules(writer->view, names_coordinators);

	for (const struct map_entry *record = NULL; !keeps && (record = map_next(records, record));)
		keeps = strncmp(record->key, key, strlen(key)) == 0;
	return keeps;
}

struct plan *reconcile_plan(struct plan_input input, const struct reconcile_options *options)
{
	input.options = options->plan;
	input.now = time(NULL);
	return plan_create(&input);
}

bool reconcile_adopts_all(const struct reconcile_options *options)
{
	return options->plan.adopt && !options->plan.adopt_accounts && !options->plan.adopt_users &&
	       !options->plan.adopt_keys;
}

static bool resolves_unsure(const struct reconcile_options *options)
{
	return options->reclaim || options->disclaim || reconcile_adopts_all(options);
}

/* With the lock held from before the read, an association that is missing is gone, not about to
 * come. */
static struct plan *read_and_plan(struct writer *writer, const struct reconcile_options *options,
                                  const struct jobs *jobs, struct error *err)
{
	struct site *database =
		database_load(writer->db,
	                      &(struct scope){.all_users = true,
	                                      .with_coordinators = options->reads_all ||
	                                                           keeps_coordinators(writer)},
	                      err);

	if (!database)
		return NULL;

	if (resolves_unsure(options) && store_get(writer->owned, OWNERSHIP_UNSURE))
		restore_resolve(writer, database, !options->disclaim);

	struct plan *plan = reconcile_plan((struct plan_input){.view = writer->view,
	                                                       .database = database,
	                                                       .cluster = writer->cluster,
	                                                       .owned = writer->owned,
	                                                       .answers = &writer->answers,
	                                                       .balances = writer->balances,
	                                                       .jobs = jobs},
	                                   options);

	site_destroy(database);
	return plan;
}

/* The jobs are read only where an exception QOS would wait for older ones, and not beside the site,
 * since both are large. If slurmctld does not answer, the QOS goes on waiting. */
static struct plan *plan_locked(struct writer *writer, const struct reconcile_options *options,
                                struct error *err)
{
	struct plan *plan = read_and_plan(writer, options, NULL, err);

	if (!plan || !plan->lowering_later.count)
		return plan;

	struct site *names = site_create(writer->config->cluster);
	struct error unanswered;
	struct jobs jobs;

	plan_destroy(plan);
	site_take_tres(names, writer->cluster);

	const bool has_jobs = jobs_load(names, UID_UNKNOWN, &jobs, &unanswered);

	plan = read_and_plan(writer, options, has_jobs ? &jobs : NULL, err);
	jobs_clear(&jobs);
	site_destroy(names);
	return plan;
}

void reconcile_result_clear(struct reconcile_result *result)
{
	names_clear(&result->problems);
	names_clear(&result->reach);
}

/* The agent goes by its last look. A verb takes its own, since its policy may be another and the
 * agent may be down. That can take long, so it comes before the lock. */
static bool update_balances(struct writer *writer, struct error *err)
{
	balances_destroy(writer->balances);
	if (writer->actor)
		return budget_look_once(writer->config, writer->view, &writer->balances, err);
	writer->balances = balances_in_force(writer->view, writer->config->state_folder);
	return true;
}

struct plan *reconcile_preview(struct writer *writer, const struct reconcile_options *options,
                               struct error *err)
{
	writer->is_previewing = true;

	struct plan *plan = update_balances(writer, err) && writer_lock(writer, err)
	                            ? plan_locked(writer, options, err)
	                            : NULL;

	writer->is_previewing = false;
	writer_unlock(writer);
	return plan;
}

static bool audit(const struct writer *writer, const struct plan *plan,
                  const struct changes *changes, struct error *err)
{
	struct audit_lines lines = {writer->actor,
	                            .is_shadow = writer->view->settings.mode == MODE_SHADOW};

	for (size_t i = 0; i < changes->count; i++)
		audit_lines_add_change(&lines, plan->after, &changes->items[i], NULL);
	return audit_lines_write(&lines, writer, err);
}

static struct plan *plan_and_update_records(struct run *run, struct error *err)
{
	struct writer *writer = run->writer;

	if (!writer_lock(writer, err))
		return NULL;

	struct plan *plan = plan_locked(writer, run->options, err);

	if (plan) {
		struct audit_lines lines = {.actor = writer->actor};

		plan_update_records(plan, writer->owned);
		if (!(plan->update_count || resolves_unsure(run->options)) ||
		    store_commit(writer->owned, err)) {
			audit(writer, plan, &plan->adopted, &run->batches.result.audit_failure);
			audit_lines_add_grants(&lines, plan, writer->view);
			audit_lines_write(&lines, writer, &run->batches.result.audit_failure);
		} else {
			plan_destroy(plan);
			plan = NULL;
		}
	}
	writer_unlock(writer);
	return plan;
}

static void take_problems(const struct run *run, const struct plan *plan)
{
	const struct writer *writer = run->writer;
	struct reconcile_result *result = run->result;

	names_clear(&result->reach);
	if (writer->cluster->config.enforces_limits && writer->view->settings.mode == MODE_ENFORCE)
		plan_advise_reach(plan, writer->view, writer->cluster, MOST_USERS_NAMED,
		                  &result->reach, NULL);
	names_clear(&result->problems);
	names_add_all(&result->problems, &plan->problems, NULL);
	if (writer->view->settings.mode == MODE_ENFORCE)
		advise_unheld_partitions(writer->view, writer->cluster, plan->after,
		                         &result->problems);
}

enum round { ROUND_LAST, ROUND_AGAIN, ROUND_FAILED };

static enum round write_plan(struct batches *batches, const struct plan *plan, struct error *err)
{
	const struct commit_result *result = &batches->result;

	if (!batches_write(batches, plan->after, &plan->changes, true, err))
		return ROUND_FAILED;

	/* New associations have no ids in this plan. */
	const bool reshaped = result->written || result->outdated;

	if (!reshaped && !batches->stopped &&
	    !batches_write(batches, plan->after, &plan->changes, false, err))
		return ROUND_FAILED;
	if (batches->stopped)
		return ROUND_LAST;
	if (result->refused && !result->written) {
		*err = result->refusal;
		return ROUND_FAILED;
	}
	/* What was refused may have needed another change first. */
	return reshaped || result->outdated || result->refused ? ROUND_AGAIN : ROUND_LAST;
}

/* The preview is used only if it leaves the record of ownership alone, since the lock was let go
 * after it. */
static enum round run_round(struct run *run, const struct plan *preview, struct error *err)
{
	run->batches.result =
		(struct commit_result){.audit_failure = run->batches.result.audit_failure};
	run->batches.done_before = run->result->changed;

	const bool can_use_preview =
		preview && !preview->update_count && !resolves_unsure(run->options);
	struct plan *fresh = can_use_preview ? NULL : plan_and_update_records(run, err);
	const struct plan *plan = can_use_preview ? preview : fresh;

	if (!plan)
		return ROUND_FAILED;
	take_problems(run, plan);
	if (fresh && !run->writer->actor)
		ending_jobs_find(fresh, true, "The agent leaves that to: steward apply",
		                 &run->result->problems);

	const enum round outcome = write_plan(&run->batches, plan, err);

	run->result->changed += run->batches.result.written;
	run->result->repair.stopped = run->batches.stopped;
	plan_destroy(fresh);
	return outcome;
}

static bool clear_damage(struct writer *writer, struct error *err)
{
	if (!writer_lock(writer, err))
		return false;
	store_set(writer->owned, OWNERSHIP_REBUILT, NULL);

	const bool cleared =
		!store_damage(writer->owned) || store_set_damage(writer->owned, NULL, err);

	writer_unlock(writer);
	return cleared;
}

static bool enforce(struct run *run, struct error *err)
{
	struct reconcile_result *result = run->result;
	enum round outcome = ROUND_AGAIN;

	for (unsigned round = 0; outcome == ROUND_AGAIN && round < MOST_ROUNDS; round++)
		outcome = run_round(run, round ? NULL : run->options->preview, err);
	if (run->batches.result.audit_failure.text[0])
		names_add_line(&result->problems, "changes are missing from the audit log: %s",
		               run->batches.result.audit_failure.text);
	if (outcome == ROUND_AGAIN)
		return error_set(err,
		                 "the database kept changing while steward wrote to it; try again");
	if (outcome == ROUND_FAILED ||
	    (!result->repair.stopped &&
	     !repair_controller(run->writer, run->options->compares, &result->repair, err)))
		return false;
	return !reconcile_adopts_all(run->options) || result->repair.stopped ||
	       clear_damage(run->writer, err);
}

/* Logs the plan's changes but for those that the last plan had too. */
static bool audit_shadow(struct writer *writer, const struct plan *plan, struct error *err)
{
	struct changes unlogged = {0};
	struct map present = {0};

	for (size_t i = 0; i < plan->changes.count; i++) {
		const struct change *change = &plan->changes.items[i];
		char *key = must_format("%s\t%d/%u\t%s\t%s", holder_label(change->holder).text,
		                        (int)change->after.field, change->after.tres_id,
		                        value_label(&change->before).text,
		                        value_label(&change->after).text);

		map_add(&present, key);
		if (!map_find(&writer->shadowed, key))
			*ARRAY_ADD(unlogged.items, unlogged.count) = *change;
		free(key);
	}

	const bool logged = audit(writer, plan, &unlogged, err);

	map_clear(logged ? &writer->shadowed : &present, NULL);
	if (logged)
		writer->shadowed = present;
	free(unlogged.items);
	return logged;
}

static bool shadow(struct run *run, struct error *err)
{
	struct plan *plan = reconcile_preview(run->writer, run->options, err);

	if (!plan)
		return false;
	take_problems(run, plan);
	run->result->changed = plan->changes.count;

	const bool logged = audit_shadow(run->writer, plan, err);

	plan_destroy(plan);
	return logged;
}

bool reconcile(struct writer *writer, const struct reconcile_options *options,
               struct reconcile_result *result, struct error *err)
{
	struct run run = {writer, options, result, {writer, .adopt = options->plan.adopt}};
	const enum mode mode = writer->view->settings.mode;

	*result = (struct reconcile_result){0};
	if (mode == MODE_SHADOW)
		return shadow(&run, err);
	map_clear(&writer->shadowed, NULL);
	return mode == MODE_OFF || (update_balances(writer, err) && enforce(&run, err));
}

size_t reconcile_count_removals(const struct view *view, const struct site *site,
                                const char *state_folder, size_t *closings)
{
	struct store *owned = ownership_create(state_folder);
	struct error unread; /* reconcile meets it too, reports it, and removes nothing */
	size_t count = 0;

	*closings = 0;
	if (view->settings.mode == MODE_ENFORCE && store_refresh(owned, &unread)) {
		struct plan *plan = plan_create(&(struct plan_input){
			.view = view, .database = site, .cluster = site, .owned = owned});

		count = plan_count_removals(plan);
		*closings = plan->closing_count;
		plan_destroy(plan);
	}
	store_destroy(owned);
	return count;
}
