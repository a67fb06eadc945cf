#include "tools/agent/answers.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "tools/agent/agent.h"

void answers_keep(struct agent *agent, const struct enroll_request *request, bool is_refused)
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
		kept->until =
			clock_ms() +
			heartbeat_refusal_life_ms(
				agent->policy ? agent->policy->view->settings.enroll_timeout : 0);
		text_copy(kept->answer.text, MESSAGE_SIZE, request->enrollment.reason.text);
	}
	timer_set(agent, TASK_HEARTBEAT, 0);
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

bool send_heartbeat(struct agent *agent, struct task *task)
{
	const struct pending_enrollments *pending = &agent->enrollments;

	/* They must not pile up for a slurmctld that is frozen. */
	for (size_t i = 0; i < agent->link.count; i++)
		if (agent->link.frames[i].type == FRAME_HEARTBEAT)
			return false;

	struct heartbeat *heartbeat =
		must_alloc(1, sizeof(*heartbeat) + (pending->answer_count + pending->count) *
	                                                   sizeof(struct answer));

	heartbeat->current_checksum = controller_current_checksum(agent);
	text_copy(heartbeat->trouble, sizeof(heartbeat->trouble), database_trouble(agent));
	add_kept_answers(agent, heartbeat);
	for (size_t i = 0; i < pending->count && heartbeat->answer_count < MAX_ANSWERS; i++)
		if (pending->requests[i]->state == REQUEST_LOOKING_UP)
			heartbeat->answers[heartbeat->answer_count++] = (struct answer){
				pending->requests[i]->miss.wait_id, pending->requests[i]->miss.uid,
				ANSWER_DELAYED, "the controller's name service is not answering"};
	plugin_link_send(&agent->link, FRAME_HEARTBEAT, heartbeat,
	                 sizeof(*heartbeat) + heartbeat->answer_count * sizeof(struct answer));
	free(heartbeat);
	timer_clear(agent, task->kind);
	timer_set(agent, task->kind, HEARTBEAT_INTERVAL_MS);
	return false;
}
