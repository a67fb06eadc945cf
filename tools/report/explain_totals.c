/* A user's totals over all their associations: use, reach, and their exception QOS. */
#include <stdlib.h>
#include <sys/param.h>

#include "common/caps/reach_advice.h"
#include "common/site/qos.h"
#include "tools/report/explain_parts.h"

struct user_use {
	const struct subject *subject;
	struct totals *totals;
	struct user_totals *user;
	const struct site_assoc *assocs;
};

/* A user's only association is all that there is to count, so a value that an admin has set there
 * is their total, unless a partition's QOS holds it down. */
static uint64_t total_by_hand(const struct user_use *use, size_t index)
{
	const struct reach *reach = &reach_of_user(use->totals, use->user)[index];
	const uint64_t own = measure_on_assoc(&use->totals->measures[index], use->assocs);

	return use->user->count == 1 && own != reach->total.number && own == reach->amount
	               ? own
	               : AMOUNT_UNSET;
}

static void add_total(const struct user_use *use, size_t index, struct json_object *list)
{
	const struct measure *measure = &use->totals->measures[index];
	const struct setting total = totals_largest(use->user, index);
	const uint64_t by_hand = total_by_hand(use, index);
	const struct site *site = use->subject->site;
	struct job_limit limit = {measure->per_user, tres_by_id(&site->tres, measure->tres_id),
	                          .value = by_hand == AMOUNT_UNSET ? total.number : by_hand};

	if (total.number == AMOUNT_UNSET || !field_is_ceiling(measure->per_user))
		return;
	for (size_t at = 0; at < use->user->count; at++) {
		const struct usage_key key = {.holder.assoc = &use->assocs[at]};

		if (use->user->values[at][index].number != AMOUNT_UNSET)
			limit.in_use += usage_of_field(usage_find(site, key), limit.field,
			                               measure->tres_id);
	}

	struct json_object *entry = json_put_object(list, NULL);

	limit_entry_put(entry, measure->name, NULL, &limit,
	                by_hand == AMOUNT_UNSET ? limit_line(total.origin).text : "set by hand");
	json_put_number(entry, "reach",
	                by_hand == AMOUNT_UNSET ? explain_reach(use->subject, use->totals, index)
	                                        : MAX(by_hand, limit.in_use));
}

static void add_exception(const struct user_use *use, const struct exception *exception,
                          struct names *said, struct json_object *list)
{
	const struct site_qos *copy = exception_in_effect(use->totals, use->user, exception);
	const struct pool *pool = exception->pool;
	const char *reason = pool ? "their limits there are not the pool's own"
	                          : "their limits are not the cluster's own";

	if (!copy || names_has(said, copy->name))
		return;
	names_add(said, copy->name);

	struct json_object *entry = json_put_object(list, NULL);

	json_put_text(entry, "name", copy->name);
	json_put_text(entry, "copy_of", exception->original->name);
	json_put_text(entry, "pool", pool ? pool->name : NULL);
	json_put_text(entry, "reason", reason);
	explain_note(
		use->subject, "Jobs in QOS %s%s%s run in %s, %s, since %s.%s",
		exception->original->name, pool ? " and pool " : "", pool ? pool->name : "",
		copy->name, exception_label(copy, use->subject->site).text, reason,
		qos_is_over_partition(copy)
			? ""
			: " Until older jobs have shrunk, the partition's value holds instead.");
}

void explain_totals(const struct subject *subject)
{
	const struct view *view = subject->request->view;
	const struct site *site = subject->site;
	struct json_object *totals = json_put_array(subject->report, "totals");
	struct json_object *copies = json_put_array(subject->report, "cap_qos");
	size_t count;
	const struct site_assoc *assocs = site_user_assocs(site, subject->name, &count);

	json_put_array(subject->report, "pools");
	if (!count || !site->config.enforces_limits)
		return;

	struct user_use use = {
		.subject = subject,
		.totals = totals_create(view, site, site, totals_hook_acts(view, site))};

	use.assocs = assocs;
	use.user = totals_of_user(use.totals, assocs, count);

	const struct exceptions *all = exceptions_of_user(use.totals, use.user);
	struct names said = {0};

	for (size_t i = 0; i < all->count; i++)
		add_exception(&use, &all->items[i], &said, copies);
	names_clear(&said);
	for (size_t i = 0; i < use.totals->measure_count; i++)
		add_total(&use, i, totals);
	explain_pools(subject, use.totals, use.user);
	totals_destroy(use.totals);
}
