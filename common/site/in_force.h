#ifndef STEWARD_IN_FORCE_H
#define STEWARD_IN_FORCE_H

#include "common/site/site.h"

/* The rows of a site from slurmdbd as slurmctld should have them, with what each inherits, in the
 * same order. Lists are interned in stored. The caller frees the array. */
struct site_assoc *site_rows_in_force(struct site *stored);

/* Gives one row what it inherits from above, which is in force already, or NULL above root. */
void site_inherit(struct site *site, struct site_assoc *row, const struct site_assoc *above);

#endif
