/* A user's totals over all their associations: use, reach, and the cap QOS that count them. */
#include <stdlib.h>
#include <sys/param.h>

#include "common/caps/cap_qos.h"
#include "common/caps/reach_advice.h"
#include "tools/report/explain_parts.h"
#include "tools/report/output.h"

struct user_use {
	const struct subject *subject;
	struct totals *totals;
	struct user_totals *user;
};

static uint64_t use_of_row(const struct site *site, const struct measure *measure,
                           const struct site_assoc *row)
{
	return explain_use(site, (struct usage_key){.holder.assoc = row}, measure->grp,
	                   measure->tres_id);
}

static uint64_t use_of_job(const struct measure *measure, const struct job *job)
{
	if (measure->on_assoc == FIELD_MAX_SUBMIT_JOBS)
		return job->task_count;
	if (job->phase != JOB_PHASE_RUNNING)
		return 0;
	if (measure->on_assoc == FIELD_GRP_TRES_RUN_MINS)
		return tres_set_used(job->allocated, measure->tres_id) * job->time_limit;
	return measure->tres_id ? tres_set_used(job->allocated, measure->tres_id) : 1;
}

/* Of the first of its partitions that is in one. */
static const struct pool *pool_of_job(const struct totals *totals, const struct job *job)
{
	for (size_t i = 0; i < totals->cluster->partition_count; i++)
		if (totals_pool_at(totals, i) &&
		    text_list_has(job->partitions, totals->cluster->partitions[i].name))
			return totals_pool_at(totals, i);
	return NULL;
}

/* Whether the job is in another QOS than it would get now, as one that began before a change is. */
static bool is_stray(const struct user_use *use, size_t row, const struct job *job)
{
	struct totals *totals = use->totals;
	const struct site_qos *qos = totals_find_qos(totals, job->qos);

	if (!qos)
		return job->phase == JOB_PHASE_RUNNING; /* else it lists several */

	const struct site_qos *original =
		qos->original ? totals_find_qos(totals, qos->original) : qos;
	const struct site_qos *copy =
		cap_qos_in_effect(totals, use->user, row, original, pool_of_job(totals, job));

	return qos != (copy ? copy : original) ||
	       !totals_row_holds(totals, &use->user->rows[row], original);
}

static uint64_t stray_use(const struct user_use *use, size_t row, const struct measure *measure)
{
	const struct jobs *jobs = &use->subject->jobs;
	uint64_t amount = 0;

	for (size_t i = 0; i < jobs->count; i++)
		if (jobs->items[i].assoc_id == use->user->rows[row].id &&
		    is_stray(use, row, &jobs->items[i]))
			amount += use_of_job(measure, &jobs->items[i]);
	return amount;
}

static void note_reach(const struct user_use *use, size_t index, uint64_t amount)
{
	const struct measure *measure = &use->totals->measures[index];
	const struct reach *reach = &reach_of_user(use->totals, use->user)[index];
	char *cause =
		reach->amount > reach->total.amount
			? reach_cause(use->totals, use->user, index)
			: must_strdup("Jobs that began before the QOS changed are not counted "
	                              "in it. That ends with them.");

	explain_note(use->subject, "%s can reach %s=%s, past the cap of %s. %s", use->subject->name,
	             measure->name, tres_amount_text(measure->tres_id, amount).text,
	             tres_amount_text(measure->tres_id, reach->total.amount).text, cause);
	free(cause);
}

static void add_total(const struct user_use *use, size_t index, struct json_object *list)
{
	const struct measure *measure = &use->totals->measures[index];
	const struct reach *reach = &reach_of_user(use->totals, use->user)[index];
	const struct origin *origin = reach->total.origin;
	uint64_t in_use = 0, strays = 0;

	if (reach->total.amount == AMOUNT_UNSET || !field_is_ceiling(measure->per_user))
		return;
	for (size_t row = 0; row < use->user->count; row++) {
		if (use->user->values[row][index].amount == AMOUNT_UNSET)
			continue;
		in_use += use_of_row(use->subject->site, measure, &use->user->rows[row]);
		strays += stray_use(use, row, measure);
	}

	const uint64_t amount = reach_with_strays(reach, strays);
	struct json_object *entry = json_put_object(list, NULL);
	char *source = reach->total.by_hand ? must_strdup("set by hand") : explain_line(origin);

	json_put_text(entry, "name", measure->name);
	json_put_number(entry, "limit", reach->total.amount);
	json_put_text(entry, "limit_text",
	              tres_amount_text(measure->tres_id, reach->total.amount).text);
	json_put_number(entry, "in_use", in_use);
	json_put_text(entry, "in_use_text", tres_amount_text(measure->tres_id, in_use).text);
	/* A cap that was lowered leaves running jobs above it, and a shared node counts once. */
	json_put_number(entry, "reach",
	                measure->tres_id == TRES_ID_NODE ? amount : MAX(amount, in_use));
	json_put_text(entry, "source", source);
	free(source);
	if (amount > reach->total.amount)
		note_reach(use, index, amount);
}

static void add_cap_qos(const struct user_use *use, const struct cap_qos *wanted,
                        struct json_object *list)
{
	static const char *const reasons[] = {
		[PURPOSE_KEEP_LIMIT] =
			"the partition's QOS would else replace that QOS's lower limit",
		[PURPOSE_RAISE] = "the partition's QOS would else hold them below their cap",
		[PURPOSE_POOL] = "their limits there are not the pool's own",
		[PURPOSE_COUNT] = "only a QOS can count a user over several associations",
	};
	size_t row = 0;

	while (!wanted->members[row])
		row++;

	const struct site_qos *copy =
		cap_qos_in_effect(use->totals, use->user, row, wanted->original, wanted->pool);

	if (!copy || (wanted->pool && cap_qos_is_for_pool(use->subject->site->cluster, copy, NULL)))
		return;

	struct json_object *entry = json_put_object(list, NULL);

	json_put_text(entry, "name", copy->name);
	json_put_text(entry, "copy_of", wanted->original->name);
	json_put_text(entry, "pool", wanted->pool ? wanted->pool->name : NULL);
	json_put_text(entry, "reason", reasons[wanted->purpose]);
	explain_note(use->subject, "Jobs in QOS %s%s%s run in %s, %s, since %s.",
	             wanted->original->name, wanted->pool ? " and pool " : "",
	             wanted->pool ? wanted->pool->name : "", copy->name,
	             cap_qos_label(copy, use->subject->site).text, reasons[wanted->purpose]);
}

void explain_totals(const struct subject *subject)
{
	const struct view *view = subject->request->view;
	const struct site *site = subject->site;
	struct json_object *totals = json_put_array(subject->report, "totals");
	struct json_object *copies = json_put_array(subject->report, "cap_qos");
	size_t count;
	const struct site_assoc *rows = site_user_assocs(site, subject->name, &count);

	json_put_array(subject->report, "pools");
	if (!count || !site->config.enforces_limits)
		return;

	struct user_use use = {
		.subject = subject,
		.totals = totals_create(view, site, site, totals_hook_acts(view, site))};

	use.user = totals_of_user(use.totals, rows, count);

	const struct cap_qos_set *set = cap_qos_of_user(use.totals, use.user);

	for (size_t i = 0; i < set->count; i++)
		add_cap_qos(&use, &set->items[i], copies);
	for (size_t i = 0; i < use.totals->measure_count; i++)
		add_total(&use, i, totals);
	explain_pools(subject, use.totals, use.user);
	totals_destroy(use.totals);
}
