/* Which of the associations that a known user lacks their jobs would use. */
#ifndef STEWARD_NEEDED_H
#define STEWARD_NEEDED_H

#include "common/access/grant.h"

/* Sets is_needed on each grant, for query->need. */
void needed_mark(const struct grant_query *query, struct grants *grants);

#endif
