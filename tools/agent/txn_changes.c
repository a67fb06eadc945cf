#include "tools/agent/txn_changes.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/state/ownership.h"
#include "tools/slurm/session.h"

/* The daemons filter by this many names at most. Past a few such groups, reading all costs less;
 * and sooner for changed rows, which are read several times while a new one is read until it shows.
 */
enum { GROUP_ROWS = 200, MOST_NEW_ROWS = 1000, MOST_CHANGED_ROWS = 100 };

/* NULL unless each row still exists, and is a user's. */
static struct site *find_rows(struct database *db, const uint32_t *ids, size_t count)
{
	struct error err;
	struct site *rows = database_load_ids(db, ids, count, &err);

	if (rows && rows->assoc_count == count && !rows->account_count)
		return rows;
	site_destroy(rows);
	return NULL;
}

/* A value that passes for hand-set and yet has a record: one that has to go, or to be saved. */
static bool has_stray_record(const struct writer *writer, const struct change *kept)
{
	if (!kept->holder.assoc || !kept->holder.assoc->user)
		return false;

	char *key = ownership_key(kept->holder, &kept->before);
	const bool recorded = store_get(writer->owned, key) || store_get(writer->overdue, key);

	free(key);
	return recorded;
}

/* The plan drops the records of all the users whom it was not shown, which means nothing. */
static bool finds_work(const struct plan *plan, const struct writer *writer)
{
	bool found = plan->changes.count || plan->problems.count;

	for (size_t i = 0; !found && i < plan->update_count; i++)
		found = plan->updates[i].entry != NULL;
	for (size_t i = 0; !found && i < plan->kept.count; i++)
		found = has_stray_record(writer, &plan->kept.items[i]);
	return found;
}

static bool are_in_order(struct writer *writer, const struct site *rows)
{
	const char **users = site_list_users(rows->assocs, rows->assoc_count);
	const struct scope scope = {.users = users, .user_count = rows->assoc_count};
	struct error err;
	struct site *part = database_load(writer->db, &scope, &err);

	free(users);
	/* The record after the rows, since a writer records a value before it writes it. */
	if (!part || !site_find_account(part, "root") || !store_refresh(writer->owned, &err)) {
		site_destroy(part);
		return false;
	}

	struct plan *plan = plan_create(&(struct plan_input){.view = writer->view,
	                                                     .database = part,
	                                                     .cluster = writer->cluster,
	                                                     .owned = writer->owned,
	                                                     .options.lacks_users = true});
	struct names reach = {0};

	plan_advise_reach(plan, writer->view, writer->cluster, reach_promised(writer->view), 0,
	                  &reach);

	const bool in_order = !finds_work(plan, writer) && !reach.count;

	names_clear(&reach);
	plan_destroy(plan);
	site_destroy(part);
	return in_order;
}

static bool lists_cap_qos(const struct site *rows)
{
	for (size_t i = 0; i < rows->assoc_count; i++)
		if (rows->assocs[i].cap_qos)
			return true;
	return false;
}

void txn_changes_follow(struct writer *writer, struct task *task)
{
	struct txn_changes *changes = &task->poll_database.changes;
	bool *needs_plan = &task->poll_database.needs_plan;

	changes->is_broad |=
		changes->row_count > (changes->has_modified ? MOST_CHANGED_ROWS : MOST_NEW_ROWS);
	for (size_t first = 0; !changes->is_broad && first < changes->row_count;
	     first += GROUP_ROWS) {
		struct site *rows = find_rows(writer->db, changes->row_ids + first,
		                              MIN(changes->row_count - first, GROUP_ROWS));

		changes->is_broad = !rows;
		if (!rows)
			break;
		*ARRAY_ADD(task->poll_database.groups, task->poll_database.group_count) = rows;
		/* A changed entry may call for waiting jobs to move, which follows a whole plan. */
		*needs_plan = *needs_plan || !task->poll_database.checks_rows ||
		              (changes->has_modified && lists_cap_qos(rows)) ||
		              !are_in_order(writer, rows);
	}
	*needs_plan |= changes->is_broad;
}
