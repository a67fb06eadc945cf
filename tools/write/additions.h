/* Adds users' associations, for enrolling and for moving. The planner gives them their limits, so
 * that no association ever exists without, and says which accounts and exception QOS must be there
 * first.
 */
#ifndef STEWARD_ADDITIONS_H
#define STEWARD_ADDITIONS_H

#include "common/plan/plan.h"
#include "tools/write/commit.h"

struct additions {
	struct addition *items;
	struct error **why; /* for each, or NULL: gets the cause if its association is refused */
	size_t count;
};

/* One user's associations must follow each other. */
void additions_add(struct additions *additions, const struct site_assoc *assoc, const char *cause,
                   struct error *why);

/* Under the writer's lock. options->fresh has the users' associations, and no more users. Clears
 * the list.
 */
bool additions_commit(struct writer *writer, struct additions *additions,
                      const struct commit_options *options, struct commit_result *result,
                      struct error *err);

#endif
