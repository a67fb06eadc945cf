/* A question to the agent and its reply. Both are "key=value" strings, each ended by a NUL. A
 * reader skips keys that it does not know, so the two sides need not be upgraded together. */
#ifndef STEWARD_QUERY_H
#define STEWARD_QUERY_H

#include <stddef.h>

#include "common/base/error.h"

enum { QUERY_MAX_SIZE = 64 * 1024, REPLY_MAX_SIZE = 4 * 1024 * 1024, KEEPALIVE_INTERVAL_MS = 250 };

/* NULL where absent. */
struct query {
	const char *verb;
	const char *format; /* "json", "prometheus"; absent for plain text */
	const char *user, *account, *partition, *qos, *job;
	const char *rejected, *last, *since; /* for log: a flag, a count and a Unix time */
	const char *cluster, *nonce;         /* the port insists on both */
};

struct reply {
	const char *output;   /* for stdout, ready to print */
	const char *error;    /* for stderr; present, if only as "", when the verb failed */
	const char *reply_to; /* the query's nonce */
	/* Seconds. This is no answer yet, and keepalives follow until the answer comes. */
	const char *wait;
	const char *elsewhere; /* a flag, with error: this controller is not the one to ask */
	char *payload;         /* set by client_ask: the memory that the other members point into */
};

/* The results are from malloc, and NULL if that failed. */
char *query_encode(const struct query *query, size_t *size);
char *reply_encode(const struct reply *reply, size_t *size);

/* The fields point into payload. */
bool query_decode(const char *payload, size_t size, struct query *query, struct error *err);
bool reply_decode(const char *payload, size_t size, struct reply *reply, struct error *err);

#endif
