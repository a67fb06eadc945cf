/* What an admin removed stays removed. */
#ifndef STEWARD_REMOVALS_H
#define STEWARD_REMOVALS_H

#include "common/access/grant.h"

/* Drops the grants that would bring back a user, an account or an association that query->seen has
 * and the site lacks. False if none is left, and then why_none says so to the user. */
bool removals_respect(const struct grant_query *query, struct grants *grants,
                      struct error *why_none);

#endif
