/* What keeps an exception in a pool from holding, other than a user's own reach. */
#include <stdlib.h>

#include "common/caps/reach_advice.h"

/* The QOS that count one account's jobs against one limit. */
struct counters {
	const struct measure *measure;
	const char *account;
	struct total total;
	struct names qos;
	uint64_t sum;
};

struct search {
	struct totals *totals;
	struct map by_subject; /* to an index of items, plus 1 */
	struct counters *items;
	size_t count;
	struct map seen_users, lacks;
};

static void note_counter(struct search *search, const struct site_assoc *row, size_t index,
                         const struct total *total, const struct site_qos *counter)
{
	const struct measure *measure = &search->totals->measures[index];
	const bool is_one_count = fields[measure->per_user].placing == PLACING_OWN_ROW;
	const char *account = is_one_count ? total->origin->name : row->account;
	char *key = must_format("%zu %s", index, account);
	struct map_entry *entry = map_add(&search->by_subject, key);

	if (!entry->number) {
		*ARRAY_ADD(search->items, search->count) =
			(struct counters){measure, account, .total = *total};
		entry->number = search->count;
	}

	struct counters *counters = &search->items[entry->number - 1];

	if (!names_has(&counters->qos, counter->name)) {
		names_add(&counters->qos, counter->name);
		counters->sum += measure_per_user(measure, counter);
	}
	free(key);
}

static void note_row(struct search *search, struct user_totals *user, size_t row, size_t index)
{
	struct totals *totals = search->totals;
	const struct measure *measure = &totals->measures[index];
	const struct total *total = &user->values[row][index];

	if (fields[measure->per_user].on_qos != QOS_SHARED || total->amount == AMOUNT_UNSET ||
	    total->origin->level == LEVEL_CLUSTER)
		return;
	for (size_t i = 0; i < user->job_qos_count; i++) {
		const struct site_qos *copy =
			cap_qos_in_effect(totals, user, row, user->job_qos[i], measure->pool);

		if (measure_per_user(measure, copy) != AMOUNT_UNSET)
			note_counter(search, &user->rows[row], index, total, copy);
	}
}

static void note_user(struct search *search, const struct site_assoc *rows, size_t count,
                      struct names *advice)
{
	struct totals *totals = search->totals;
	struct user_totals *user = totals_of_user(totals, rows, count);
	const struct cap_qos_set *set = cap_qos_of_user(totals, user);

	/* Users who are alike share their totals. */
	if (user->rows != rows && map_find(&search->seen_users, user->rows->user))
		return;
	map_add(&search->seen_users, user->rows->user);
	if (set->lacking.pool) {
		char *cause = reach_lacking_copy(set);

		if (!map_add(&search->lacks, cause)->number++)
			names_add_line(advice,
			               "%s, and any user like them, has the pool's limits in place "
			               "of their own. %s",
			               rows->user, cause);
		free(cause);
	}
	for (size_t row = 0; row < count; row++)
		for (size_t i = totals->measure_count; i < totals->all_count; i++)
			note_row(search, user, row, i);
}

static void say_split(const struct counters *counters, struct names *advice)
{
	const struct measure *measure = counters->measure;
	char *list = names_join(&counters->qos, ", ");

	names_add_line(
		advice,
		"%s:%u: account %s can reach %s=%s in pool %s, past its %s, since its jobs are in "
		"several cap QOS (%s). Leave its users one QOS and the same limits there.",
		counters->total.origin->file, counters->total.origin->line, counters->account,
		measure->name, tres_amount_text(measure->tres_id, counters->sum).text,
		measure->pool->name,
		tres_amount_text(measure->tres_id, counters->total.amount).text, list);
	free(list);
}

void advise_pool_copies(struct totals *totals, struct names *advice)
{
	const struct site *site = totals->site;
	struct search search = {.totals = totals};

	for (size_t i = site->account_count, count;
	     totals->all_count > totals->measure_count && i < site->assoc_count; i += count) {
		count = site_rows_of_user(site, i);
		note_user(&search, &site->assocs[i], count, advice);
	}
	for (size_t i = 0; i < search.count; i++) {
		if (search.items[i].sum > search.items[i].total.amount)
			say_split(&search.items[i], advice);
		names_clear(&search.items[i].qos);
	}
	free(search.items);
	map_clear(&search.by_subject, NULL);
	map_clear(&search.seen_users, NULL);
	map_clear(&search.lacks, NULL);
}
