/* "steward waiting": who is held by which limit, beside what stands idle in their pool. */
#ifndef STEWARD_WAITING_H
#define STEWARD_WAITING_H

#include <stdio.h>

#include "common/site/viewer.h"
#include "common/wire/query.h"

/* May wait for slurmctld and the name service. */
bool waiting_report(const struct viewer *viewer, const char *state_folder,
                    const struct query *query, FILE *out, struct error *err);

#endif
