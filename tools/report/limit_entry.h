/* One limit with its use and its source, as explain, tree and waiting show it. Each builds its
 * report as JSON and prints the text from that, so the two forms cannot disagree. */
#ifndef STEWARD_LIMIT_ENTRY_H
#define STEWARD_LIMIT_ENTRY_H

#include "common/budget/balances.h"
#include "common/limits/job_limits.h"
#include "common/site/viewer.h"
#include "tools/report/output.h"

/* Fills in a new object. holder is NULL where the list's heading names it. Of limit, only the
 * field, the TRES, the value and in_use are read; an in_use of AMOUNT_UNSET is left out. */
void limit_entry_put(struct json_object *entry, const char *name, const char *holder,
                     const struct job_limit *limit, const char *source);
/* The same under the limit's own name and holder, as far as the viewer may see it. */
void job_limit_put(struct json_object *entry, const struct site *site, const struct viewer *viewer,
                   const struct job_limit *limit, const char *source);

/* The budget that the limit enforces, or NULL. */
const struct balance *job_limit_budget(const struct site *site, const struct job_limit *limit);

/* A line for each entry of the list that parent has under key: "cpu  6 in use of 8 (SOURCE)". */
void limit_entries_print(FILE *out, int indent, struct json_object *parent, const char *key);

/* A budget's amount, in the unit of "steward balance". */
struct label limit_entry_hours(uint64_t minutes);

#endif
