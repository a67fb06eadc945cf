/* One limit with its use and its source, as explain, tree and waiting show it. Each builds its
 * report as JSON and prints the text from that, so the two forms cannot disagree. */
#ifndef STEWARD_LIMIT_ENTRY_H
#define STEWARD_LIMIT_ENTRY_H

#include "common/limits/job_limits.h"
#include "common/site/viewer.h"
#include "tools/report/output.h"

struct limit_entry {
	const char *name;   /* "cpu", "MaxWall" */
	const char *holder; /* "account lab"; NULL where the list's heading names it */
	enum field field;
	uint32_t tres_id;
	uint64_t value;  /* AMOUNT_UNSET: unlimited */
	uint64_t in_use; /* AMOUNT_UNSET: nothing is counted, or the asker may not see it */
	const char *source;
	bool hides_value;
};

/* Fills in a new object, and returns it. */
struct json_object *limit_entry_put(struct json_object *entry, const struct limit_entry *limit);
/* The same for a job's limit, as far as the viewer may see it. */
void job_limit_put(struct json_object *entry, const struct site *site, const struct viewer *viewer,
                   const struct job_limit *limit, const char *source);

/* A line for each entry of the list that parent has under key: "cpu  6 in use of 8 (SOURCE)". */
void limit_entries_print(FILE *out, int indent, struct json_object *parent, const char *key);

#endif
