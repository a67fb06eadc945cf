#include "tools/agent/budget_watch.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/budget/saved_balances.h"
#include "common/budget/wording.h"
#include "common/state/audit.h"
#include "tools/agent/agent.h"
#include "tools/write/budget_look.h"

enum {
	SHORTEST_INTERVAL_MS = 5000,
	/* Times the CPU time that it took. Together that is under half a percent of a core. */
	LOOK_REST_FACTOR = 300,
	READ_ALL_REST_FACTOR = 3000,
	/* A look that finds new figures also costs a snapshot, whose time grows with its users. */
	REST_MS_PER_USER_SLOT = 3,
	LONGEST_BACKLOG_MS = 5 * 60 * 1000,
};

static bool keeps_budgets(const struct policy_ref *policy)
{
	return policy && view_keeps_budgets(policy->view);
}

bool budgets_were_looked_at(const struct agent *agent)
{
	return !keeps_budgets(agent->policy) ||
	       agent->budgets.looked_number == agent->policy->number;
}

bool prepare_look_at_budgets(struct agent *agent, struct task *task)
{
	struct budget_watch *watch = task->budgets = &agent->budgets;
	const uint64_t readings = agent->scheduler.trigger_counts[TRIGGER_ASSOCS_READ];

	if (watch->look && watch->assoc_readings != readings)
		budget_look_reread_assocs(watch->look);
	watch->assoc_readings = readings;
	/* The first run also removes the balances of a policy that was replaced meanwhile. */
	return keeps_budgets(task->policy) || watch->look || !watch->looked_number;
}

/* 0, 90 or 100. balance may be NULL. */
static unsigned mark_reached(const struct balance *balance)
{
	if (!balance || !balance->spent)
		return 0;
	if (balance->spent >= balance->granted)
		return 100;
	return balance->spent * 10 >= balance->granted * 9 ? 90 : 0;
}

static void log_marks(const struct balances *balances, struct task *task)
{
	const char *folder = task->config->state_folder;
	struct balances *before = balances_load(folder);
	struct audit_record *records = NULL;
	struct names texts = {0};
	size_t count = 0;
	struct error err;

	for (size_t i = 0; i < balances->count; i++) {
		const struct balance *balance = &balances->items[i];

		if (balance->state != BUDGET_OPEN ||
		    mark_reached(balance) <= mark_reached(balances_find(before, balance)))
			continue;
		names_add_line(&texts, "%u%% spent: %s", mark_reached(balance),
		               balance_text(balance, true).text);
		names_add(&texts, balance_source(balance).text);
		*ARRAY_ADD(records, count) =
			(struct audit_record){.kind = AUDIT_BUDGET,
		                              .user = balance->user,
		                              .account = balance->account,
		                              .what = texts.items[texts.count - 2],
		                              .cause = texts.items[texts.count - 1]};
	}
	if (count && !audit_append(folder, records, count, &err))
		names_add_line(&task->errors,
		               "budgets that ran low are missing from the audit log: %s", err.text);
	names_clear(&texts);
	free(records);
	balances_destroy(before);
}

/* A digest of the limits that are due and the budgets that demote; 0 if there are none. A limit
 * that cannot be written leaves it the same, and so costs one plan and not one for each look. */
static uint64_t digest_due(const struct balances *balances)
{
	uint64_t digest = 0;

	for (size_t i = 0; i < balances->count; i++) {
		const struct balance *balance = &balances->items[i];

		for (size_t j = 0; j < balance->assoc_count; j++) {
			const struct budget_assoc *held = &balance->assocs[j];
			const uint64_t value[] = {
				held->id, balance->tres_id,
				tres_set_get(held->assoc->grp_tres_mins, balance->tres_id)};

			if (balance_stops_jobs(balance)
			            ? balance_drift(balances, balance, held, value[2]) == DRIFT_DUE
			            : balance_is_demoted(balance))
				digest += hash_bytes(HASH_SEED, value, sizeof(value));
		}
	}
	return digest;
}

static bool look(struct budget_watch *watch, struct task *task, bool reads_all)
{
	const struct look_request request = {task->policy->view, .is_agents = true,
	                                     .reads_all = reads_all};
	struct balances *balances;

	if (!budget_look_step(watch->look, &request, &balances, &task->err))
		return false;
	watch->is_reading = !balances;
	if (!balances)
		return true;
	log_marks(balances, task);
	if (!balances->lacks_jobs)
		watch->lacks_jobs_since = 0;
	else if (!watch->lacks_jobs_since)
		watch->lacks_jobs_since = clock_ms();

	const bool saved = balances_save(balances, task->config->state_folder, &watch->has_changed,
	                                 &task->err);
	const uint64_t due = digest_due(balances);

	watch->needs_plan = saved && due != watch->due_digest && (due || watch->has_changed);
	watch->has_balances = saved;
	watch->due_digest = saved ? due : watch->due_digest;
	balances_destroy(balances);
	return saved;
}

bool look_at_budgets(struct task *task)
{
	struct budget_watch *watch = task->budgets;
	const int64_t began_us = clock_thread_cpu_us();
	const bool reads_all = clock_ms() >= watch->reads_all_at;

	watch->needs_plan = watch->has_changed = watch->is_reading = false;
	if (!keeps_budgets(task->policy)) {
		budget_look_destroy(watch->look);
		watch->look = NULL;
		watch->lacks_jobs_since = 0;
		balances_remove(task->config->state_folder);
		return true;
	}
	if (!watch->look)
		watch->look = budget_look_create(task->config);
	if (watch->policy_number != task->policy->number ||
	    watch->layout_number != task->layout_number) {
		budget_look_restart(watch->look);
		watch->due_digest = 0;
		watch->has_balances = false;
	}
	watch->policy_number = task->policy->number;
	watch->layout_number = task->layout_number;

	const bool done = look(watch, task, reads_all);
	const int64_t took_us = clock_thread_cpu_us() - began_us;
	const int64_t user_slots = snapshot_count(task->snapshot->snap, TABLE_USERS);
	const int64_t rest_ms =
		MAX(took_us * LOOK_REST_FACTOR / 1000, user_slots * REST_MS_PER_USER_SLOT);

	if (reads_all)
		watch->reads_all_at =
			clock_ms() + MIN(took_us * READ_ALL_REST_FACTOR / 1000, 3600000);
	watch->rest_ms = MIN(MAX(rest_ms, SHORTEST_INTERVAL_MS), LONGEST_LOOK_INTERVAL_S * 1000);
	return done;
}

void finish_look_at_budgets(struct agent *agent, struct task *task)
{
	struct budget_watch *watch = &agent->budgets;
	struct error problem = {""};

	watch->looked_number = task->policy->number;
	if (watch->needs_plan && policy_ref_enforces(task->policy))
		scheduler_trigger(agent, TRIGGER_PLAN_OUTDATED);
	if (watch->has_changed)
		scheduler_trigger(agent, TRIGGER_BALANCES_CHANGED);
	if (!task->ok)
		error_set(&problem,
		          "budgets stay as they are, since their jobs cannot be counted: %s",
		          task->err.text);
	else if (watch->is_reading && !watch->has_balances)
		error_set(&problem, "new budgets do not hold yet: the jobs of their periods are "
		                    "being counted, and then their limits written");
	else if (watch->lacks_jobs_since &&
	         clock_ms() - watch->lacks_jobs_since > LONGEST_BACKLOG_MS)
		error_set(&problem,
		          "no budget is renewed or topped up, since slurmctld has jobs that "
		          "slurmdbd lacks. See \"DBD Agent queue size\" in sdiag");
	/* The problem is over once the limits are written, and not when they are known. */
	if (problem.text[0] || !scheduler_is_due(agent, TASK_APPLY_POLICY))
		health_set(&agent->health, PROBLEM_BUDGETS, problem.text);
	if (health_has(&agent->health, PROBLEM_BUDGETS))
		task->again_ms = SHORTEST_INTERVAL_MS;
	else if (watch->look)
		task->again_ms = watch->rest_ms;
	/* A long reading leaves slurmdbd half of its time. */
	if (watch->is_reading)
		task->again_ms = task->rest_ms = clock_ms() - task->began_at;
}
