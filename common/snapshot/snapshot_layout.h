/* The part of a snapshot that is the same for all users. Accounts, partitions, QOS and TRES keep
 * the places that they have in the site. */
#ifndef STEWARD_SNAPSHOT_LAYOUT_H
#define STEWARD_SNAPSHOT_LAYOUT_H

#include "common/policy/view.h"
#include "common/site/site.h"
#include "common/snapshot/packer.h"
#include "common/snapshot/snapshot_cap_qos.h"
#include "common/snapshot/snapshot_caps.h"

/* Also fills in the settings that name a row. */
void layout_pack(struct caps_packer *caps, const struct packed_cap_qos *cap_qos,
                 struct snapshot_settings *settings);

/* ROW_NONE if there is none. */
uint32_t layout_qos(const struct site *site, const char *name);

#endif
