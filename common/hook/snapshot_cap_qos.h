/* The snapshot's tables of which QOS a user's jobs go into in place of their own. */
#ifndef STEWARD_SNAPSHOT_CAP_QOS_H
#define STEWARD_SNAPSHOT_CAP_QOS_H

#include "common/hook/packer.h"
#include "common/plan/totals.h"

struct packed_cap_qos {
	struct rows *by_assoc; /* rows of TABLE_CAP_QOS, by the index of the site's association */
	bool *is_unlike;       /* likewise: its user's associations differ in them */
};

/* site is from slurmctld, with its layout. */
struct packed_cap_qos cap_qos_pack(struct packer *packer, const struct site *site,
                                   const struct view *view);
void packed_cap_qos_clear(struct packed_cap_qos *packed);

#endif
