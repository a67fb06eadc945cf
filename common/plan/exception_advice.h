/* What a plan means for how users are counted. cluster is from slurmctld. */
#ifndef STEWARD_EXCEPTION_ADVICE_H
#define STEWARD_EXCEPTION_ADVICE_H

#include "common/plan/plan.h"

/* Who could exceed their cap once the plan is carried out: see advise_reach. */
void plan_advise_reach(const struct plan *plan, const struct view *view, const struct site *cluster,
                       size_t most_named, struct names *problems, struct names *notes);

/* Whose jobs will change their QOS, through the plan or through the lines that it gives for
 * slurm.conf, and each higher value set by hand that a partition's QOS holds down. */
void plan_advise_exceptions(const struct plan *plan, const struct view *view,
                            const struct site *cluster, size_t most_listed, struct names *lines);

#endif
