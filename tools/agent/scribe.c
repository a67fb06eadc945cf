#include "tools/agent/scribe.h"

#include <stdlib.h>

#include "common/base/text.h"
#include "common/state/audit.h"
#include "tools/agent/channel.h"
#include "tools/agent/health.h"
#include "tools/agent/link.h"
#include "tools/nss/identity.h"

enum { MAX_BACKLOG = 4096, RETRY_MS = 2000 };

static const char *state_folder;
static struct channel *inbox;

void scribe_open(const struct local_config *config)
{
	state_folder = config->state_folder;
	inbox = channel_create();
}

void scribe_record(const struct event *event)
{
	if (channel_length(inbox) >= MAX_BACKLOG)
		return;

	struct event *copy = must_alloc(1, sizeof(*copy));

	*copy = *event;
	channel_put(inbox, copy);
}

void scribe_log_and_record(const struct event *event)
{
	link_info("%s", event_line(event).text);
	scribe_record(event);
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

static bool append(const struct batch *events)
{
	struct audit_record *records = must_alloc(events->count, sizeof(*records));
	struct error err;

	for (size_t i = 0; i < events->count; i++)
		records[i] = record_of(events->items[i]);

	const bool written = audit_append(state_folder, records, events->count, &err);

	if (written)
		health_clear(CONCERN_AUDIT);
	else
		health_set(CONCERN_AUDIT,
		           "%s. Mend the state folder: refusals reach slurmctld's log only",
		           err.text);
	free(records);
	return written;
}

void *scribe_run(void *unused)
{
	struct batch backlog = {0};

	(void)unused;
	for (;;) {
		const struct batch arrived = channel_take(inbox, backlog.count ? RETRY_MS : -1);

		for (size_t i = 0; i < arrived.count; i++) {
			if (backlog.count < MAX_BACKLOG)
				*ARRAY_ADD(backlog.items, backlog.count) = arrived.items[i];
			else
				free(arrived.items[i]);
		}
		free(arrived.items);
		if (backlog.count && append(&backlog))
			while (backlog.count)
				free(backlog.items[--backlog.count]);
	}
	return NULL;
}
