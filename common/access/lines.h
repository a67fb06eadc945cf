/* What the policy's lines offer a user, before asking what they have or may have. */
#ifndef STEWARD_LINES_H
#define STEWARD_LINES_H

#include "common/access/grant_query.h"

/* The group lines' associations in the file's order, without repeats. is_default marks what the
 * primary group gives. If there is none, why_none says so to the user. */
void lines_offer(const struct grant_query *query, struct grants *offers, struct error *why_none);

/* Adds one association. False if neither the cluster nor the policy has its account, or the
 * cluster lacks its partition. partition and origin may be NULL. */
bool lines_offer_one(const struct grant_query *query, const char *account, const char *partition,
                     const struct origin *origin, struct grants *offers, struct error *why_not);

/* Calls visit for each account and partition (NULL: any) that the group lines could give someone,
 * so that the hook makes a known user wait only where that can help. account is NULL where a
 * line can create accounts with names that are not known beforehand. */
typedef void grant_visitor(const char *account, const char *partition, void *context);
void lines_each_possible(const struct view *view, const struct site *site, grant_visitor *visit,
                         void *context);

/* The rest go by names alone, so that no grant lapses because a partition is away or an account has
 * moved. A line for all partitions covers each, and partition may be NULL. */

/* Which of the user's groups a line gives this association to, the primary one by preference. NULL
 * if there is none. */
const char *lines_granting_group(const struct view *view, const struct identity *who,
                                 const char *account, const char *partition);

/* The last of these rules that gives the association to the group. With a NULL group, any
 * line will do but GroupName=DEFAULT. */
const struct group_rule *lines_find(const struct group_rule *rules, size_t count, const char *group,
                                    const char *account, const char *partition);
/* The same for any group that a line names, and any partition. */
const struct group_rule *lines_find_any(const struct group_rule *rules, size_t count,
                                        const char *account);

#endif
