/* Copies what slurmctld has counted on its records into a site's usage (common/site/usage.h). */
#ifndef STEWARD_SLURM_COUNTERS_H
#define STEWARD_SLURM_COUNTERS_H

#include "common/site/site.h"
#include "tools/slurm/compat.h"

void counters_add_assoc(struct site *site, const struct site_assoc *row,
                        const slurmdb_assoc_usage_t *counted);
/* records end with NULL. */
void counters_add_qos(struct site *site, void *const *records);

#endif
