#include "tools/agent/pending_enrollments.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "tools/agent/agent.h"
#include "tools/agent/answers.h"
#include "tools/agent/enroll_check.h"
#include "tools/nss/identity.h"

enum {
	MAX_LOOKUPS_PER_USER =
		4, /* so that one whom the name service hangs on cannot take them all */
	RETRY_MS = 250,
	LONGEST_REST_MS = 200,
};

enum ending { END_DROPPED, END_SERVED, END_REFUSED };

size_t enrollments_count(const struct agent *agent, bool rechecks)
{
	size_t count = 0;

	for (size_t i = 0; i < agent->enrollments.count; i++)
		count += request_is_recheck(agent->enrollments.requests[i]) == rechecks;
	return count;
}

static size_t count_lookups(const struct agent *agent, uid_t uid)
{
	size_t count = 0;

	for (size_t i = 0; i < agent->enrollments.count; i++) {
		const struct enroll_request *request = agent->enrollments.requests[i];

		count += request->state == REQUEST_LOOKING_UP &&
		         (uid == UID_UNKNOWN || request->miss.uid == uid);
	}
	return count;
}

bool enrollments_looks_up(const struct agent *agent, uid_t uid)
{
	return count_lookups(agent, uid) > 0;
}

static const char *outcome_for_sibling(const struct enroll_request *request, enum ending ending)
{
	if (ending == END_SERVED)
		return "your account here is ready now, but too late for this job. Submit it "
		       "again.";
	if (ending == END_DROPPED)
		return "your account here is not ready. Try again in a minute.";
	return request->enrollment.reason.text[0] ? request->enrollment.reason.text
	                                          : "you have no account here for this job.";
}

/* The last request takes its place, so walk the list from its end. */
static void end_request(struct agent *agent, struct enroll_request *request, enum ending ending)
{
	struct pending_enrollments *pending = &agent->enrollments;
	const struct miss *miss = &request->miss;

	if (request_is_recheck(request))
		timer_set(agent, TASK_RECHECK, 0);
	else if (miss->wait_id == WAIT_ID_SIBLING)
		federation_follow_up(agent, miss->sibling_job_id,
		                     outcome_for_sibling(request, ending));
	else if (miss->wait_id != WAIT_ID_CLIENT && ending != END_DROPPED)
		answers_keep(agent, request, ending == END_REFUSED);
	else if (ending == END_REFUSED)
		*ARRAY_ADD(pending->refused_clients, pending->refused_count) = miss->uid;
	for (size_t i = 0; i < pending->count; i++)
		if (pending->requests[i] == request)
			pending->requests[i] = pending->requests[--pending->count];
	identity_clear(&request->enrollment.identity);
	grants_clear(&request->enrollment.grants);
	free(request);
}

static void advance(struct agent *agent, struct enroll_request *request, enum request_state state)
{
	request->state = state;
	timer_set(agent,
	          state == REQUEST_TO_WRITE          ? TASK_ENROLL
	          : state == REQUEST_AWAITS_SNAPSHOT ? TASK_ANSWER_REQUESTS
	                                             : TASK_CHECK_GRANTS,
	          0);
}

/* NULL if the wait is a new one. */
static struct callers *find_callers(struct pending_enrollments *pending, const struct miss *miss)
{
	for (size_t i = 0; i < pending->count; i++)
		if (pending->requests[i]->miss.wait_id == miss->wait_id &&
		    pending->requests[i]->miss.uid == miss->uid)
			return &pending->requests[i]->callers;
	for (size_t i = 0; i < pending->answer_count; i++)
		if (pending->answers[i].answer.wait_id == miss->wait_id &&
		    pending->answers[i].answer.uid == miss->uid)
			return &pending->answers[i].callers;
	return NULL;
}

void enrollments_add(struct agent *agent, const struct miss *miss)
{
	struct pending_enrollments *pending = &agent->enrollments;
	struct callers *callers =
		miss->wait_id == WAIT_ID_SIBLING ? NULL : find_callers(pending, miss);

	if (callers && !callers->are_several && clock_ms() - callers->heard_at < SOONEST_RETRY_MS) {
		callers->are_several = true;
		timer_set(agent, TASK_HEARTBEAT, 0);
	}
	if (callers)
		callers->heard_at = clock_ms();
	/* What is passed over here comes again with the client's next retry. */
	if (callers || pending->count == MAX_REQUESTS ||
	    count_lookups(agent, UID_UNKNOWN) >= MAX_LOOKUPS ||
	    count_lookups(agent, miss->uid) >= MAX_LOOKUPS_PER_USER)
		return;

	struct enroll_request *request = pending->requests[pending->count++] =
		must_alloc(1, sizeof(*request));
	struct task *task = task_create(agent, TASK_LOOK_UP_USER);

	request->miss = *miss;
	request->since = request->callers.heard_at = clock_ms();
	task->request = request;
	if (!task_start(agent, task))
		end_request(agent, request, END_DROPPED);
}

void look_up_user(struct task *task)
{
	struct enrollment *enrollment = &task->request->enrollment;

	task->ok = identity_of_uid(task->request->miss.uid, &enrollment->identity,
	                           &enrollment->reason);
}

void finish_look_up_user(struct agent *agent, struct task *task)
{
	if (!task->ok && agent->policy)
		grant_add_contact(agent->policy->view, &task->request->enrollment.reason);
	if (task->ok)
		advance(agent, task->request, REQUEST_TO_CHECK);
	else
		end_request(agent, task->request, END_REFUSED);
}

static bool is_outdated(const struct agent *agent, const struct enroll_request *request)
{
	return agent->controller.role != ROLE_ACTIVE ||
	       (request->state == REQUEST_TO_WRITE &&
	        (request->policy_number != agent->policy->number ||
	         clock_ms() - request->since >
	                 agent->policy->view->settings.enroll_timeout * INT64_C(2000)));
}

/* Gives the task the requests that wait for it, if it can run. */
static bool take_requests(struct agent *agent, struct task *task, bool can_run)
{
	size_t waiting = 0;

	for (size_t i = agent->enrollments.count; i-- > 0;) {
		struct enroll_request *request = agent->enrollments.requests[i];

		if (task->kind == TASK_ENROLL ? request->state != REQUEST_TO_WRITE
		                              : request->state != REQUEST_TO_CHECK &&
		                                        request->state != REQUEST_WRITTEN)
			continue;
		if (is_outdated(agent, request))
			end_request(agent, request, END_DROPPED);
		else if (++waiting && can_run)
			*ARRAY_ADD(task->requests.items, task->requests.count) = request;
	}
	if (!waiting)
		timer_clear(agent, task->kind);
	return task->requests.count > 0;
}

bool prepare_check_grants(struct agent *agent, struct task *task)
{
	return take_requests(agent, task, true);
}

static void follow_check(struct agent *agent, struct enroll_request *request,
                         const struct policy_ref *policy)
{
	const enum mode mode = policy->view->settings.mode;

	if (request->state == REQUEST_TO_CHECK && mode == MODE_SHADOW) {
		const struct event event = enroll_check_event(request);

		if (event.message[0]) {
			plugin_link_log(&agent->link, FRAME_LOG_INFO, event_line(&event).text);
			audit_writer_add(agent, &event);
		}
	}
	request->policy_number = policy->number;
	advance(agent, request,
	        request->state == REQUEST_TO_CHECK && request->grant_outcome == GRANT_SOME &&
	                        mode == MODE_ENFORCE
	                ? REQUEST_TO_WRITE
	                : REQUEST_AWAITS_SNAPSHOT);
}

void finish_check_grants(struct agent *agent, struct task *task)
{
	if (task->rows_changed)
		timer_set(agent, TASK_BUILD_SNAPSHOT, 0);
	for (size_t i = 0; i < task->requests.count; i++)
		if (task->ok)
			follow_check(agent, task->requests.items[i], task->policy);
		else
			end_request(agent, task->requests.items[i], END_DROPPED);
	/* Asking about a crowd without a pause would keep slurmctld busy. */
	if (task->requests.count > 1)
		timer_rest(agent, task->kind,
		           MIN(2 * (clock_ms() - task->began_at), LONGEST_REST_MS));
	free(task->requests.items);
}

bool prepare_enroll(struct agent *agent, struct task *task)
{
	const bool has_work = take_requests(agent, task, database_is_ready(agent));

	if (!timer_is_pending(agent, TASK_ENROLL))
		health_set(&agent->health, PROBLEM_ENROLLING, NULL);
	return has_work;
}

void finish_enroll(struct agent *agent, struct task *task)
{
	if (!task->ok)
		database_note_failure(agent, task, PROBLEM_ENROLLING, "enrollment fails, and is");
	else if (!task->stopped)
		health_set(&agent->health, PROBLEM_ENROLLING, NULL);
	for (size_t i = 0; i < task->requests.count; i++) {
		struct enroll_request *request = task->requests.items[i];

		agent->tallies[TALLY_ENROLLMENTS] += request->enrollment.outcome == ENROLL_DONE;
		if (request->enrollment.outcome == ENROLL_REFUSED)
			end_request(agent, request, END_REFUSED);
		else
			advance(agent, request,
			        request->enrollment.outcome == ENROLL_DONE ? REQUEST_WRITTEN
			                                                   : REQUEST_TO_WRITE);
	}
	if (!task->ok || task->stopped)
		timer_rest(agent, task->kind, RETRY_MS);
	free(task->requests.items);
}

bool answer_requests(struct agent *agent, struct task *task)
{
	const struct timer *build = &agent->scheduler.timers[TASK_BUILD_SNAPSHOT];

	if (agent->controller.role == ROLE_ACTIVE && (build->running || build->due <= clock_ms()))
		return false;
	timer_clear(agent, task->kind);
	for (size_t i = agent->enrollments.count; i-- > 0;) {
		struct enroll_request *request = agent->enrollments.requests[i];

		if (request->state == REQUEST_AWAITS_SNAPSHOT)
			end_request(agent, request,
			            request->enrollment.outcome == ENROLL_DONE ? END_SERVED
			                                                       : END_REFUSED);
	}
	return false;
}
