/*
 * Which associations a policy grants one user. For example, ada's primary group is bio, she is in
 * cs101 too, and the policy has
 *
 *   GroupName=DEFAULT Account=%g Parent=labs
 *   GroupName=cs101   Account=cs101 Until=2027-06-30
 *
 * The lines offer her bio, as her default account, and cs101 (lines.h). grant_decide drops from
 * that
 *
 *   what she has already, unless it has lapsed;
 *   everything, if MinUid, AllowGroups or DenyUsers keep her out;
 *   what her job does not need, if she has an account already;
 *   what an admin has removed (seen.h), and what would get her round a block (blocked.h).
 *
 * Her first job gets both accounts, and a record keeps which group gave each (grant_record.h). On
 * 1 July, or once she has left the group, the grant of cs101 lapses (membership.h). The planner
 * then closes that association to new jobs (closure.h), until she returns or an admin removes it.
 */
#ifndef STEWARD_GRANT_H
#define STEWARD_GRANT_H

#include "common/access/grant_query.h"

void identity_clear(struct identity *identity);
void grants_clear(struct grants *grants);

enum grant_outcome {
	GRANT_SOME,         /* to add, to open again, or to make the default */
	GRANT_NOTHING_MORE, /* a known user has all that the policy would give */
	GRANT_REFUSED,      /* reason says why, to the user, and whom to ask */
};

enum grant_outcome grant_decide(const struct grant_query *query, struct grants *grants,
                                struct error *reason);

/* Drops the grants that would bring back a user, an account or an association that query->seen has
 * and the site lacks. False if none is left, and then why_none says so to the user. */
bool grant_respect_removals(const struct grant_query *query, struct grants *grants,
                            struct error *why_none);

/* By MinUid, AllowGroups and DenyUsers. */
bool grant_may_enroll(const struct settings *settings, const struct identity *who,
                      struct error *why_not);

/* Whether the user has no association yet, or only the one that FallbackAccount gives. */
bool grant_is_first(const struct view *view, const struct site *site, const char *user);

/* Ends a refusal with whom to ask. */
void grant_add_contact(const struct view *view, struct error *reason);

/* Whether slurmctld takes this association, which has the user's name in some letter case, to be
 * theirs. If not, reason says what can be done. */
bool grant_assoc_is_own(const struct site_assoc *assoc, const struct identity *identity,
                        struct error *reason);

#endif
