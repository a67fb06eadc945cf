/* For a refusal: the options, as near to the job's own as can be, with which Slurm would take it.
 */
#ifndef STEWARD_OTHER_OPTIONS_H
#define STEWARD_OTHER_OPTIONS_H

#include "plugins/decide/choice.h"

struct other_options {
	struct placement place; /* with the partitions and QOS to name */
	uint32_t account;
};

/* Keeps the job's partitions if it can, and then the preferred account, which may be ROW_NONE.
 * False if nothing would work. */
bool other_options_find(const struct placement *place, uint32_t preferred,
                        struct other_options *found);
/* The same within the job's own partitions. */
bool other_options_in_place(const struct placement *place, uint32_t preferred,
                            struct other_options *found);

#endif
