#include "tools/client/agent_socket.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/client/client.h"

enum { TIMEOUT_MS = 3000 };

bool local_is_admin(const struct local_config *config, uid_t uid)
{
	return uid == 0 || uid == config->slurm_uid;
}

bool agent_socket_ask(const struct local_config *config, uint16_t port, const struct query *query,
                      struct reply *reply, struct error *err)
{
	const struct destination destination = {
		.cluster = config->cluster,
		.slurm_uid = config->slurm_uid,
		.skips_local_socket = port != 0,
		.port = port,
		.controllers = config->controllers.items,
		.controller_count = config->controllers.count,
		.munge_socket = config->munge_socket,
		.timeout_ms = TIMEOUT_MS,
	};

	return client_ask(&destination, query, reply, err);
}

void agent_socket_await_hook(const struct local_config *config)
{
	enum { LONGEST_WAIT_MS = 10000, PAUSE_MS = 10 };
	const int64_t deadline = clock_ms() + LONGEST_WAIT_MS;
	char since[32] = "";

	do {
		const struct query query = {.verb = "refresh", .last = *since ? since : NULL};
		struct reply reply;
		struct error no_agent;

		clock_sleep_ms(*since ? PAUSE_MS : 0);
		if (!agent_socket_ask(config, 0, &query, &reply, &no_agent))
			return;
		text_copy(since, sizeof(since), reply.error ? NULL : reply.output);
		free(reply.payload);
	} while (*since && clock_ms() < deadline);
}
