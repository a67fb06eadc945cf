#include "tools/write/enroll_cap_qos.h"

#include "common/plan/ownership.h"
#include "tools/write/reconcile_batch.h"

/* A cap QOS, an entry for one, or a value that an entry makes necessary. */
static bool is_for_cap_qos(const struct change *change)
{
	const struct site_assoc *assoc = change->holder.assoc;
	const enum field field = change->after.field;

	return !change_has_record(change) ||
	       (assoc && assoc->user && value_is_set(&change->after) &&
	        (field == FIELD_GRP_JOBS || field == FIELD_GRP_SUBMIT_JOBS ||
	         (field == FIELD_DEFAULT_QOS && assoc->cap_qos)));
}

/* False unless all were written. A row's entry and its default QOS must go in one call. */
static bool write_changes(struct writer *writer, const struct plan *plan, bool of_qos)
{
	const struct change *end = plan->changes.items + plan->changes.count;
	struct batch_tally tally = {0};
	struct error unwritten;

	for (const struct change *first = plan->changes.items, *next; first < end; first = next) {
		const struct site_assoc *assoc = first->holder.assoc;

		next = first + 1;
		if (!is_for_cap_qos(first) || (assoc ? of_qos || !assoc->id : !of_qos))
			continue;
		while (next < end && assoc && next->holder.assoc == assoc && is_for_cap_qos(next))
			next++;
		if (!batch_write_locked(writer, plan, &(struct step){first, (size_t)(next - first)},
		                        1, false, &tally, &unwritten))
			return false;
	}
	return !tally.refused && !tally.outdated;
}

static void fill_row(struct writer *writer, const struct plan *plan, struct site *site,
                     struct site_assoc *row)
{
	const struct site_assoc *planned =
		site_find_assoc(plan->after, row->user, row->account, row->partition);

	for (size_t i = 0; i < plan->changes.count; i++) {
		const struct change *change = &plan->changes.items[i];

		if (change->holder.assoc != planned || !is_for_cap_qos(change))
			continue;
		if (change_has_record(change))
			ownership_intend(writer->owned, change->holder, &change->before,
			                 &change->after, NULL);
		value_put_assoc(site, row, &change->after);
	}
}

void enroll_provide_cap_qos(struct writer *writer, struct site *site, struct site_assoc *rows,
                            size_t count)
{
	struct plan *plan = plan_create(&(struct plan_input){.view = writer->view,
	                                                     .database = site,
	                                                     .cluster = writer->cluster,
	                                                     .owned = writer->owned,
	                                                     .options.has_some_users = true});

	if (plan->changes.count && write_changes(writer, plan, true)) {
		write_changes(writer, plan, false);
		for (size_t i = 0; i < count; i++)
			fill_row(writer, plan, site, &rows[i]);
	}
	plan_destroy(plan);
}
