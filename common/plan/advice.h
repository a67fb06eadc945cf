/* What would keep a policy from doing what it says. Each function adds whole sentences, with the
 * cure, to a list. cluster is from slurmctld, for its layout. site has the associations and QOS
 * to judge: slurmctld's, slurmdbd's or a plan's. The two may be the same. */
#ifndef STEWARD_ADVICE_H
#define STEWARD_ADVICE_H

#include "common/policy/view.h"
#include "common/site/site.h"

/* MaxJobCount and MaxArraySize against the policy's job counts. */
void advise_queue_sizes(const struct view *view, const struct site *cluster, struct names *advice);

/* Where a GrpTRESMins or GrpWall is not the fixed amount that it seems to be. */
void advise_spent_limits(const struct view *view, const struct site *cluster, struct names *advice);

/* QOS in use here whose own limits replace the policy's. */
void advise_overriding_qos(const struct view *view, const struct site *cluster,
                           const struct site *site, struct names *advice);

/* The same for one QOS. */
void advise_overridden(const struct view *view, const struct site *cluster,
                       const struct site_qos *qos, struct names *advice);

/* Lines with a limit for one job that holds for nobody, because each QOS that their users can run
 * in has that limit too. stored is from slurmdbd or a plan. */
void advise_idle_limits(const struct view *view, const struct site *cluster, struct site *stored,
                        struct names *advice);

/* The slurm.conf line for each partition that does not yet name the QOS that steward keeps for it.
 * A partition that names a missing QOS stops slurmctld, so only those in site get one. */
void advise_partition_qos(const struct view *view, const struct site *cluster,
                          const struct site *site, struct names *advice);

/* The same, only for pools. */
void advise_unheld_partitions(const struct view *view, const struct site *cluster,
                              const struct site *site, struct names *advice);

/* What a partition would lose by naming steward's QOS in place of the one that it has. */
void advise_swaps(const struct view *view, const struct site *cluster, const struct site *site,
                  struct names *advice);

#endif
