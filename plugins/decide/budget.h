/* Holds a job against the budgets of its user and accounts, as they stood at the agent's last look.
 */
#ifndef STEWARD_DECIDE_BUDGET_H
#define STEWARD_DECIDE_BUDGET_H

#include "plugins/decide/choice.h"
#include "plugins/decide/verdict.h"

/* Whether what is left of each budget covers the job. */
bool budgets_cover(const struct placement *place, const struct assoc_row *assoc,
                   const struct job_request *request);

/* Refuses a job that can never be paid for, and tells one that must wait until when. False, and
 * nothing said, if the budgets cover it. */
bool budgets_judge(const struct placement *place, const struct assoc_row *assoc,
                   const struct job_request *request, struct verdict *verdict);

#endif
