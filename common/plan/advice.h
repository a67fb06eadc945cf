/* What would keep a policy from doing what it says. Each function adds whole sentences, with the
 * cure, to a list. cluster is from slurmctld, for its layout. site has the associations and QOS
 * to judge: slurmctld's, slurmdbd's or a plan's. The two may be the same. */
#ifndef STEWARD_ADVICE_H
#define STEWARD_ADVICE_H

#include "common/policy/view.h"
#include "common/site/site.h"

/* MaxJobCount and MaxArraySize against the policy's job counts. */
void advise_queue_sizes(const struct view *view, const struct site *cluster, struct names *advice);

/* QOS in use here whose own limits replace the policy's. */
void advise_overriding_qos(const struct view *view, const struct site *cluster,
                           const struct site *site, struct names *advice);

/* The slurm.conf line for each partition that does not yet name the QOS that steward keeps for it.
 * A partition that names a missing QOS stops slurmctld, so only those in site get one. */
void advise_partition_qos(const struct view *view, const struct site *cluster,
                          const struct site *site, struct names *advice);

/* A user can have more of a TRES in use than their largest cap, through several associations. */
struct overreach {
	const char *user;
	uint32_t tres_id;
	uint64_t cap, reach;
	size_t assoc_count;
};

/* For the first such TRES. Never under CapScope=user. */
bool overreach_find(const struct view *view, const struct site *cluster, const struct site *site,
                    const char *user, struct overreach *found);
/* Whether it is only CapScope=user that could hold this user to their cap. */
bool overreach_is_possible(const struct site *cluster, const struct site *site, const char *user);
/* A sentence. */
const char *overreach_cure(const struct view *view);

/* One line for all such users, of whom it names at most most_named. */
void advise_overreach(const struct view *view, const struct site *cluster, const struct site *site,
                      size_t most_named, struct names *advice);

#endif
