/* The hook's decision: pure, and free of allocation and system calls. Mode=shadow decides as
 * Mode=enforce does; it is the caller who then only logs. */
#ifndef STEWARD_DECIDE_H
#define STEWARD_DECIDE_H

#include "common/snapshot/snapshot.h"
#include "plugins/decide/request.h"
#include "plugins/decide/verdict.h"

enum freshness {
	FRESHNESS_LIVE,   /* the agent vouches for the snapshot */
	FRESHNESS_RECENT, /* it did a moment ago: choose accounts, but refuse and delay nothing */
	FRESHNESS_STALE,  /* choose an account only where the default would fail anyway */
};

/* The verdict's pointers live as long as snap does. */
void decide_submit(const struct snapshot *snap, enum freshness freshness,
                   const struct job_request *request, struct verdict *verdict);

/* request holds only what is being changed. Never chooses an account. */
void decide_update(const struct snapshot *snap, enum freshness freshness,
                   const struct job_request *request, struct verdict *verdict);

#endif
