/* Users' totals on a site as slurmdbd has it, or as a plan leaves it. */
#ifndef STEWARD_PLANNED_TOTALS_H
#define STEWARD_PLANNED_TOTALS_H

#include "common/caps/totals.h"

enum partition_names {
	NAMES_AS_NOW,
	NAMES_AS_ADVISED, /* as once slurm.conf names every QOS that steward keeps for it */
};

struct planned_totals {
	struct site site; /* with the same indexes, and what each association inherits */
	struct site cluster;
	struct totals *totals;
};

/* cluster is from slurmctld. The copy's QOS may be changed before the first user is looked at. */
void planned_totals_open(struct planned_totals *planned, const struct view *view,
                         const struct site *cluster, struct site *stored,
                         enum partition_names names);
void planned_totals_close(struct planned_totals *planned);

/* The QOS that slurm.conf should name for a partition; empty if steward keeps none for it. */
struct label partition_qos_advised(const struct view *view, const struct pools *pools,
                                   const struct site *site, const struct site_partition *partition);

/* Makes each partition of cluster name that QOS. The names are interned in the site names. */
void partitions_name_advised_qos(struct site *cluster, const struct view *view,
                                 const struct site *stored, struct site *names);

#endif
