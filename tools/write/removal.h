/* Removes users' associations:
 *
 *   record the removal, close the row and move the default off it, see its jobs end, delete it.
 *
 * Each step may be taken again, so whoever comes next finishes the work: the verb or the agent. */
#ifndef STEWARD_REMOVAL_H
#define STEWARD_REMOVAL_H

#include "tools/write/writer.h"

/* With had_lapsed, a row that has opened again meanwhile is passed over. */
bool removal_begin(struct writer *writer, const struct site_assoc *rows, size_t count, bool cancels,
                   bool had_lapsed, struct error *err);

/* Takes the user's recorded removals as far as they can go now. */
bool removal_advance(struct writer *writer, const char *user, struct error *err);
/* Whether that may get anywhere. usage is from slurmctld, with the user's rows and their use. */
bool removal_has_work(const struct writer *writer, const struct site *usage, const char *user);

/* For the agent: a short spell of work on all of them. Asks slurmdbd nothing while they all wait
 * for jobs. turn, zero at first, keeps one that is stuck from starving the others. */
bool removal_resume(struct writer *writer, size_t *turn, struct error *err);

#endif
