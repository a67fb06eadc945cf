/* Whether a group line could help a job. Only the agent can tell who is in which group. */
#ifndef STEWARD_GRANTABLE_H
#define STEWARD_GRANTABLE_H

#include "plugins/decide/choice.h"

/* With an association in this account; ROW_NONE stands for one that does not exist yet. */
bool grantable_account(const struct placement *place, uint32_t account);
bool grantable_any(const struct placement *place);

/* With an account that would be chosen before this one. */
bool grantable_before(const struct placement *place, struct choice choice);

#endif
