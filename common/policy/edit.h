/* What an edit would do by mistake, judged by the policy before it. site is from slurmctld, with
 * all users. */
#ifndef STEWARD_POLICY_EDIT_H
#define STEWARD_POLICY_EDIT_H

#include "common/policy/view.h"
#include "common/site/site.h"

/* Finds each name that the site lacks and the edit puts in place of a similar one that the site
 * has: "physcs" for "physics". By itself such a line could be for another cluster, or make a new
 * account, so only the edit shows the mistake. Adds "FILE:LINE: cause and cure" for each. */
void edit_find_misspellings(const struct policy *before, const struct policy *after,
                            const struct site *site, struct names *faults);
/* The only users whom that site must have. */
struct names edit_list_changed_users(const struct policy *before, const struct policy *after);

/* How many users would have a limit lifted because its line is gone, so that a looser one from
 * further up holds, or none. A line that gives a higher value says what it means, and counts for
 * nobody. */
size_t edit_count_freed_users(const struct view *before, const struct view *after,
                              const struct site *site);

#endif
