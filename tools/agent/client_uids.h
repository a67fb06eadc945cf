/* Under use_client_ids the controller may have no user directory. slurmctld then learns a user's
 * uid from their first request, and forgets it when it restarts or is reconfigured. The hook goes
 * by uid, so the agent remembers them in the store "uids". */
#ifndef STEWARD_CLIENT_UIDS_H
#define STEWARD_CLIENT_UIDS_H

#include "common/site/site.h"
#include "common/state/store.h"

/* Records the uids that the site's rows have, and gives users without any the one that they had
 * last. */
void client_uids_recall(struct store *uids, struct site *site);

#endif
