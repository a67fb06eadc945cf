/* Refusing a job for an association that has lapsed or is blocked. Slurm would as a rule do so too,
 * but gives no reason, and a QOS can make it ignore the association's limits. */
#ifndef STEWARD_CLOSED_H
#define STEWARD_CLOSED_H

#include "plugins/decide/choice.h"
#include "plugins/decide/verdict.h"

/* For a job of a known user that has found no open association. account may be NULL. Without
 * is_placed, the partition is not known. A verdict that asks the agent goes on doing so. */
bool closed_refuse(const struct placement *place, bool is_placed, const char *account,
                   struct verdict *verdict);

#endif
