/*
 * The differences between a policy and the database. Planning is pure: it reads no file, asks no
 * daemon, and changes none of its input. For example, under
 *
 *   AccountName=bio Parent=root UserCap=cpu=16
 *
 *   association  GrpTRES in slurmdbd  the record says     the plan
 *   ada in bio   cpu=8                steward wrote 8     changes: cpu=16
 *   bob in bio   unset                nothing             changes: cpu=16
 *   cy in bio    cpu=64               nothing             kept: an admin set that by hand
 *   di in chem   cpu=4                steward wrote 4     changes: unset, as no line wants it now
 *
 * The planner copies the database into plan.after. Each pass of plan_create then works out what the
 * policy wants of some values and, where the record of ownership lets it, puts them into that copy
 * and lists the change. So a pass sees the site as the earlier passes will leave it.
 */
#ifndef STEWARD_PLAN_H
#define STEWARD_PLAN_H

#include "common/access/grant_record.h"
#include "common/budget/balances.h"
#include "common/plan/change.h"
#include "common/site/job.h"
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
	struct site_assoc assoc; /* its values count as set by hand */
	const char *cause;       /* FILE:LINE, or NULL */
};

struct plan_input {
	const struct view *view;
	const struct site *database; /* with all users */
	const struct site *cluster;  /* from slurmctld, for its layout and TRES */
	const struct store *owned;
	struct plan_options options;
	const struct addition *additions; /* passed over where the database has them */
	size_t addition_count;
	/* Unless NULL, what the name service has just told an admin's verb: by user, a struct
	 * member_answer. Doubts about these users count, however many there are. */
	const struct map *answers;
	const struct balances *balances; /* of the last look; may be NULL */
	time_t now;
	/* Unless NULL, all of the cluster's. Only a plan with lowering_later depends on them. */
	const struct jobs *jobs;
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
	 * children. Then the values, mostly association by association. */
	struct changes changes;
	struct changes kept, adopted;
	struct site *after; /* the database as it will be, but for new exception QOS */

	struct map lowering_later; /* exception QOS that wait for older jobs: see lowering.h */
	struct balances *budgets;  /* with what is spent and booked, unless read_at is 0 */

	struct lapse *lapses; /* old and new */
	size_t lapse_count;
	/* Open associations that the plan closes, or that close unless the name service shows their
	 * users in another group that is granted them. */
	size_t closing_count;
	struct adopted_grant *grants;
	size_t grant_count;

	struct names errors;   /* lines that cannot hold: what depends on them stays as it is */
	struct names problems; /* what keeps the policy from holding, errors included */
	struct names warnings; /* what planning comes across; advice.h has more */

	struct record_update *updates;
	size_t update_count;
	struct arena arena;
};

/* The plan must not outlive the view. The rest of the input may go. */
struct plan *plan_create(const struct plan_input *input);
void plan_destroy(struct plan *plan);

/* Settles, prunes and adopts records, as the plan found them. The caller commits, and has held
 * the writer's lock since before the database was read. */
void plan_update_records(const struct plan *plan, struct store *owned);

/* Values set by hand that no line speaks of. The caller frees the items. */
struct changes plan_list_unmentioned(const struct plan *plan, const struct store *owned);

/* How many values go with nothing in their place. */
size_t plan_count_removals(const struct plan *plan);

#endif
