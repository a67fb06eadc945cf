/* Whether an account's Parent line can hold on a cluster. One that cannot leaves the account where
 * it is, with what it inherits there. */
#ifndef STEWARD_PARENTS_H
#define STEWARD_PARENTS_H

#include "common/policy/view.h"
#include "common/site/site.h"

enum parent_fault {
	PARENT_HOLDS, /* or there is no such line */
	PARENT_OF_ROOT,
	PARENT_MISSING,
	PARENT_MAKES_CYCLE,
	PARENT_WAITS, /* for a line further up that has one of these faults */
};

enum parent_fault parent_fault(const struct view *view, const struct site *tree,
                               const char *account);

#endif
