/* The pending reasons that Slurm gives for limits, such as AssocGrpCpuLimit. */
#ifndef STEWARD_REASONS_H
#define STEWARD_REASONS_H

#include "common/site/site.h"

/* As fields.def spells it. NULL if no job waits for this field of such a holder. */
const char *reason_pattern(enum field field, bool of_qos);

/* reason is as squeue shows it, or NULL. */
bool reason_is_limit(const char *reason);

/* Whether Slurm would give the reason for this limit. tres is NULL for one on jobs or time. */
bool reason_fits(const char *reason, enum field field, bool of_qos, const struct tres_kind *tres);

#endif
