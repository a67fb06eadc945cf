/* What the policy's lines offer a user, before asking what they have or may have. */
#ifndef STEWARD_LINES_H
#define STEWARD_LINES_H

#include "common/access/grant.h"

/* The group lines' associations in the file's order, without repeats. is_default marks those of
 * the primary group. If there is none, why_none says so to the user. */
void lines_offer(const struct grant_query *query, struct grants *offers, struct error *why_none);

/* Adds one association. False if neither the cluster nor the policy has its account, or the
 * cluster lacks its partition. partition and origin may be NULL. */
bool lines_offer_one(const struct grant_query *query, const char *account, const char *partition,
                     const struct origin *origin, struct grants *offers, struct error *why_not);

/* The rest go by names alone, so that no grant lapses because a partition is away or an account has
 * moved. A line for all partitions covers each, and partition may be NULL. */

/* The group of the user's, the primary if it will do, for which a line gives this association. */
const char *lines_granting_group(const struct view *view, const struct identity *who,
                                 const char *account, const char *partition);

/* The last of these rules that gives the association to the group. With a NULL group: to any that
 * a line names. */
const struct group_rule *lines_find(const struct group_rule *rules, size_t count, const char *group,
                                    const char *account, const char *partition);
/* The same for any group that a line names, and any partition. */
const struct group_rule *lines_find_any(const struct group_rule *rules, size_t count,
                                        const char *account);

#endif
