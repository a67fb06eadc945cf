/* What the planner's files share. Each step reads and changes plan->after. */
#ifndef STEWARD_PLANNER_H
#define STEWARD_PLANNER_H

#include "common/caps/totals.h"
#include "common/plan/plan.h"
#include "common/policy/desired.h"

struct planner {
	const struct plan_input *input;
	struct plan *plan;
	struct site *site; /* plan->after */
	struct limits *limits;
	bool rebuilding; /* the record was lost, and this is the first plan since */
	bool has_desired_values;

	/* Indexes of account rows, each after its parent. */
	size_t *top_down, reachable;

	/* See closing.h. The array goes by row, once the rows have their places. */
	struct map closings;
	struct row_closing **closings_by_row;
	struct map left_by_lines; /* by account, the rows whose group line has ended or gone */

	uintptr_t *live; /* the addresses of the records that still stand for something */
	size_t live_count;
	bool *has_users; /* by account row */
};

/* ownership_rule.c. Each gives the row the desired value if it is steward's to give, and tells
 * whether the value that then stands is steward's. */
bool decide_assoc(struct planner *planner, struct site_assoc *assoc, struct desired_value desired);
bool decide_qos(struct planner *planner, struct site_qos *qos, struct desired_value desired);
/* For a value whose line has an error: it stays as it is, and so does its record. */
void decide_hold(struct planner *planner, struct holder holder, enum field field, uint32_t tres_id);
bool decide_may_adopt(const struct planner *planner, struct holder holder, enum field field);

/* A record that is to stand, with this entry. */
void decide_record(struct planner *planner, const char *key, const char *entry);
/* The parent that steward moved the account away from, or NULL. The caller frees it. */
char *decide_former_parent(const struct planner *planner, const struct site_assoc *account);
/* Last of all. */
void decide_unused_records(struct planner *planner);

/* Adds "FILE:LINE: text" to the list, unless it is the last line there. */
void planner_say(struct names *list, const struct origin *origin, const char *format, ...)
	PRINTF_LIKE(3);

/* The index of the account row above a row; SIZE_MAX if there is none. */
size_t planner_parent(const struct planner *planner, const struct site_assoc *assoc);

bool planner_name_clashes(const struct planner *planner, const char *name); /* qos_clash.c */
void plan_qos_additions(struct planner *planner);                           /* partition_qos.c */
void plan_qos_values(struct planner *planner);
void plan_named_qos(struct planner *planner); /* named_qos.c */

/* pool_checks.c. The second reports what a value on the pool's QOS would cancel, and is false if
 * the QOS is to stay as it is. */
void check_unlimited_pools(struct planner *planner);
bool check_pool_value(struct planner *planner, const struct pool *pool,
                      const struct desired_value *desired);

void plan_repeated_counts(struct planner *planner); /* cap_qos_plan.c */
void plan_cap_qos(struct planner *planner);
void plan_tree(struct planner *planner); /* tree.c */
void plan_rows(struct planner *planner); /* rows.c */

/* Totals by the values that are planned so far. site is a view of plan->after with the same
 * indexes, whose rows have what they inherit. Its QOS may be changed before the first user is
 * looked at. */
struct planned_totals {
	struct site site;
	struct totals *totals;
};
void planner_open_totals(struct planner *planner, struct planned_totals *planned);
void planner_close_totals(struct planned_totals *planned);

/* shares.c. A desired value for each account row, by its index. The caller frees them. */
struct desired_value *desired_shares(struct planner *planner);

#endif
