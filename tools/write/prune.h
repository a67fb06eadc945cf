/* Deletes the exception QOS that are over. Only an admin asks for this: a dump that names such a
 * QOS no longer loads, and slurmctld must hold no pointer to it. */
#ifndef STEWARD_PRUNE_H
#define STEWARD_PRUNE_H

#include "tools/write/writer.h"

enum { PRUNE_AFTER_DAYS = 30 };

/* Those of this cluster that nothing names, and that no job has used for that long. Adds the name
 * of each to deleted, and counts the unnamed ones that have to stay. */
bool prune_exception_qos(struct writer *writer, struct names *deleted, size_t *too_recent,
                         struct error *err);

#endif
