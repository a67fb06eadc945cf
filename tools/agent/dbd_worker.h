/* The thread that talks to slurmdbd: it enrolls, keeps limits as the policy says, and notices what
 * others change. */
#ifndef STEWARD_DBD_WORKER_H
#define STEWARD_DBD_WORKER_H

#include "tools/agent/channel.h"
#include "tools/slurm/local.h"

bool dbd_worker_start(const struct local_config *config, struct channel *inbox,
                      struct channel *finished);

#endif
