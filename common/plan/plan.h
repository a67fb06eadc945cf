/* The differences between a policy and the database. Planning is pure: it reads no file, asks
 * no daemon, and changes none of its input. */
#ifndef STEWARD_PLAN_H
#define STEWARD_PLAN_H

#include "common/access/grant_record.h"
#include "common/caps/reach_advice.h"
#include "common/policy/view.h"
#include "common/site/value.h"
#include "common/state/store.h"

struct plan_options {
	bool adopt; /* take over values set by hand */
	/* Only some users were read, so the values of accounts and of the partitions' QOS, which
	 * depend on all, stay as they are. */
	bool has_some_users;
	bool lacks_users; /* the same, for a plan that only asks whether there is work */

	/* With adopt, lists that each narrow it unless NULL. An account takes in all below it. */
	const char *adopt_accounts, *adopt_users, *adopt_keys;
};

/* An association or an account that no line of the policy names, such as an enrollment's. */
struct addition {
	struct site_assoc row; /* its values count as set by hand */
	const char *cause;     /* FILE:LINE, or NULL */
};

struct plan_input {
	const struct view *view;
	const struct site *database; /* with all users */
	const struct site *cluster;  /* from slurmctld, for its layout and TRES */
	const struct store *owned;
	struct plan_options options;
	const struct addition *additions; /* those that the database has are passed over */
	size_t addition_count;
	/* Unless NULL, what the name service has just told an admin's verb: by user, a struct
	 * member_answer. Doubts about these users count, however many there are. */
	const struct map *answers;
	time_t now;
};

enum change_kind {
	CHANGE_ADD,    /* a user's row, a QOS, or an account, whose parent is in after */
	CHANGE_REMOVE, /* in no plan: a user's row, or a cap QOS */
	CHANGE_SET,
	CHANGE_KEEP,   /* none: before was set by hand, and after is the policy's */
	CHANGE_ADOPT,  /* none in the database: a value equal to the policy's becomes steward's */
	CHANGE_REPEAT, /* in no plan: the value is written as it stands (stale.h) */
};

/* When a limit on size or time changes, slurmctld tests the row's waiting jobs as new ones. Under a
 * submit limit of 0 they fail, and a hold by their user turns into an admin's. So such a limit is
 * written by itself, before a row closes or after it opens. */
enum turn { TURN_EARLY = -1, TURN_USUAL, TURN_LATE };

struct change {
	enum change_kind kind;
	struct holder holder; /* a row of plan.after; its id is 0 if the plan adds it */
	struct setting before, after;
	const struct origin *origin; /* NULL if the value's line is gone */
	const char *cause;           /* for the audit log, where there is no origin */
	const char *original;        /* for ownership_intend */
	bool is_for_access;          /* it closes or opens the row, or follows from that */
	enum turn turn;
};

struct changes {
	struct change *items;
	size_t count;
};

struct record_update {
	const char *key, *entry; /* a NULL entry drops the record */
};

/* Their names are interned in plan.after. */
struct lapse {
	const char *user, *account, *partition, *why;
	bool is_new; /* no plan has listed it before */
};

struct adopted_grant {
	const char *user, *account, *partition, *group;
};

struct plan {
	/* In an order in which they can be made: QOS and accounts first, parents before their
	 * children. Then the values, mostly with those of one row together. */
	struct changes changes;
	struct changes kept, adopted;
	struct site *after; /* the database as it will be, but for new cap QOS */

	struct lapse *lapses;              /* old and new */
	size_t lapse_count, closing_count; /* the second of open ones that it closes, or that the
	                                      name service may */
	struct adopted_grant *grants;
	size_t grant_count;

	struct names errors;   /* lines that cannot hold: what depends on them stays as it is */
	struct names problems; /* what keeps the policy from holding, errors included */
	struct names warnings; /* those that planning comes across; advice.h has more */

	struct record_update *updates;
	size_t update_count;
	struct arena arena;
};

/* The plan must not outlive the view. The rest of the input may go. */
struct plan *plan_create(const struct plan_input *input);
void plan_destroy(struct plan *plan);

/* Who could exceed their cap once the plan is carried out: see advise_reach. */
void plan_advise_reach(const struct plan *plan, const struct view *view, const struct site *cluster,
                       enum reach_scope scope, size_t most_named, struct names *advice);

/* Settles, prunes and adopts records, as the plan found them. The caller commits, and has held
 * the writer's lock since before the database was read. */
void plan_update_records(const struct plan *plan, struct store *owned);

/* Values set by hand that no line speaks of. The caller frees the items. */
struct changes plan_list_unmentioned(const struct plan *plan, const struct store *owned);

/* How many values go with nothing in their place. */
size_t plan_count_removals(const struct plan *plan);

/* True for an addition, a removal or a move, after which the database must be read and planned
 * again. */
bool change_is_structural(const struct change *change);
/* False for a cap QOS and an entry for one, which are steward's by name, and for a default account.
 */
bool change_has_record(const struct change *change);
struct label change_cause(const struct change *change); /* "FILE:LINE" */

#endif
