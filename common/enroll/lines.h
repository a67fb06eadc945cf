/* What the policy's lines offer a user, before asking what they have or may have. */
#ifndef STEWARD_LINES_H
#define STEWARD_LINES_H

#include "common/enroll/grant.h"

/* The group lines' associations in the file's order, without repeats. is_default marks those of
 * the primary group. If there is none, why_none says so to the user. */
void lines_offer(const struct grant_query *query, struct grants *offers, struct error *why_none);

/* Adds one association. False if neither the cluster nor the policy has its account, or the
 * cluster lacks its partition. partition and origin may be NULL. */
bool lines_offer_one(const struct grant_query *query, const char *account, const char *partition,
                     const struct origin *origin, struct grants *offers, struct error *why_not);

#endif
