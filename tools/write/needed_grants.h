/* Which of the associations that a known user lacks their jobs would use. */
#ifndef STEWARD_NEEDED_GRANTS_H
#define STEWARD_NEEDED_GRANTS_H

#include "common/access/grant.h"

/* For mark_needed in struct grant_query. */
void needed_grants_mark(const struct grant_query *query, struct grants *grants);

#endif
