#ifndef STEWARD_SLURM_FAILURE_H
#define STEWARD_SLURM_FAILURE_H

#include "common/base/error.h"

/* Whether a code is a daemon's answer, as opposed to a failure to get one. */
bool failure_is_refusal(int code);
bool failure_is_standby(int code);

/* Each returns false. action completes "refused to ...". */
bool failure_of_controller(struct error *err, int code, const char *action);
bool failure_of_database(struct error *err, int code, const char *action);

#endif
