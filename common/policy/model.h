/* A policy as the files of this folder see it: its lines, and the values on each. */
#ifndef STEWARD_POLICY_MODEL_H
#define STEWARD_POLICY_MODEL_H

#include "common/base/map.h"
#include "common/base/memory.h"
#include "common/policy/budget_rules.h"
#include "common/policy/keys.h"
#include "common/policy/view.h"

enum {
	MAX_POLICY_BYTES = 16 * 1024 * 1024,
	MAX_LINE_BYTES = 64 * 1024,
	MAX_INCLUDE_DEPTH = 8,
	MAX_INCLUDES = 10000,
	MAX_NAME_BYTES = 255,      /* slurmdbd keeps names as tinytext */
	MAX_CONDITION_NAMES = 256, /* in Cluster= or Partition=, which multiply a line's values */
	MAX_FAULTS = 100,
};

/* One value. UserCap gives one for each TRES, and a user's DefaultAccount one for each partition.
 */
struct pair {
	const struct key *key;
	const struct line *line;
	const char *qualifier; /* that TRES or partition, else NULL */
	const char *text;      /* NULL for a number, and for "none" or "all" */
	uint64_t number;
	enum quantity_kind kind;
	enum period period; /* of a budget */
	unsigned at;        /* the physical line */
};

struct line {
	enum line_kind kind; /* a line of settings is kept as ClusterName=DEFAULT */
	unsigned at;
	const char *file;
	const char *name; /* NULL for DEFAULT */
	const char *clusters, *partitions, *pool;
	const uint32_t *cluster_ids;
	const struct pair *pairs;
	uint32_t cluster_count, pair_count;
	day_t from, until;
	size_t order;
};

struct policy {
	struct arena arena;
	struct line **lines; /* in the file's order */
	size_t line_count;
	struct line **sorted;   /* by subject, then in the file's order */
	struct map cluster_ids; /* each name in a Cluster= list, numbered from 1 */
	bool has_budgets;
	char *packed;
	size_t packed_size;
};

/* The id of every cluster that no Cluster= list names. */
enum { OTHER_CLUSTER = 0 };

bool line_is_for_cluster(const struct line *line, uint32_t cluster_id);
/* The same by name, for which a ClusterName line must also be about that cluster or DEFAULT. */
bool line_names_cluster(const struct line *line, const char *cluster);
bool line_is_for_time(const struct line *line, uint64_t time); /* as day_start gives it */
bool line_is_for_day(const struct line *line, day_t day);
/* Of two lines that apply and set the same thing, the higher rank wins. */
unsigned line_rank(const struct line *line);
/* The first pair with this key, or NULL. */
const struct pair *line_pair(const struct line *line, const char *key_name);

/* Fills policy->sorted. */
void lines_sort(struct policy *policy);
/* The index in policy->sorted after the last line that has the same subject as the first. */
size_t lines_subject_end(const struct policy *policy, size_t first);

/* A budget without a period. */
bool pair_is_allocation(const struct pair *pair);
bool line_has_allocation(const struct line *line);

/* Orders pairs by what they set: 0 if that is the same thing. */
int pair_compare_target(const struct pair *a, const struct pair *b);

/* Where errors go. Once stopped, it takes no more, and whoever looks for them can give up. */
struct faults {
	struct names *lines;
	size_t count;
	bool stopped;
};

/* With at 0, the fault is the whole file's. */
void fault_add(struct faults *faults, const char *file, unsigned at, const char *format, ...)
	PRINTF_LIKE(4);

/* Checks between lines. All need policy->sorted. */
void conflicts_find(const struct policy *policy, struct faults *faults);
void cycles_find(const struct policy *policy, struct faults *faults);
void pool_faults_find(const struct policy *policy, struct faults *faults);

/* The value alone, as a policy would have it: "cpu=32", "2/core". The caller frees it. */
char *pair_text(const struct pair *pair);

#endif
