#include "tools/agent/queries.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/budget/saved_balances.h"
#include "tools/agent/agent.h"
#include "tools/report/asker.h"
#include "tools/report/balance.h"
#include "tools/report/explain.h"
#include "tools/report/log_report.h"
#include "tools/report/waiting.h"

enum { SLOW_WAIT_S = 10 };

static enum response_kind answer_status(struct agent *agent, const struct query *query,
                                        const struct asker *asker, FILE *out)
{
	const struct controller_state *state = &agent->controller;
	struct status status = {
		.cluster = agent->config->cluster,
		.role = state->role,
		.snapshot_age_ms = clock_ms() - state->confirmed_at,
		.waiting = enrollments_count(agent, false),
		.counters = agent->link.counters,
	};

	if (state->role == ROLE_ACTIVE) {
		status.snapshot_size = agent->link.sent->snap->size;
		status.users = agent->link.sent->user_count;
		status.assocs = agent->link.sent->assoc_count;
		status.mode = agent->policy->view->settings.mode;
		status.policy_path = agent->policy->policy ? agent->config->policy_path : NULL;
		status.policy_applied = agent->policy->stage == STAGE_DONE &&
		                        !policy_was_edited(&state->stamps) &&
		                        !policy_was_approved(agent->config, state->stamps.saved);
	}
	memcpy(status.tallies, agent->tallies, sizeof(status.tallies));
	if (state->role == ROLE_STARTING)
		names_add(&status.problems, "there is no snapshot yet, so jobs pass unchecked. "
		                            "Wait until slurmctld has started");
	else if (state->role == ROLE_ACTIVE && !controller_current_checksum(agent))
		names_add(&status.problems, "the snapshot is stale, so jobs pass unchecked. See "
		                            "whether slurmctld answers \"scontrol ping\"");
	health_list(&agent->health, state->role == ROLE_STANDBY, asker->is_admin, &status.problems);
	for (size_t i = 0; i < agent->stranded.count; i++)
		if (asker->is_admin || agent->stranded.items[i].uid == asker->uid)
			*ARRAY_ADD(status.stranded, status.stranded_count) =
				agent->stranded.items[i];
	status_print(&status, query->format, out);
	free(status.stranded);

	const bool healthy = !status.problems.count;

	names_clear(&status.problems);
	return healthy ? RESPONSE_DONE : RESPONSE_FAILED;
}

/* With the SPANK plugin every sbatch asks this, so it is answered from memory. */
static enum response_kind answer_enroll(struct agent *agent, const struct query *query,
                                        const struct asker *asker, FILE *out)
{
	(void)out;
	if (query->user || query->account || query->partition)
		return RESPONSE_FAILED;
	return plugin_link_user_state(&agent->link, asker->uid) == USER_KNOWN ? RESPONSE_DONE
	                                                                      : RESPONSE_ENROLLMENT;
}

/* For a verb that has written. The first call gives a time, with which later ones ask whether the
 * hook has all that slurmctld had by then. That takes one reading of all users which begins later.
 * The clock is coarse, so a reading that began at the same time may have missed the write. */
static enum response_kind answer_refresh(struct agent *agent, const struct query *query,
                                         const struct asker *asker, FILE *out)
{
	const struct task *reading = agent->scheduler.timers[TASK_READ_ALL_USERS].running;
	const int64_t read_at = reading ? reading->began_at : agent->controller.read_at;
	const int64_t loaded_at = agent->controller.loaded_at;
	uint64_t since;

	if (!asker->is_admin)
		return RESPONSE_FAILED;
	if (!query->last || !text_to_number(query->last, &since))
		since = (uint64_t)clock_ms();
	else if (loaded_at > (int64_t)since && agent->link.sent == agent->link.received)
		return RESPONSE_DONE;
	if (read_at <= (int64_t)since && clock_ms() > (int64_t)since)
		scheduler_trigger(agent, TRIGGER_ASSOCS_CHANGED);
	fprintf(out, "%" PRIu64, since);
	return RESPONSE_DONE;
}

static bool answer_explain(const struct task *task, const struct query *query,
                           const struct asker *asker, FILE *out, struct error *err)
{
	return explain(
		&(struct explain_request){
			.query = query,
			.asker = asker->uid,
			.asker_is_admin = asker->is_admin,
			.view = task->policy->view,
			.progress = task->stage >= STAGE_WRITTEN && !task->client.daemons_differ
	                                    ? POLICY_APPLIED
	                                    : POLICY_IN_TRANSIT,
			.config = task->config,
			.may_ask_database = task->client.may_ask_database,
			.hook_snapshot = task->snapshot->snap,
		},
		out, err);
}

static bool answer_log(const struct task *task, const struct query *query,
                       const struct asker *asker, FILE *out, struct error *err)
{
	struct viewer viewer = {.uid = asker->uid, .sees_all = asker->is_admin};

	/* Only slurmctld knows who is an operator or a coordinator. While it is away, they too see
	 * only their own records. */
	if (task->client.controller_answers)
		asker_identify(asker->uid, asker->is_admin, task->snapshot->snap, &viewer, err);

	const bool done = log_answer(out, task->config->state_folder, query, &viewer, err);

	viewer_clear(&viewer);
	return done;
}

static bool answer_waiting(const struct task *task, const struct query *query,
                           const struct asker *asker, FILE *out, struct error *err)
{
	struct viewer viewer;
	const bool done =
		asker_identify(asker->uid, asker->is_admin, task->snapshot->snap, &viewer, err) &&
		waiting_report(&viewer, task->config->state_folder, query, out, err);

	viewer_clear(&viewer);
	return done;
}

static bool answer_balance(const struct task *task, const struct query *query,
                           const struct asker *asker, FILE *out, struct error *err)
{
	const struct snapshot *snap = task->snapshot->snap;
	const struct view *view = task->policy->view;
	struct balances *balances = balances_in_force(view, task->config->state_folder);
	struct viewer viewer;
	bool done = asker_identify(asker->uid, asker->is_admin, snap, &viewer, err);

	if (done && !balances && view_keeps_budgets(view))
		done = error_set(err,
		                 "the jobs have not been counted yet; steward status says why");
	else if (done && span_equals(span_of(query->format), "prometheus"))
		balance_print_metrics(viewer.sees_all || !viewer.privacy.usage ? balances : NULL,
		                      task->config->cluster, out);
	else if (done)
		done = balance_report(balances, &viewer, asker_name_in(snap, asker->uid), query,
		                      out, err);
	viewer_clear(&viewer);
	balances_destroy(balances);
	return done;
}

/* The second half of "status --prometheus", which must not wait for a controller that is away, or
 * give a standby the figures of the active one. */
static bool answer_queue_metrics(const struct task *task, const struct query *query,
                                 const struct asker *asker, FILE *out, struct error *err)
{
	const struct query metrics = {.format = "prometheus"};

	(void)query;
	if (!task->client.controller_answers)
		return true;
	if (view_keeps_budgets(task->policy->view))
		answer_balance(task, &metrics, asker, out, err); /* status tells of a failure */
	return answer_waiting(task, &metrics, asker, out, err);
}

static const struct question {
	const char *verb;
	bool needs_active; /* and then there is a policy and a snapshot */
	enum response_kind (*answer)(struct agent *, const struct query *, const struct asker *,
	                             FILE *);
	const char *refusal; /* if that fails; NULL where the output says it all */
	bool (*answer_slowly)(const struct task *, const struct query *, const struct asker *,
	                      FILE *, struct error *);
} questions[] = {
	{"status", .answer = answer_status},
	{"enroll", true, answer_enroll,
         .refusal = "you may enroll yourself only, and as the policy says"},
	{"refresh", true, .answer = answer_refresh},
	{"explain", true, .answer_slowly = answer_explain},
	{"balance", true, .answer_slowly = answer_balance},
	{"waiting", true, .answer_slowly = answer_waiting},
	{"queue-metrics", .answer_slowly = answer_queue_metrics},
	{"log", .answer_slowly = answer_log},
};

static const struct question *find_question(const struct query *query)
{
	for (size_t i = 0; i < COUNT_OF(questions); i++)
		if (strcmp(questions[i].verb, query->verb) == 0)
			return &questions[i];
	return NULL;
}

void query_answer_slowly(const struct task *task, const struct query *query,
                         const struct asker *asker, struct response *response)
{
	size_t size;
	FILE *out = must_have(open_memstream(&response->output, &size));

	response->kind =
		find_question(query)->answer_slowly(task, query, asker, out, &response->err)
			? RESPONSE_DONE
			: RESPONSE_FAILED;
	fclose(out);
}

void query_answer(struct agent *agent, const struct query *query, const struct asker *asker,
                  struct response *response)
{
	const struct question *question = find_question(query);
	size_t size;

	*response = (struct response){.kind = RESPONSE_FAILED, .wait_s = SLOW_WAIT_S};
	if (!question) {
		error_set(&response->err, "the agent does not take \"%.64s\"", query->verb);
	} else if (question->needs_active && agent->controller.role != ROLE_ACTIVE) {
		response->kind = RESPONSE_ELSEWHERE;
		error_set(&response->err, "this controller is starting or stands by");
	} else if (question->answer_slowly) {
		response->kind = RESPONSE_SLOW;
	} else {
		FILE *out = must_have(open_memstream(&response->output, &size));

		response->kind = question->answer(agent, query, asker, out);
		text_copy(response->err.text, sizeof(response->err.text), question->refusal);
		fclose(out);
	}
	if (response->kind == RESPONSE_ENROLLMENT)
		response->wait_s = agent->policy->view->settings.enroll_timeout;
}
