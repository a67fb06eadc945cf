/* The two ways to block a user. A Blocked line of the policy holds for new associations too. A
 * limit of 0 that an admin has set by hand, on the user's associations, an account or a QOS, would
 * not, so enrollment looks for those. A 0 that the policy sets is no such block. */
#ifndef STEWARD_BLOCKED_H
#define STEWARD_BLOCKED_H

#include "common/access/grant_query.h"

bool blocked_any(const struct view *view);

/* A Blocked line, or NULL. blocked_itself finds one about this very user or account, and blocked_by
 * also one about an account above the association. */
const struct text_rule *blocked_itself(const struct view *view, const struct site_assoc *assoc);
const struct text_rule *blocked_by(const struct view *view, const struct site *site,
                                   const struct site_assoc *assoc);

/* "user bob is blocked until 2027-01-31: REASON". */
struct error blocked_text(const struct text_rule *rule);

/* False if the grant would get the user round a block by hand on this cluster: one in its account,
 * or one on each of their open associations. why_not then says so to the user. */
bool blocked_allows_grant(const struct grant_query *query, const struct grant *grant,
                          struct error *why_not);

/* Whether the user has associations on these other clusters, and each has a block by hand. */
bool blocked_elsewhere(const struct view *view, struct site *const *sites, size_t site_count,
                       const struct identity *who, struct error *why);

#endif
