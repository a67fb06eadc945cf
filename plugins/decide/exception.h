/* Which exception QOS a job gets. A job has one QOS wherever it starts, so its whole list of
 * partitions decides. With a raise in the pool of partition a, and a lower line in the pool of b:
 *
 *   -p a        the raise's copy
 *   -p a,free   the job's own QOS: in the copy, what runs on "free" would use up the raise
 *   -p b,free   the lower copy, or the longer list would be a way round the line
 *   -p a,b      a conflict, if the lower copy would cancel a limit of a's
 *
 * Nothing here allocates. */
#ifndef STEWARD_EXCEPTION_H
#define STEWARD_EXCEPTION_H

#include "plugins/decide/choice.h"

struct exception_match {
	const struct exception_row *row; /* NULL if the job keeps its own QOS */
	uint64_t own,
		barred; /* bits for place->partitions: the row's own, and those it cannot have */
};

/* For a job in this QOS, which is no copy. With barred partitions, the row is a lower line that the
 * job cannot be held to. */
struct exception_match exception_match(const struct placement *place, const struct assoc_row *assoc,
                                       uint32_t qos);

/* The QOS that such a job runs in: a copy, or qos itself. */
uint32_t exception_qos(const struct placement *place, const struct assoc_row *assoc, uint32_t qos);

#endif
