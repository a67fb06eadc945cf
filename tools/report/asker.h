#ifndef STEWARD_ASKER_H
#define STEWARD_ASKER_H

#include "common/site/viewer.h"

/* The rights of whoever asks a question. is_admin is for root and SlurmUser, about whom neither
 * slurmctld nor the name service is asked. Call viewer_clear, also after a failure. */
bool asker_identify(uid_t uid, bool is_admin, struct viewer *viewer, struct error *err);

#endif
