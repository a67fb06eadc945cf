/* Keeps the tally of a heterogeneous job between the hook's calls. Slurm shows its components one
 * at a time, in order, on one thread. Nobody waits: where two threads meet, a tally is dropped, and
 * the components that follow are judged on their own. */
#ifndef STEWARD_COMPONENTS_H
#define STEWARD_COMPONENTS_H

#include "plugins/decide/request.h"

/* The tally of the components before this one, or NULL. It is the caller's until it leaves. */
struct tally *components_enter(uid_t uid, uint32_t offset);
void components_leave(struct tally *tally); /* accepts NULL */

#endif
