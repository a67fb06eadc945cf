#include "tools/agent/federation.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "tools/agent/agent.h"
#include "tools/slurm/jobs.h"

enum { MAX_BACKLOG = 100000, PAUSE_MS = 1000, MOST_TRIES = 30 };

struct follow_up {
	uint32_t job_id;
	char *note;
	int64_t due;
	unsigned tries; /* MOST_TRIES once it is over */
};

void federation_follow_up(struct agent *agent, uint32_t job_id, const char *message)
{
	if (agent->follow_ups.count >= MAX_BACKLOG)
		return;

	struct follow_up *item = ARRAY_ADD(agent->follow_ups.items, agent->follow_ups.count);

	item->job_id = job_id;
	if (message)
		item->note = must_format("steward on %s: %s", agent->config->cluster, message);
	else
		item->due = clock_ms() + PAUSE_MS;
	scheduler_trigger(agent, TRIGGER_SIBLING_JOB);
}

bool prepare_follow_sibling_jobs(struct agent *agent, struct task *task)
{
	task->follow_ups = agent->follow_ups;
	agent->follow_ups = (struct follow_ups){0};
	return true;
}

bool follow_sibling_jobs(struct task *task)
{
	for (size_t i = 0; i < task->follow_ups.count; i++) {
		struct follow_up *item = &task->follow_ups.items[i];

		if (item->due > clock_ms())
			continue;
		if (item->note ? job_add_note(item->job_id, item->note, &task->err)
		               : job_send_to_siblings(item->job_id, &task->err))
			item->tries = MOST_TRIES;
		else if (++item->tries == MOST_TRIES)
			names_add_line(&task->errors,
			               "federated job %u cannot come to this cluster: %s. Hold and "
			               "release it",
			               item->job_id, task->err.text);
		item->due = clock_ms() + PAUSE_MS;
	}
	return true;
}

void finish_follow_sibling_jobs(struct agent *agent, struct task *task)
{
	for (size_t i = 0; i < task->follow_ups.count; i++) {
		const struct follow_up *item = &task->follow_ups.items[i];

		if (item->tries == MOST_TRIES) {
			free(item->note);
			continue;
		}
		*ARRAY_ADD(agent->follow_ups.items, agent->follow_ups.count) = *item;
		task->again_ms = MIN(task->again_ms, item->due - clock_ms());
	}
	free(task->follow_ups.items);
}
