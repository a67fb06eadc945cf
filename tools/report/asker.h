/* Who has sent a query, and what they may see. */
#ifndef STEWARD_ASKER_H
#define STEWARD_ASKER_H

#include "common/site/viewer.h"
#include "common/snapshot/snapshot.h"

/* The rights of whoever asks a question. is_admin is for root and SlurmUser, about whom neither
 * slurmctld nor the name service is asked. snap may be NULL. Call viewer_clear, also after a
 * failure. */
bool asker_identify(uid_t uid, bool is_admin, const struct snapshot *snap, struct viewer *viewer,
                    struct error *err);

/* The user's name in the snapshot. NULL if the uid has no association there, or snap is NULL. */
const char *asker_name_in(const struct snapshot *snap, uid_t uid);

#endif
