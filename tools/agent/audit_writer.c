#include "tools/agent/audit_writer.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/state/audit.h"
#include "tools/agent/agent.h"
#include "tools/nss/identity.h"

enum { MAX_BACKLOG = 4096 };

void audit_writer_add(struct agent *agent, const struct event *event)
{
	if (agent->audit.count < MAX_BACKLOG)
		*ARRAY_ADD(agent->audit.items, agent->audit.count) = *event;
	scheduler_trigger(agent, TRIGGER_AUDIT_EVENT);
}

bool prepare_write_audit(struct agent *agent, struct task *task)
{
	task->events = agent->audit;
	agent->audit = (struct audit_backlog){0};
	return true;
}

static struct audit_record record_of(struct event *event)
{
	static const enum audit_kind kinds[] = {
		[EVENT_REFUSED] = AUDIT_REFUSED,
		[EVENT_ADVISED] = AUDIT_ADVISED,
		[EVENT_SHADOWED] = AUDIT_SHADOWED,
	};

	if (!event->user[0]) {
		char *name = identity_name(event->uid);

		if (name)
			text_copy(event->user, sizeof(event->user), name);
		else
			snprintf(event->user, sizeof(event->user), "%u", event->uid);
		free(name);
	}
	return (struct audit_record){
		.kind = kinds[event->kind],
		.user = event->user,
		.what = event->message,
		.cause = event->policy_line[0] ? event->policy_line : NULL,
	};
}

bool write_audit(struct task *task)
{
	struct audit_record *records = must_alloc(task->events.count, sizeof(*records));

	for (size_t i = 0; i < task->events.count; i++)
		records[i] = record_of(&task->events.items[i]);

	const bool ok =
		audit_append(task->config->state_folder, records, task->events.count, &task->err);

	task_report(task, PROBLEM_AUDIT,
	            ok ? NULL : "%s. Mend the state folder: refusals reach slurmctld's log only",
	            task->err.text);
	free(records);
	return ok;
}

/* What could not be written goes before what has come since. */
void finish_write_audit(struct agent *agent, struct task *task)
{
	const struct audit_backlog later = agent->audit;

	if (task->ok) {
		free(task->events.items);
		return;
	}
	agent->audit = task->events;
	for (size_t i = 0; i < later.count; i++)
		audit_writer_add(agent, &later.items[i]);
	free(later.items);
}
