/* The first release could divide a user's cap between their associations. It kept the full values
 * in the state file "splits", and gave some jobs a begin time. This undoes both, once. */
#ifndef STEWARD_SPLIT_MIGRATION_H
#define STEWARD_SPLIT_MIGRATION_H

#include "tools/write/writer.h"

bool split_migration_is_due(const char *state_folder);

/* Deletes the file once slurmctld has the full values. If records were lost, the rest is restored
 * and a line is added to problems, until a call that forgives the loss. Needs no policy. */
bool split_migrate(struct writer *writer, bool forgive_loss, struct names *problems,
                   struct error *err);

#endif
