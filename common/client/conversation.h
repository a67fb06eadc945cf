/* One query to one agent, for client.c. Name resolution and munge can block past the deadline. */
#ifndef STEWARD_CONVERSATION_H
#define STEWARD_CONVERSATION_H

#include "common/client/client.h"

enum { NONCE_SIZE = 33 };

/* Owns its strings. */
struct conversation {
	char *cluster, *munge_socket;
	char *host; /* NULL for the local socket */
	uint16_t port;
	uid_t slurm_uid;
	char nonce[NONCE_SIZE];
	struct frame request;
	int fd; /* or -1 */

	int timeout_ms;
	int64_t deadline;
	int64_t promised_by; /* 0 until the agent has said how long it may take */
	void (*on_extended)(struct conversation *conversation); /* deadline has moved */

	struct frame frame;
	struct reply reply;
	struct error err;
};

/* Does all that cannot block, which includes connecting to the local socket: a login node then
 * spends no thread on it. Sets err if it fails. Whatever the result, conversation_clear follows. */
bool conversation_prepare(struct conversation *conversation, const struct destination *destination,
                          const char *host, const struct query *query);
void conversation_clear(struct conversation *conversation);

/* Sends the query and waits for the answer. Fills in frame and reply, or else err. */
bool conversation_run(struct conversation *conversation);

#endif
