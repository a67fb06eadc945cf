/* How every report, and the hook, speak of a budget. */
#ifndef STEWARD_BUDGET_WORDING_H
#define STEWARD_BUDGET_WORDING_H

#include "common/budget/balances.h"
#include "common/site/value.h"

/* As a policy has them: the first and the last day, with a time unless that is midnight. */
struct day_text from_text(time_t from);
struct day_text until_text(time_t until);

struct label balance_subject(const struct balance *balance); /* "account physics" */
struct label balance_source(const struct balance *balance);  /* "FILE:LINE" */

/* "the budget of account physics has 12.5 of 100 cpu hours left until 2027-01-31" */
struct label balance_text(const struct balance *balance, bool shows_use);

#endif
