/* A policy's values in Slurm's units. On 10 nodes that each have 32 cores of two threads:
 *
 *   MaxJobsPerUser=2/node   20 jobs
 *   UserCap=cpu=25%         cpu=160
 *   UserCap=core=8          cpu=16
 */
#ifndef STEWARD_POLICY_UNITS_H
#define STEWARD_POLICY_UNITS_H

#include "common/policy/view.h"
#include "common/site/value.h"

/* For a rule on jobs, time or shares; and for a rule on this TRES. */
struct setting limits_count(const struct limit_rule *rule, const struct node_shapes *nodes);
struct setting limits_tres_amount(const struct limit_rule *rule, const struct tres_kind *kind,
                                  const struct node_shapes *nodes);

/* Where the two differ, core= has no single meaning. */
struct threads {
	uint32_t fewest, most;
};
struct threads threads_per_core(const struct node_shapes *nodes);

#endif
