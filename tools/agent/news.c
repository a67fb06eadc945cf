#include "tools/agent/news.h"

#include <stdlib.h>

#include "common/plan/ownership.h"
#include "common/plan/plan.h"
#include "tools/agent/watcher.h"

/* The daemons filter by this many names at most. Past a few such groups, reading all costs less. */
enum { GROUP_ROWS = 200, MOST_ROWS = 1000 };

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
	                                                     .owned = writer->owned});
	struct names reach = {0};

	if (writer->view->settings.cap_scope == CAP_SCOPE_USER)
		plan_advise_reach(plan, writer->view, writer->cluster, 0, &reach);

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

bool news_is_bulk(const struct txn_changes *news)
{
	return !news->is_broad && news->has_modified && news->row_count >= GROUP_ROWS;
}

bool news_follow(struct writer *writer, const struct txn_changes *news)
{
	bool is_narrow = !news->is_broad && news->row_count <= MOST_ROWS, in_order = true;

	for (size_t first = 0; is_narrow && first < news->row_count; first += GROUP_ROWS) {
		const size_t left = news->row_count - first;
		struct site *rows = find_rows(writer->db, news->row_ids + first,
		                              left < GROUP_ROWS ? left : GROUP_ROWS);

		is_narrow = rows != NULL;
		if (is_narrow) {
			watcher_expect_rows(rows->assocs, rows->assoc_count,
			                    news->has_modified ? ECHO_CHANGED : ECHO_ADDED);
			/* Such a change may call for waiting jobs to move, which follows a whole
			 * plan. */
			in_order = in_order && !(news->has_modified && lists_cap_qos(rows)) &&
			           are_in_order(writer, rows);
		}
		site_destroy(rows);
	}
	if (!is_narrow)
		watcher_expect_change();
	return !is_narrow || !in_order;
}
