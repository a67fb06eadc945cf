#include "tools/agent/federation.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "tools/agent/channel.h"
#include "tools/agent/link.h"
#include "tools/slurm/jobs.h"

enum { MAX_BACKLOG = 100000, PAUSE_MS = 1000, MOST_TRIES = 30 };

struct follow_up {
	uint32_t job_id;
	char *note;
	int64_t due;
	unsigned tries;
};

static const char *cluster_name;
static struct channel *inbox;

void federation_open(const char *cluster)
{
	cluster_name = cluster;
	inbox = channel_create();
}

void federation_follow_up(uint32_t job_id, const char *message)
{
	if (channel_length(inbox) >= MAX_BACKLOG)
		return;

	struct follow_up *item = must_alloc(1, sizeof(*item));

	item->job_id = job_id;
	item->note = message ? must_format("steward on %s: %s", cluster_name, message) : NULL;
	item->due = message ? 0 : clock_ms() + PAUSE_MS;
	channel_put(inbox, item);
}

static void carry_out(struct follow_up *item)
{
	struct error err;

	if (item->due > clock_ms())
		clock_sleep_ms(item->due - clock_ms());

	const bool done = item->note ? job_add_note(item->job_id, item->note, &err)
	                             : job_send_to_siblings(item->job_id, &err);

	if (!done && ++item->tries < MOST_TRIES) {
		item->due = clock_ms() + PAUSE_MS;
		channel_put(inbox, item);
		return;
	}
	if (!done)
		link_error("federated job %u cannot come to this cluster: %s. Hold and release it",
		           item->job_id, err.text);
	free(item->note);
	free(item);
}

void *federation_run(void *unused)
{
	(void)unused;
	for (;;) {
		const struct batch arrived = channel_take(inbox, -1);

		for (size_t i = 0; i < arrived.count; i++)
			carry_out(arrived.items[i]);
		free(arrived.items);
	}
	return NULL;
}
