/* Partitions and their nodes, from slurmctld's replies. */
#ifndef STEWARD_SLURM_PARTITIONS_H
#define STEWARD_SLURM_PARTITIONS_H

#include "common/site/site.h"
#include "tools/slurm/compat.h"

#define PARTITION_RESTRICTIONS (PART_FLAG_HIDDEN | PART_FLAG_ROOT_ONLY | PART_FLAG_REQ_RESV)

/* Replaces the site's nodes, partitions and TRES totals. licenses may be NULL. */
void partitions_replace(struct site *site, const partition_info_msg_t *partitions,
                        const node_info_msg_t *nodes, const license_info_msg_t *licenses);

struct memory_rule partitions_memory_rule(uint64_t setting);

#endif
