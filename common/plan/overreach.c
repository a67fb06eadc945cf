/* Slurm counts each association against its own GrpTRES, and each QOS against its own
 * MaxTRESPerUser. A user can reach the smaller of the two sums. */
#include <stdlib.h>

#include "common/base/text.h"
#include "common/plan/advice.h"
#include "common/site/access.h"

static uint64_t sum(uint64_t a, uint64_t b)
{
	return b > AMOUNT_UNSET - a ? AMOUNT_UNSET : a + b;
}

struct user_rows {
	const struct site *cluster, *site;
	const struct site_assoc *items;
	size_t count;
};

static bool can_use(const struct user_rows *rows, const struct site_partition *partition)
{
	for (size_t i = 0; partition->takes_jobs && i < rows->count; i++) {
		const struct site_assoc *row = &rows->items[i];

		if ((!row->partition || span_matches(span_of(row->partition), partition->name)) &&
		    access_partition_account(rows->cluster, partition, row->account))
			return true;
	}
	return false;
}

static uint64_t bound_by_partitions(const struct user_rows *rows, uint32_t tres_id)
{
	const struct site *cluster = rows->cluster;
	struct names counted = {0};
	uint64_t bound = 0;

	for (size_t i = 0; i < cluster->partition_count && bound != AMOUNT_UNSET; i++) {
		const struct site_partition *partition = &cluster->partitions[i];
		const struct site_qos *qos =
			partition->qos ? site_find_qos(rows->site, partition->qos) : NULL;

		if (!can_use(rows, partition) || (qos && names_has(&counted, qos->name)))
			continue;
		bound = sum(bound,
		            qos ? tres_set_get(qos->max_tres_per_user, tres_id) : AMOUNT_UNSET);
		if (qos)
			names_add(&counted, qos->name);
	}
	names_clear(&counted);
	return bound;
}

static bool overreaches(const struct user_rows *rows, uint32_t tres_id, struct overreach *found)
{
	*found = (struct overreach){rows->items[0].user, tres_id, 0, 0, rows->count};
	for (size_t i = 0; i < rows->count; i++) {
		const uint64_t cap = tres_set_get(rows->items[i].grp_tres, tres_id);

		found->cap = cap > found->cap ? cap : found->cap;
		found->reach = sum(found->reach, cap);
	}
	if (found->reach <= found->cap)
		return false;

	const uint64_t bound = bound_by_partitions(rows, tres_id);

	found->reach = bound < found->reach ? bound : found->reach;
	return found->reach > found->cap;
}

static bool find_in_rows(const struct user_rows *rows, struct overreach *found)
{
	/* A TRES that one row does not limit has no cap to exceed, so any row's set will do. */
	const struct tres_set *capped = rows->count > 1 ? rows->items[0].grp_tres : NULL;

	for (size_t i = 0; capped && i < capped->count; i++)
		if (overreaches(rows, capped->items[i].id, found))
			return true;
	return false;
}

bool overreach_find(const struct view *view, const struct site *cluster, const struct site *site,
                    const char *user, struct overreach *found)
{
	struct user_rows rows = {.cluster = cluster, .site = site};

	rows.items = site_user_assocs(site, user, &rows.count);
	return view->settings.cap_scope != CAP_SCOPE_USER && find_in_rows(&rows, found);
}

bool overreach_is_possible(const struct site *cluster, const struct site *site, const char *user)
{
	struct user_rows rows = {.cluster = cluster, .site = site};
	struct overreach found;

	rows.items = site_user_assocs(site, user, &rows.count);
	return find_in_rows(&rows, &found);
}

const char *overreach_cure(const struct view *view)
{
	if (view->settings.cap_qos)
		return "CapQOS holds a user only to the cluster's largest cap, and only within the "
		       "partitions that name the same QOS; CapScope=user holds each to their own.";
	return "Set CapQOS=yes, which holds everyone to the cluster's largest cap, or "
	       "CapScope=user, which holds each to their own.";
}

static void name_overreach(struct names *named, const struct site *site,
                           const struct overreach *found)
{
	const struct tres_kind *kind = tres_by_id(&site->tres, found->tres_id);

	names_add_line(named, "%s (%s=%s with a cap of %s)", found->user,
	               kind ? kind->name : "TRES",
	               tres_amount_text(found->tres_id, found->reach).text,
	               tres_amount_text(found->tres_id, found->cap).text);
}

void advise_overreach(const struct view *view, const struct site *cluster, const struct site *site,
                      size_t most_named, struct names *advice)
{
	struct user_rows rows = {.cluster = cluster, .site = site};
	struct names named = {0};
	struct overreach found;
	size_t total = 0;

	if (view->settings.cap_scope == CAP_SCOPE_USER)
		return;
	for (size_t i = site->account_count; i < site->assoc_count; i += rows.count) {
		rows.items = site_user_assocs(site, site->assocs[i].user, &rows.count);
		if (find_in_rows(&rows, &found) && ++total <= most_named)
			name_overreach(&named, site, &found);
	}
	if (total > named.count)
		names_add_line(&named, "%zu more", total - named.count);

	char *list = names_join(&named, ", ");

	if (total)
		names_add_line(advice,
		               "%zu %s can exceed their cap through several accounts: %s. %s",
		               total, total == 1 ? "user" : "users", list, overreach_cure(view));
	free(list);
	names_clear(&named);
}
