/* The part of a snapshot that is the same for all users. Accounts, partitions, QOS and TRES keep
 * the places that they have in the site. */
#ifndef STEWARD_SNAPSHOT_LAYOUT_H
#define STEWARD_SNAPSHOT_LAYOUT_H

#include "common/hook/packer.h"
#include "common/policy/view.h"
#include "common/site/site.h"

/* Also fills in the settings that name a row. */
void layout_pack(struct packer *packer, const struct site *site, const struct view *view,
                 struct snapshot_settings *settings);

/* ROW_NONE if there is none. */
uint32_t layout_qos(const struct site *site, const char *name);

#endif
