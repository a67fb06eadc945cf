/* One change to the database, as the planner lists it and commit() writes it. */
#ifndef STEWARD_CHANGE_H
#define STEWARD_CHANGE_H

#include "common/policy/view.h"
#include "common/site/value.h"

enum change_kind {
	CHANGE_ADD,    /* a user's association, a QOS, or an account, whose parent is in after */
	CHANGE_REMOVE, /* in no plan: a user's association, or an exception QOS */
	CHANGE_SET,
	CHANGE_KEEP,   /* none: before was set by hand, and after is the policy's */
	CHANGE_ADOPT,  /* none in the database: a value equal to the policy's becomes steward's */
	CHANGE_REPEAT, /* in no plan: the value is written as it stands (stale.h) */
};

/* When a limit on size or time changes, slurmctld tests the association's pending jobs as new ones.
 * Under a submit limit of 0 they fail, and a hold by their user turns into an admin's. So such a
 * limit is written by itself: early, before the association closes, or late, after it opens. */
enum turn { TURN_USUAL, TURN_EARLY, TURN_LATE };

struct change {
	enum change_kind kind;
	struct holder holder; /* in plan.after; its id is 0 if the plan adds it */
	struct setting before, after;
	const struct origin *origin; /* the policy's line; NULL if that is gone */
	const char *cause;           /* for the audit log, where there is no origin */
	const char *original; /* what comes back once steward lets go: see ownership_intend */
	bool is_for_access;   /* it closes or opens the association, or follows from that */
	enum turn turn;
};

struct changes {
	struct change *items;
	size_t count;
};

void changes_add(struct changes *changes, struct change change);

/* A change for access that gives the association this value in place of the one that it has. */
struct change change_for_access(const struct site_assoc *assoc, struct setting after,
                                const char *cause, const char *original);

/* True for an addition, a removal or a new parent, after which the database must be read and
 * planned again. */
bool change_is_structural(const struct change *change);
/* Whether it goes into the record of ownership. A default account does not, and nor do an exception
 * QOS and an association's entry for it, which are steward's by name. */
bool change_has_record(const struct change *change);
struct label change_cause(const struct change *change); /* "FILE:LINE" */

#endif
