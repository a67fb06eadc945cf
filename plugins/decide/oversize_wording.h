/* What a user is told about a job that is too large: the request, the cap, and a next step. */
#ifndef STEWARD_OVERSIZE_WORDING_H
#define STEWARD_OVERSIZE_WORDING_H

#include "plugins/decide/demand.h"

struct excess {
	const struct cap_row *cap; /* NULL: the job may fit */
	uint64_t limit;            /* as Slurm tests it, after a LimitFactor */
	struct need need;
	uint64_t earlier; /* the part of the need that is earlier components' */
	uint64_t nodes;
	uint32_t minutes;   /* the job's time limit, for a limit on time */
	uint32_t core_size; /* CPUs come in multiples of this */
	bool is_certain;
	bool lacks_time; /* it has no -t, so minutes is what it would get */
};

/* Each appends to a buffer of MESSAGE_SIZE. The first says "8 CPUs". */
void say_amount(char *message, const struct snapshot *snap, const struct cap_row *cap,
                uint64_t amount);
void say_excess(char *message, const struct snapshot *snap, const struct excess *excess);

#endif
