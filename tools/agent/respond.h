/* The questions that the agent answers. None of them opens a path that a client names. */
#ifndef STEWARD_RESPOND_H
#define STEWARD_RESPOND_H

#include "common/wire/query.h"
#include "common/wire/reports.h"
#include "tools/slurm/local.h"

struct asker {
	uid_t uid;
	bool is_admin; /* anyone else learns about themselves only */
};

void respond_open(const struct local_config *local);

/* On the main thread, like respond_is_quick's queries. */
void respond_note_counters(const struct counters *counters);

/* False if answering may wait for Slurm or the name service, and so needs a thread of its own. */
bool respond_is_quick(const struct query *query);

/* An encoded reply, for the caller to free. */
char *respond(const struct query *query, const struct asker *asker, size_t *size);

#endif
