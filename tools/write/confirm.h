/* slurmctld acknowledges an update before it applies it, so a commit proves nothing about it. */
#ifndef STEWARD_CONFIRM_H
#define STEWARD_CONFIRM_H

#include "common/plan/change.h"
#include "tools/write/writer.h"

/* The wait for users' new associations is shorter than for other changes, since first jobs wait
 * too. */
enum { CONFIRM_ASSOCS_S = 15 };

/* Waits until slurmctld has the changes, but not for what others inherit from them: that is
 * for repair.h. */
bool confirm_changes(const struct writer *writer, const struct changes *changes, struct error *err);

/* These associations as slurmctld has them, once it has every one or CONFIRM_ASSOCS_S have passed.
 */
struct site *confirm_assocs(const struct site_assoc *assocs, size_t count, struct error *err);

/* Sets OWNERSHIP_SPREADING if the change can alter what some association inherits. */
void confirm_mark_spreading(struct store *owned, const struct change *change);

/* The ids of the associations whose QOS lists were written under that mark, as for stale_find. mark
 * may be NULL. */
const char *confirm_marked_lists(const char *mark);

#endif
