/* Admins block a user with a limit of 0, on their associations, an account or a QOS. A new
 * association would not have it. What the policy itself sets to 0 is no such block: the policy
 * holds a new association too, as far as it is meant to. */
#ifndef STEWARD_BLOCKS_H
#define STEWARD_BLOCKS_H

#include "common/access/grant.h"

/* Drops the grants that would get the user round a block on this cluster. False if none is left,
 * and then why_none says so to the user. */
bool blocks_respect(const struct grant_query *query, struct grants *grants, struct error *why_none);

/* Whether the user has associations on these other clusters, and each has a block of its own. */
bool blocks_hold_elsewhere(const struct view *view, struct site *const *sites, size_t site_count,
                           const struct identity *who, struct error *why);

#endif
