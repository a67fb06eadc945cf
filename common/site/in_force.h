/* Slurm's own inheritance: what slurmctld makes of the values that slurmdbd stores. */
#ifndef STEWARD_IN_FORCE_H
#define STEWARD_IN_FORCE_H

#include "common/site/site.h"

/* The associations of a site from slurmdbd as slurmctld should have them, with what each inherits,
 * in the same order. Lists are interned in stored. The caller frees the array. */
struct site_assoc *site_rows_in_force(struct site *stored);

/* Gives an association what it inherits. above is its parent with the values in force, or NULL for
 * root. */
void site_inherit(struct site *site, struct site_assoc *assoc, const struct site_assoc *above);

#endif
