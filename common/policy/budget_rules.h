/* What a policy says about budgets on one cluster and day. They are not in the view, which has
 * only the lines in force: an allocation also holds outside its dates, when it lets nothing start.
 *
 * An account is given with all those above it, nearest first: "physics,labs,root". */
#ifndef STEWARD_BUDGET_RULES_H
#define STEWARD_BUDGET_RULES_H

#include "common/policy/view.h"

enum period { PERIOD_NONE, PERIOD_WEEK, PERIOD_2W, PERIOD_MONTH, PERIOD_QUARTER, PERIOD_YEAR };

/* As a policy spells it after the '/'. "" for PERIOD_NONE. */
const char *period_name(enum period period);

struct budget_rule {
	uint64_t minutes;
	enum period period;   /* PERIOD_NONE: one allocation, for the dates in origin */
	day_t period_start;   /* 0 if no line gives one */
	bool demotes;         /* WhenSpent=demote */
	struct origin origin; /* has only the file, the line and the dates */
};

/* On any cluster or day. policy may be NULL. */
bool policy_has_budgets(const struct policy *policy);

/* The result must not outlive the policy. */
struct budget_rules *budget_rules_create(const struct policy *policy, const char *cluster,
                                         day_t day);
void budget_rules_destroy(void *pointer); /* also fits map_clear */

/* Each TRES that some budget is in. */
const struct names *budget_rules_tres(const struct budget_rules *rules);

/* False where there is no budget in that TRES, or it is unlimited. */
bool budget_of_account(const struct budget_rules *rules, const char *accounts, bool has_users,
                       const char *tres, struct budget_rule *rule);
bool budget_of_user(const struct budget_rules *rules, const char *user, const char *accounts,
                    const char *tres, struct budget_rule *rule);

#endif
