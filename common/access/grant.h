/* Which associations a policy grants one user. */
#ifndef STEWARD_GRANT_H
#define STEWARD_GRANT_H

#include "common/base/names.h"
#include "common/policy/view.h"
#include "common/site/site.h"
#include "common/state/store.h"

/* A user as the name service spells them. */
struct identity {
	uid_t uid;
	gid_t gid;
	char *name;
	char *primary_group; /* the passwd entry's; NULL if that gid has no name */
	struct names groups; /* all of them, the primary too */
};

void identity_clear(struct identity *identity);

/* What a job that found no association asked for. */
struct job_need {
	const char *account;    /* NULL: any */
	const char *partitions; /* a list, in which the default has been filled in */
	const char *qos, *reservation;
	/* There is no job yet. Asks for the accounts that one would get in place of the user's own.
	 */
	bool is_ahead;
};

/* Owns its strings, so that it can outlive the policy. */
struct grant {
	char *account;
	char *partition; /* or NULL */
	char *parent;    /* set if the account is to be created */
	char *cause;     /* FILE:LINE */
	bool is_default, is_fallback;
	bool is_there;      /* the row is, though closed or not the default */
	bool moves_default; /* the primary group has changed, and this is the new one's account */
	bool is_needed;     /* by the job: see mark_needed */
};

struct grants {
	struct grant *items;
	size_t count;
};

void grants_clear(struct grants *grants);

struct grant_query {
	const struct view *view;
	const struct site *site; /* from slurmctld, with this user's rows fresh */
	const struct identity *identity;
	/* Narrows what a known user gets. NULL asks for all, which a new user gets in any case. */
	const struct job_need *need;
	/* With a need: sets is_needed on each grant that the job would use. */
	void (*mark_needed)(const struct grant_query *query, struct grants *grants);
	const struct store *seen; /* see seen.h. NULL brings back what an admin removed. */
	bool user_was_deleted;    /* from slurmdbd as a whole; counts only with seen */
	/* Unless NULL, the one association that an admin asks for, in place of the group lines'. */
	const char *account, *partition;
	bool for_admin; /* who is told more, and not whom to ask */
};

enum grant_outcome {
	GRANT_SOME,         /* to add, to open again, or to make the default */
	GRANT_NOTHING_MORE, /* a known user has all that the policy would give */
	GRANT_REFUSED,      /* reason says why, to the user, and whom to ask */
};

enum grant_outcome grant_decide(const struct grant_query *query, struct grants *grants,
                                struct error *reason);

/* Keeps those that pass, with a default among them if there was one. False if none is left, and
 * then why_none is the first one's reason. */
typedef bool grant_test(const struct grant_query *query, const struct grant *grant,
                        struct error *why_not);
bool grants_keep(const struct grant_query *query, struct grants *grants, grant_test *passes,
                 struct error *why_none);

/* By MinUid, AllowGroups and DenyUsers. */
bool grant_may_enroll(const struct settings *settings, const struct identity *who,
                      struct error *why_not);

/* Whether the user has no association yet, or only the one that FallbackAccount gives. */
bool grant_is_first(const struct view *view, const struct site *site, const char *user);

/* Ends a refusal with whom to ask. */
void grant_add_contact(const struct view *view, struct error *reason);

/* Whether slurmctld takes this row, which has the user's name in some letter case, for theirs.
 * If not, reason says what can be done. */
bool grant_row_is_own(const struct site_assoc *row, const struct identity *identity,
                      struct error *reason);

/* Calls visit for each account and partition (NULL: any) that the group lines could give someone,
 * so that the hook makes a known user wait only where that can help. account is NULL where a
 * line can create accounts with names that are not known beforehand. */
typedef void grant_visitor(const char *account, const char *partition, void *context);
void grant_each_possible(const struct view *view, const struct site *site, grant_visitor *visit,
                         void *context);

#endif
