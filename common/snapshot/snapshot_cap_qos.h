/* The snapshot's tables of which QOS a user's jobs go into in place of their own. */
#ifndef STEWARD_SNAPSHOT_CAP_QOS_H
#define STEWARD_SNAPSHOT_CAP_QOS_H

#include "common/caps/exceptions.h"
#include "common/snapshot/packer.h"

struct packed_cap_qos {
	struct rows *by_assoc; /* rows of TABLE_CAP_QOS, by the index of the site's association */
	uint32_t *user_flags;  /* likewise */
	const struct exception **by_qos; /* what each copy is to carry, or NULL */
};

/* totals are of a site from slurmctld, with its layout. The result must not outlive them. */
struct packed_cap_qos cap_qos_pack(struct packer *packer, struct totals *totals);
void packed_cap_qos_clear(struct packed_cap_qos *packed);

#endif
