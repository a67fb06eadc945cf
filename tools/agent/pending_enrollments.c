#include "tools/agent/pending_enrollments.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "plugins/decide/wording.h"
#include "tools/agent/agent.h"
#include "tools/nss/identity.h"

enum {
	/* So that a user on whom the name service hangs cannot take all threads. */
	MAX_LOOKUPS_PER_USER = 4,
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

static uint32_t enroll_timeout(const struct agent *agent)
{
	return agent->policy ? agent->policy->view->settings.enroll_timeout : 0;
}

/* Each sign that the work ahead of first jobs goes on gives them another EnrollTimeout. */
static void note_backlog(struct agent *agent)
{
	agent->enrollments.backlog_until = clock_ms() + enroll_timeout(agent) * INT64_C(1000);
}

/* Until its clients have heard it. If there is no room, the answer that ends first makes way. */
static void keep_answer(struct agent *agent, const struct enroll_request *request, bool is_refused)
{
	struct pending_enrollments *pending = &agent->enrollments;
	struct kept_answer *kept = pending->answers;

	if (pending->answer_count < COUNT_OF(pending->answers))
		kept = &pending->answers[pending->answer_count++];
	else
		for (size_t i = 1; i < pending->answer_count; i++)
			kept = pending->answers[i].until < kept->until ? &pending->answers[i]
			                                               : kept;
	*kept = (struct kept_answer){
		.answer = {request->miss.wait_id, request->miss.uid,
	                   is_refused ? ANSWER_REFUSED : ANSWER_DONE, ""},
		.callers = request->callers,
		.policy_number = agent->policy ? agent->policy->number : 0,
	};
	if (is_refused) {
		/* The clients of a wait that has outlasted EnrollTimeout sleep longer. */
		const uint32_t waited_s =
			((uint32_t)clock_ms() - (uint32_t)request->miss.wait_id) / 1000 + 1;

		kept->until = clock_ms() +
		              heartbeat_refusal_life_ms(MAX(enroll_timeout(agent), waited_s));
		text_copy(kept->answer.text, MESSAGE_SIZE, request->enrollment.reason.text);
	}
	scheduler_trigger(agent, TRIGGER_NEWS_FOR_HOOK);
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

/* The last request of the list takes its place, so callers walk the list from its end. */
static void end_request(struct agent *agent, struct enroll_request *request, enum ending ending)
{
	struct pending_enrollments *pending = &agent->enrollments;
	const struct miss *miss = &request->miss;

	if (request_is_recheck(request))
		scheduler_trigger(agent, TRIGGER_RECHECK_POSSIBLE);
	else if (miss->wait_id == WAIT_ID_SIBLING)
		federation_follow_up(agent, miss->sibling_job_id,
		                     outcome_for_sibling(request, ending));
	else if (miss->wait_id != WAIT_ID_CLIENT && ending != END_DROPPED)
		keep_answer(agent, request, ending == END_REFUSED);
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
	scheduler_trigger(agent, TRIGGER_REQUEST_ADVANCED);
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

	/* No client retries so soon, so this is a second job in the same wait. */
	if (callers && !callers->are_several && clock_ms() - callers->heard_at < SOONEST_RETRY_MS) {
		callers->are_several = true;
		scheduler_trigger(agent, TRIGGER_NEWS_FOR_HOOK);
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
	if (!task_start(task))
		end_request(agent, request, END_DROPPED);
}

bool look_up_user(struct task *task)
{
	struct enrollment *enrollment = &task->request->enrollment;

	return identity_of_uid(task->request->miss.uid, &enrollment->identity, &enrollment->reason);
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

/* Whether the request's clients have been refused by now. Behind a backlog they still wait. */
static bool is_abandoned(const struct agent *agent, const struct enroll_request *request)
{
	const int64_t timed_out_at = request->since + enroll_timeout(agent) * INT64_C(2000);

	return clock_ms() > MAX(timed_out_at, agent->enrollments.backlog_until);
}

static bool is_outdated(const struct agent *agent, const struct enroll_request *request)
{
	return agent->controller.role != ROLE_ACTIVE ||
	       (request->state == REQUEST_TO_WRITE &&
	        (request->policy_number != agent->policy->number || is_abandoned(agent, request)));
}

/* Gives the task the requests in this state, and drops those of them that are outdated. */
static void take_requests(struct agent *agent, struct task *task, enum request_state state)
{
	for (size_t i = agent->enrollments.count; i-- > 0;) {
		struct enroll_request *request = agent->enrollments.requests[i];

		if (request->state != state)
			continue;
		if (is_outdated(agent, request))
			end_request(agent, request, END_DROPPED);
		else
			*ARRAY_ADD(task->requests.items, task->requests.count) = request;
	}
}

bool prepare_check_grants(struct agent *agent, struct task *task)
{
	take_requests(agent, task, REQUEST_TO_CHECK);
	take_requests(agent, task, REQUEST_WRITTEN);
	return task->requests.count > 0;
}

/* What Mode=shadow logs in place of the enrollment. Its message is empty if there is nothing. */
static struct event shadow_event(const struct enroll_request *request)
{
	const struct enrollment *enrollment = &request->enrollment;
	struct event event = {.kind = EVENT_SHADOWED, .uid = request->miss.uid};

	text_copy(event.user, sizeof(event.user), enrollment->identity.name);
	if (request->grant_outcome == GRANT_REFUSED)
		SAY(event.message, "would not enroll: %s", enrollment->reason.text);
	for (size_t i = 0; i < enrollment->grants.count; i++) {
		const struct grant *grant = &enrollment->grants.items[i];

		SAY(event.message, "%s%s%s%s", i ? ", " : "would enroll in account ",
		    grant->account, grant->partition ? " on partition " : "",
		    grant->partition ? grant->partition : "");
		text_copy(event.policy_line, sizeof(event.policy_line), grant->cause);
	}
	return event;
}

static void follow_check(struct agent *agent, struct enroll_request *request,
                         const struct policy_ref *policy)
{
	const enum mode mode = policy->view->settings.mode;

	if (request->state == REQUEST_TO_CHECK && mode == MODE_SHADOW) {
		const struct event event = shadow_event(request);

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
	if (task->assocs_changed)
		scheduler_trigger(agent, TRIGGER_ASSOCS_READ);
	for (size_t i = 0; i < task->requests.count; i++)
		if (task->ok)
			follow_check(agent, task->requests.items[i], task->policy);
		else
			end_request(agent, task->requests.items[i], END_DROPPED);
	/* Asking about a crowd without a pause would keep slurmctld busy. */
	if (task->requests.count > 1)
		task->rest_ms = MIN(2 * (clock_ms() - task->began_at), LONGEST_REST_MS);
	free(task->requests.items);
}

/* It runs while slurmdbd is away too, to drop the requests that have waited too long. */
bool prepare_enroll(struct agent *agent, struct task *task)
{
	take_requests(agent, task, REQUEST_TO_WRITE);
	agent->database.is_awaited = task->requests.count > 0;
	if (!task->requests.count) {
		health_set(&agent->health, PROBLEM_ENROLLING, NULL);
		return false;
	}
	if (database_is_ready(agent))
		return true;
	free(task->requests.items);
	task->again_ms = task->type->retry_ms;
	return false;
}

void finish_enroll(struct agent *agent, struct task *task)
{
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
	for (size_t i = 0; task->ok && !task->stopped && i < agent->enrollments.count; i++)
		if (agent->enrollments.requests[i]->state == REQUEST_TO_WRITE)
			note_backlog(agent);
	free(task->requests.items);
}

void answer_requests(struct agent *agent, struct task *task)
{
	(void)task;
	for (size_t i = agent->enrollments.count; i-- > 0;) {
		struct enroll_request *request = agent->enrollments.requests[i];

		if (request->state == REQUEST_AWAITS_SNAPSHOT)
			end_request(agent, request,
			            request->enrollment.outcome == ENROLL_DONE ? END_SERVED
			                                                       : END_REFUSED);
	}
}

/* A refusal that is old, or from another policy, ends its wait: the next job asks anew. */
static void add_kept_answers(struct agent *agent, struct heartbeat *heartbeat)
{
	struct pending_enrollments *pending = &agent->enrollments;

	for (size_t i = pending->answer_count; i-- > 0;) {
		struct kept_answer *kept = &pending->answers[i];
		struct answer *answer = &heartbeat->answers[heartbeat->answer_count++];

		*answer = kept->answer;
		if (kept->until <= clock_ms() ||
		    kept->policy_number != (agent->policy ? agent->policy->number : 0)) {
			*answer = (struct answer){answer->wait_id, answer->uid, ANSWER_DONE, ""};
			*kept = pending->answers[--pending->answer_count];
		} else if (kept->callers.are_several) {
			answer->kind = ANSWER_REFUSED_ALL;
		}
	}
}

void send_heartbeat(struct agent *agent, struct task *task)
{
	const struct pending_enrollments *pending = &agent->enrollments;
	struct heartbeat *heartbeat =
		must_alloc(1, sizeof(*heartbeat) + (pending->answer_count + pending->count) *
	                                                   sizeof(struct answer));

	(void)task;
	heartbeat->current_checksum = controller_current_checksum(agent);
	text_copy(heartbeat->trouble, sizeof(heartbeat->trouble), database_trouble(agent));
	if (enrollments_count(agent, false) && database_has_long_change(agent))
		note_backlog(agent);
	heartbeat->backlog_until = pending->backlog_until;
	add_kept_answers(agent, heartbeat);
	for (size_t i = 0; i < pending->count && heartbeat->answer_count < MAX_ANSWERS; i++)
		if (pending->requests[i]->state == REQUEST_LOOKING_UP)
			heartbeat->answers[heartbeat->answer_count++] = (struct answer){
				pending->requests[i]->miss.wait_id, pending->requests[i]->miss.uid,
				ANSWER_DELAYED, "the controller's name service is not answering"};
	plugin_link_send(&agent->link, FRAME_HEARTBEAT, heartbeat,
	                 sizeof(*heartbeat) + heartbeat->answer_count * sizeof(struct answer));
	free(heartbeat);
}
