/* The end of access, as the planner sees it. lapses.c finds what is to become of each row, zeros.c
 * closes and opens rows, and kept_limits.c keeps the end of a line from loosening anything. */
#ifndef STEWARD_CLOSING_H
#define STEWARD_CLOSING_H

#include "common/plan/planner.h"

enum keeping {
	KEEP_NOTHING,
	KEEP_TIGHTER, /* what is left of a class that has ended: only its own lines loosen it */
	KEEP_ALL,     /* its jobs finish under the limits that they had */
};

enum { ZERO_COUNT = 5 };

struct row_closing {
	const char *closed_for;  /* lapsed or being removed; in the plan's arena */
	const char *blocked_for; /* likewise */
	enum keeping keeping;
	bool is_being_removed, is_by_primary_group, wants_default;

	/* For each of the limits that close a row. */
	enum zero_state { ZERO_NONE, ZERO_STANDS, ZERO_LIFTED, ZERO_RESTORED } zeros[ZERO_COUNT];
	size_t liftings[ZERO_COUNT]; /* where the change stands in the plan */
};

/* lapses.c. Before the tree is planned, while the site's rows are the database's. */
void plan_lapses(struct planner *planner);
/* Never NULL. It lives as long as the planner does. */
struct row_closing *planner_closing(struct planner *planner, const struct site_assoc *row);
void plan_default_accounts(struct planner *planner);

/* zeros.c. The first comes before all other values, and the last after them. */
void plan_zeros(struct planner *planner);
bool zeros_decide(struct planner *planner, struct site_assoc *row,
                  const struct desired_value *desired, bool *granted);
void plan_zeros_end(struct planner *planner);

/* kept_limits.c */
void plan_ended_classes(struct planner *planner);
bool kept_limits_hold(struct planner *planner, const struct site_assoc *row,
                      const struct desired_value *desired);
void plan_inherited_limits(struct planner *planner);

#endif
