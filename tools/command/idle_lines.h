/* Holds the names in a policy against the clusters and the name service. */
#ifndef STEWARD_IDLE_LINES_H
#define STEWARD_IDLE_LINES_H

#include "common/policy/view.h"
#include "common/site/site.h"

/* cluster is from slurmctld, and stored from slurmdbd with all users. Asks slurmdbd and the other
 * controllers only about names that these two lack. */
void idle_lines_find(const struct view *view, const struct site *cluster, const struct site *stored,
                     size_t most, struct names *found);
/* The same, asking neither a daemon nor the name service. */
void idle_lines_find_offline(const struct view *view, const struct site *cluster,
                             const struct site *stored, size_t most, struct names *found);

#endif
