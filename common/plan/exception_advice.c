#include "common/plan/exception_advice.h"

#include <stdlib.h>

#include "common/base/text.h"
#include "common/caps/reach_advice.h"
#include "common/plan/planned_totals.h"
#include "common/site/own_qos.h"

void plan_advise_reach(const struct plan *plan, const struct view *view, const struct site *cluster,
                       size_t most_named, struct names *problems, struct names *notes)
{
	struct planned_totals planned;

	planned_totals_open(&planned, view, cluster, plan->after, NAMES_AS_NOW);
	advise_reach(planned.totals, most_named, problems, notes);
	planned_totals_close(&planned);
}

struct listing {
	const struct plan *plan;
	struct totals *totals;
	const char **entries_before; /* by association of plan->after */
	struct names *lines;
	size_t most_listed, count;
	bool awaits_cluster_qos; /* some line comes true only once slurm.conf names it */
};

static void list_line(struct listing *listing, char *line)
{
	if (++listing->count <= listing->most_listed)
		names_add(listing->lines, line);
	free(line);
}

/* "cpu=48,gres/gpu=8": of the values that the copy changes, the reach or else a QOS's own. */
static struct label amounts_of(struct totals *totals, struct user_totals *user,
                               const struct exception *exception, const struct site_qos *qos)
{
	const struct reach *reach = reach_of_user(totals, user);
	struct label text = {""};

	for (size_t i = 0; i < totals->all_count; i++) {
		const struct measure *measure = &totals->measures[i];
		const uint64_t amount = qos ? measure_per_user(measure, qos) : reach[i].amount;

		if (exception->values[i].origin && (qos || reach[i].total.number != AMOUNT_UNSET))
			text_append(text.text, sizeof(text.text), "%s%s=%s",
			            text.text[0] ? "," : "", measure->name,
			            tres_amount_text(measure->tres_id, amount).text);
	}
	return text;
}

static void list_exception(struct listing *listing, const struct site_assoc *assoc,
                           struct user_totals *user, const struct exception *exception)
{
	const struct site_qos *partition_qos = totals_pool_qos(listing->totals, exception->pool);
	const struct label most = amounts_of(listing->totals, user, exception, NULL);
	const char *name = exception->qos.name;
	const bool awaits_step = !text_list_has(assoc->exception_qos, name);
	struct names parts = {0};

	names_add_line(&parts, "%s:%u: %s's jobs in QOS %s", exception->origin->file,
	               exception->origin->line, assoc->user, exception->original->name);
	if (exception->pool)
		names_add_line(&parts, " and pool %s", exception->pool->name);
	names_add_line(&parts, " will run in %s", name);
	if (awaits_step)
		names_add_line(&parts, ", once slurm.conf names %s", partition_qos->name);
	names_add(&parts, ".");
	if (most.text[0])
		names_add_line(&parts, " They can then use up to %s.", most.text);
	if (map_find(&listing->plan->lowering_later, name))
		names_add_line(
			&parts,
			" Until their older jobs have shrunk, %s holds instead, so that nobody "
			"gets both.",
			amounts_of(listing->totals, user, exception, partition_qos).text);
	listing->awaits_cluster_qos |= awaits_step && !exception->pool;
	list_line(listing, names_join(&parts, ""));
	names_clear(&parts);
}

static void list_exceptions(struct listing *listing, size_t first, struct user_totals *user)
{
	const struct exceptions *all = exceptions_of_user(listing->totals, user);
	struct names said = {0};

	for (const struct exception *exception = all->items; exception < all->items + all->count;
	     exception++) {
		const size_t at = first + exception->assoc;
		const char *name = exception->qos.name;

		if (exception->obstacle || names_has(&said, name) ||
		    (text_list_has(listing->entries_before[at], name) &&
		     !map_find(&listing->plan->lowering_later, name)))
			continue;
		names_add(&said, name);
		list_exception(listing, &listing->totals->site->assocs[at], user, exception);
	}
	names_clear(&said);
}

static void list_held_down(struct listing *listing, size_t first, struct user_totals *user,
                           size_t index)
{
	struct totals *totals = listing->totals;
	const struct measure *measure = &totals->measures[index];
	const struct site_qos *qos = totals_pool_qos(totals, NULL);
	const uint64_t total = totals_largest(user, index).number;

	for (size_t at = 0; at < user->count; at++) {
		const struct site_assoc *assoc = &totals->site->assocs[first + at];
		const uint64_t own = measure_on_assoc(measure, assoc);
		const uint64_t in_qos = measure_per_user(measure, qos);

		if (own == AMOUNT_UNSET || own <= total || own <= in_qos ||
		    user->values[at][index].number == AMOUNT_UNSET || !site_assoc_is_open(assoc))
			continue;

		const struct setting value = {measure->on_assoc, measure->tres_id, .number = own};
		const struct tres_kind *kind = tres_by_id(&totals->cluster->tres, measure->tres_id);

		listing->awaits_cluster_qos = true;
		list_line(
			listing,
			must_format("%s has %s=%s, set by hand, which partitions with QOS %s hold "
		                    "down. This line keeps it: UserName=%s %s=%s%s%s",
		                    holder_label((struct holder){.assoc = assoc}).text,
		                    value_name(&value, &totals->site->tres).text,
		                    value_label(&value).text, qos->name, assoc->user,
		                    fields[measure->per_user].key, kind ? kind->name : "",
		                    kind ? "=" : "", value_label(&value).text));
	}
}

static const char **entries_before(const struct plan *plan)
{
	const struct site *site = plan->after;
	const char **entries = must_alloc(site->assoc_count, sizeof(*entries));

	for (size_t i = 0; i < site->assoc_count; i++)
		entries[i] = site->assocs[i].exception_qos;
	for (size_t i = 0; i < plan->changes.count; i++) {
		const struct change *change = &plan->changes.items[i];

		if (change->after.field == FIELD_EXCEPTION_QOS)
			entries[change->holder.assoc - site->assocs] = change->before.text;
	}
	return entries;
}

void plan_advise_exceptions(const struct plan *plan, const struct view *view,
                            const struct site *cluster, size_t most_listed, struct names *lines)
{
	struct planned_totals planned;

	planned_totals_open(&planned, view, cluster, plan->after, NAMES_AS_ADVISED);

	struct totals *totals = planned.totals;
	const struct site *site = &planned.site;
	struct listing listing = {plan, totals, entries_before(plan), lines,
	                          .most_listed = most_listed};

	for (size_t first = site->account_count, count;
	     totals->all_count && first < site->assoc_count; first += count) {
		count = site_assocs_of_user(site, first);

		struct user_totals *user = totals_of_user(totals, &site->assocs[first], count);

		list_exceptions(&listing, first, user);
		for (size_t i = 0; totals->names_cluster_qos && i < totals->measure_count; i++)
			list_held_down(&listing, first, user, i);
	}
	if (listing.count > most_listed)
		names_add_line(lines, "and %zu more, which --all lists",
		               listing.count - most_listed);
	if (listing.awaits_cluster_qos &&
	    !site_partition_names_qos(cluster, own_qos_name(site, NULL).text))
		names_add(lines,
		          "With CapScope=association instead, each association has the whole "
		          "cap, and no cap on the cluster changes anyone's QOS.");
	free(listing.entries_before);
	planned_totals_close(&planned);
}
