/* The thread that reads slurmctld and the policy, and builds snapshots. It needs no slurmdbd. */
#ifndef STEWARD_CTLD_WORKER_H
#define STEWARD_CTLD_WORKER_H

#include "tools/agent/channel.h"
#include "tools/slurm/local.h"

bool ctld_worker_start(const struct local_config *config, struct channel *inbox,
                       struct channel *finished);

#endif
