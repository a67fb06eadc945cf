/* slurmctld acknowledges an update before it applies it, so a commit proves nothing about it. */
#ifndef STEWARD_CONFIRM_H
#define STEWARD_CONFIRM_H

#include "common/plan/plan.h"
#include "tools/write/writer.h"

/* For users' rows, whose first jobs wait. */
enum { CONFIRM_ROWS_S = 15 };

/* Waits until slurmctld has the changes, but for those that change_spreads leaves to repair.h. */
bool confirm_changes(const struct writer *writer, const struct changes *changes, struct error *err);

/* These rows as slurmctld has them, once it has every one or CONFIRM_ROWS_S have passed. */
struct site *confirm_rows(const struct site_assoc *rows, size_t count, struct error *err);

/* Whether the change can alter what some row inherits. */
bool change_spreads(const struct change *change);

#endif
