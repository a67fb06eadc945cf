/* The question that grant.h answers: which associations is this user to get? */
#ifndef STEWARD_GRANT_QUERY_H
#define STEWARD_GRANT_QUERY_H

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

/* What a job that found no association asked for. */
struct job_need {
	const char *account;    /* NULL: any */
	const char *partitions; /* a list, in which the default has been filled in */
	const char *qos, *reservation;
	/* No job waits for the answer. Asks for each account that a job on some partition would be
	 * given in place of one that the user has. */
	bool is_ahead;
};

/* One association to give. It owns its strings, so that it can outlive the policy. */
struct grant {
	char *account;
	char *partition; /* or NULL */
	char *parent;    /* set if the account is to be created */
	char *cause;     /* FILE:LINE */
	bool is_default, is_fallback;
	bool is_there;      /* it exists, but is closed or is not the default */
	bool moves_default; /* the primary group has changed, and this is the new one's account */
	bool is_needed;     /* by the job: see mark_needed */
};

struct grants {
	struct grant *items;
	size_t count;
};

struct grant_query {
	const struct view *view;
	const struct site *site; /* from slurmctld, with this user's associations fresh */
	const struct identity *identity;
	/* Narrows what a known user gets. NULL asks for all, which a new user gets in any case. */
	const struct job_need *need;
	/* With a need: sets is_needed on each grant that the job would use. */
	void (*mark_needed)(const struct grant_query *query, struct grants *grants);
	const struct store
		*seen;         /* see seen.h. With NULL, what an admin removed is granted again. */
	bool user_was_deleted; /* from slurmdbd as a whole; counts only with seen */
	/* Unless NULL, the one association that an admin asks for, whatever the group lines give.
	 */
	const char *account, *partition;
	bool for_admin; /* an admin asks, and gets a reason for every refusal */
};

#endif
