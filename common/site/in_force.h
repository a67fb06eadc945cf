#ifndef STEWARD_IN_FORCE_H
#define STEWARD_IN_FORCE_H

#include "common/site/site.h"

/* The rows of a site from slurmdbd as slurmctld should have them, with what each inherits, in the
 * same order. Lists are interned in stored. The caller frees the array. */
struct site_assoc *site_rows_in_force(struct site *stored);

#endif
