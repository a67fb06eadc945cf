/* For the verbs that the agent answers. */
#ifndef STEWARD_ASK_H
#define STEWARD_ASK_H

#include "common/wire/query.h"
#include "tools/command/verb.h"
#include "tools/slurm/local.h"

/* Prints the agent's reply, and sets the exit status. False, with nothing printed, if none answers.
 */
bool ask_agent(const struct local_config *config, const struct query *query,
               enum exit_status *status, struct error *err);

#endif
