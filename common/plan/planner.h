/* What the planner's passes share. Each reads and changes plan->after; plan.c has their order. */
#ifndef STEWARD_PLANNER_H
#define STEWARD_PLANNER_H

#include "common/plan/plan.h"
#include "common/policy/desired.h"

/* What becomes of the values that steward wrote, once the lines that gave them have ended. */
enum keeping {
	KEEP_NOTHING,
	KEEP_TIGHTER, /* a class has ended: only a line about this very association loosens them */
	KEEP_ALL,     /* it has lapsed, and its jobs finish under the limits that they had */
};

/* zeros.c closes or blocks an association by setting up to five limits to 0. Each has a state. */
enum { ZERO_COUNT = 5 };
enum zero_state {
	ZERO_NONE,     /* steward neither has nor wants a 0 there */
	ZERO_STANDS,   /* it stays, or is about to be set */
	ZERO_LIFTED,   /* it goes, and the policy's value may take its place */
	ZERO_RESTORED, /* it goes, and the value that an admin had set comes back */
};

/* What one pass finds out about an association, for later passes. */
struct assoc_notes {
	size_t user_count;  /* of an account: its users' associations */
	size_t ended_count; /* and how many of them have lost their group line */

	const char *closed_for; /* unless NULL, why it is to take no new job */
	enum keeping keeping;
	bool is_being_removed, is_by_primary_group, wants_default;
	bool is_demoted;                    /* a budget has decided its Priority */
	const struct tres_set *budget_tres; /* and its GrpTRESMins in these */
	enum zero_state zeros[ZERO_COUNT];
	size_t liftings[ZERO_COUNT]; /* with ZERO_LIFTED, the index of that change in the plan */
};

struct planner {
	const struct plan_input *input;
	struct plan *plan;
	struct site *site; /* plan->after */
	struct limits *limits;
	bool rebuilding;         /* the record was lost, and this is the first plan since */
	bool has_desired_values; /* some line has spoken of some value */

	/* The indexes of the accounts that root reaches, each after its parent. */
	size_t *top_down, reachable;

	struct assoc_notes *notes; /* by index in site */

	uint64_t *live; /* the addresses of the records that still stand for something */
	size_t live_count;
};

/* ownership_rule.c. Each sets the desired value if that is steward's to set, and tells whether the
 * value that then stands is steward's. Passes call decide_assoc in place of the first. */
bool decide_open_assoc(struct planner *planner, struct site_assoc *assoc, struct setting desired);
bool decide_qos(struct planner *planner, struct site_qos *qos, struct setting desired);
/* For a value whose line has an error: it stays as it is, and so does its record. */
void decide_hold(struct planner *planner, struct holder holder, enum field field, uint32_t tres_id);
bool decide_may_adopt(const struct planner *planner, struct holder holder, enum field field);

/* A record that is to stand, with this entry. */
void decide_record(struct planner *planner, const char *key, const char *entry);
/* The parent that steward moved the account away from, or NULL. The caller frees it. */
char *decide_former_parent(const struct planner *planner, const struct site_assoc *account);
/* Drops each record that no pass has kept, so it comes last. */
void decide_unused_records(struct planner *planner);

/* Adds "FILE:LINE: text" to the list, unless it is the last line there. */
void planner_say(struct names *list, const struct origin *origin, const char *format, ...)
	PRINTF_LIKE(3);

/* The index of the account above an association; SIZE_MAX if there is none. */
size_t planner_parent(const struct planner *planner, const struct site_assoc *assoc);
/* For an association of planner->site, from plan_new_assocs on. */
struct assoc_notes *planner_notes(const struct planner *planner, const struct site_assoc *assoc);

/* tree.c */
void plan_new_assocs(struct planner *planner);
void plan_tree(struct planner *planner);

/* assoc_values.c. The second is decide_open_assoc, unless the end of access settles the value. */
void plan_assoc_values(struct planner *planner);
bool decide_assoc(struct planner *planner, struct site_assoc *assoc, struct setting desired);

/* budgets.c */
void plan_budgets(struct planner *planner);

/* lapses.c */
void plan_lapses(struct planner *planner);
void plan_default_accounts(struct planner *planner);

/* zeros.c. zeros_decide is true if a 0 settles the desired value, and then sets *is_ours. */
void plan_zeros(struct planner *planner);
bool zeros_decide(struct planner *planner, struct site_assoc *assoc, const struct setting *desired,
                  bool *is_ours);
void plan_zeros_end(struct planner *planner);

/* kept_limits.c. kept_limits_hold is true if the value stays, in spite of the desired one. */
void plan_ended_classes(struct planner *planner);
bool kept_limits_hold(struct planner *planner, const struct site_assoc *assoc,
                      const struct setting *desired);
void plan_inherited_limits(struct planner *planner);

bool planner_name_clashes(const struct planner *planner, const char *name); /* qos_clash.c */
void plan_qos_additions(struct planner *planner);                           /* partition_qos.c */
void plan_qos_values(struct planner *planner);
void plan_named_qos(struct planner *planner); /* named_qos.c */

/* pool_checks.c. The second reports what a value on the pool's QOS would cancel, and is false if
 * the QOS is to stay as it is. */
void check_unlimited_pools(struct planner *planner);
bool check_pool_value(struct planner *planner, const struct pool *pool,
                      const struct setting *desired);

void plan_repeated_counts(struct planner *planner); /* exception_qos.c */
void plan_exception_qos(struct planner *planner);

/* shares.c. A desired value for each account, by its index. The caller frees them. */
struct setting *desired_shares(struct planner *planner);

#endif
