#include "tools/agent/federation.h"

#include <stdlib.h>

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

static void add(struct agent *agent, const struct follow_up *item)
{
	*ARRAY_ADD(agent->follow_ups.items, agent->follow_ups.count) = *item;
	timer_set(agent, TASK_FOLLOW_SIBLING_JOBS, item->due - clock_ms());
}

void federation_follow_up(struct agent *agent, uint32_t job_id, const char *message)
{
	if (agent->follow_ups.count < MAX_BACKLOG)
		add(agent,
		    &(struct follow_up){job_id,
		                        message ? must_format("steward on %s: %s",
		                                              agent->config->cluster, message)
		                                : NULL,
		                        .due = clock_ms() + (message ? 0 : PAUSE_MS)});
}

bool prepare_follow_sibling_jobs(struct agent *agent, struct task *task)
{
	task->follow_ups.items = agent->follow_ups.items;
	task->follow_ups.count = agent->follow_ups.count;
	agent->follow_ups = (struct follow_ups){0};
	return true;
}

void follow_sibling_jobs(struct task *task)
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
}

void finish_follow_sibling_jobs(struct agent *agent, struct task *task)
{
	for (size_t i = 0; i < task->follow_ups.count; i++)
		if (task->follow_ups.items[i].tries < MOST_TRIES)
			add(agent, &task->follow_ups.items[i]);
		else
			free(task->follow_ups.items[i].note);
	free(task->follow_ups.items);
}
