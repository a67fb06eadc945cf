/* The agent's heartbeat, which carries its answers to the users who wait. */
#ifndef STEWARD_HEARTBEAT_H
#define STEWARD_HEARTBEAT_H

#include <stddef.h>

#include "common/base/error.h"
#include "common/wire/reports.h"

enum { HEARTBEAT_INTERVAL_MS = 500, MAX_ANSWERS = 1024 };

/* No client retries this soon, so two attempts within it are two jobs. */
enum { SOONEST_RETRY_MS = 900 };

enum answer_kind {
	ANSWER_DELAYED, /* the text is the cause, for when the wait runs out */
	ANSWER_REFUSED, /* the text is the reason; "" leaves it to the hook's own advice */
	ANSWER_DONE,
	ANSWER_REFUSED_ALL, /* as ANSWER_REFUSED, where several jobs share the wait */
};

struct answer {
	wait_id_t wait_id;
	uint32_t uid, kind;
	char text[MESSAGE_SIZE];
};

struct heartbeat {
	uint64_t current_checksum;  /* of the snapshot that is up to date; 0 if none is */
	char trouble[MESSAGE_SIZE]; /* why nobody can be enrolled just now, or "" */
	/* Until this clock_ms, first jobs are slow only because other work is ahead of them. */
	int64_t backlog_until;
	uint64_t answer_count;
	struct answer answers[];
};

/* How long a refusal must stand for every client that waits to come back and hear it. */
int64_t heartbeat_refusal_life_ms(uint32_t enroll_timeout);

/* The bytes as a heartbeat, or NULL. */
const struct heartbeat *heartbeat_check(const void *bytes, size_t size, struct error *err);

/* Whether the user's turn is still to come, so that their job may wait past EnrollTimeout. The
 * heartbeat may be NULL. */
bool heartbeat_has_backlog(const struct heartbeat *heartbeat, uint32_t uid, int64_t now);

/* The answer to this wait, else a delay of the same user, else NULL. The heartbeat may be NULL. */
const struct answer *heartbeat_find(const struct heartbeat *heartbeat, wait_id_t wait_id,
                                    uint32_t uid);

#endif
