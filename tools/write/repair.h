/* Makes slurmctld agree with slurmdbd, where it has missed a change; stale.h says why it may. */
#ifndef STEWARD_REPAIR_H
#define STEWARD_REPAIR_H

#include "tools/write/writer.h"

struct repair_result {
	bool stopped;            /* on_progress said so */
	bool compared;           /* slurmctld's values with slurmdbd's */
	struct error difference; /* what slurmctld still has wrong, with the cure; else empty */
};

/* Compares the two, and writes once more what slurmctld lacks. Unless always is set, only if an
 * inherited value has changed: a mark in the record of ownership keeps that owed across a kill. */
bool repair_controller(struct writer *writer, bool always, struct repair_result *result,
                       struct error *err);

/* Makes slurmctld look up all names for which it has no uid. user is one of them. */
bool repair_uids(struct writer *writer, const char *user, struct error *err);

#endif
