/* A job has one QOS, wherever it starts. So one that lists several partitions can have the user's
 * own limits of one pool only, and must leave those partitions on which that would loosen a limit.
 * Pure and allocation-free. */
#ifndef STEWARD_POOL_CHOICE_H
#define STEWARD_POOL_CHOICE_H

#include "plugins/decide/choice.h"

/* The pool whose cap QOS the job gets, or ROW_NONE. If its list is to be shorter, writes that into
 * kept, a buffer of NEED_SIZE. */
uint32_t pool_choose(const struct placement *place, const struct assoc_row *assoc,
                     const struct job_request *request, char *kept);

#endif
