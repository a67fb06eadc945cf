/* The limits of a user's associations and QOS: the value that Slurm enforces, what is in use, and
 * the policy line. With -p, -A, -q or --job, only those that bear on such a job. */
#include <stdlib.h>
#include <strings.h>

#include "common/access/blocked.h"
#include "common/plan/advice.h"
#include "common/site/access.h"
#include "common/site/own_qos.h"
#include "tools/report/balance.h"
#include "tools/report/explain_parts.h"

/* A job of the user's, of which only some things are known. */
struct focus {
	const struct subject *subject;
	struct job job;                         /* a NULL name or an assoc_id of 0 stands for any */
	struct queued_job queued;               /* with the association at hand */
	const struct site_partition *partition; /* nameless unless the job has just one */
	const struct site_qos *qos;             /* NULL unless it has just one */
};

/* name is NULL for the limit's usual one. Adds nothing if no line and no admin has set the limit.
 */
static void put_limit(const struct focus *focus, struct job_limit limit, const char *name,
                      bool names_holder, struct json_object *list)
{
	const struct subject *subject = focus->subject;
	const struct site_assoc *assoc = limit.counter.holder.assoc;

	if (limit.stored == field_largest(limit.field))
		limit.stored = limit.value = AMOUNT_UNSET;

	const struct setting wanted = limit_in_policy(subject->sources, &focus->queued, &limit);

	if (limit.stored == AMOUNT_UNSET && !wanted.origin)
		return;

	const bool is_block = assoc && limit.stored == 0 && wanted.number != 0 &&
	                      blocked_by(subject->request->view, subject->site, assoc);
	const struct label source =
		is_block ? (struct label){"the block"}
			 : limit_source(subject->site, &limit, wanted, explain_is_applied(subject));

	struct json_object *entry = json_put_object(list, NULL);

	job_limit_put(entry, subject->site, subject->viewer, &limit, source.text);
	if (name)
		json_put_text(entry, "name", name);
	if (!names_holder)
		json_put_text(entry, "holder", NULL);
	json_put_number(entry, "policy_limit", wanted.number);
	json_put_text(entry, "policy_file", wanted.origin ? wanted.origin->file : NULL);
	json_put_number(entry, "policy_line", wanted.origin ? wanted.origin->line : AMOUNT_UNSET);
}

/* The field of a user's association that holds a policy's key for each user, such as UserCap. */
static bool is_user_cap(enum field field)
{
	const enum field key = field_limit_in(field, true);

	return key != FIELD_NONE && field_is_ceiling(key) && fields[key].on_qos == QOS_PER_USER;
}

/* The association's limits for each user. They include a limit that the policy asks for and Slurm
 * lacks, and one that a QOS replaces. */
static void put_user_caps(const struct focus *focus, struct json_object *list)
{
	const struct tres_table *tres = &focus->subject->site->tres;
	const struct holder own = {.assoc = focus->queued.assoc};

	for (enum field field = 0; field < FIELD_COUNT; field++) {
		const bool has_tres = field_is_tres(field);

		for (size_t i = 0; is_user_cap(field) && i < (has_tres ? tres->count : 1); i++) {
			struct job_limit limit =
				job_limit_of(&focus->queued, focus->partition, focus->qos, own,
			                     field, has_tres ? tres->items[i].id : 0);

			if (limit.value == AMOUNT_UNSET)
				limit.value = limit.stored;
			put_limit(focus, limit, field == FIELD_GRP_TRES ? limit.tres->name : NULL,
			          false, list);
		}
	}
}

/* Whether put_user_caps shows this limit, or the MaxJobs that this GrpJobs only repeats. */
static bool is_among_user_caps(const struct job_limit *limit)
{
	const struct holder holder = limit->counter.holder;
	const enum field field = field_repeated(limit->field);

	return holder.assoc->user && is_user_cap(field) &&
	       (field == limit->field || value_read(holder, field, 0).number == limit->stored);
}

/* The association's limits for one job, and the totals of the accounts above it. */
static void put_other_limits(const struct focus *focus, struct json_object *list)
{
	const struct subject *subject = focus->subject;
	const struct job_limits limits =
		job_limits_list(&focus->queued, focus->partition, focus->qos);

	for (size_t i = 0; i < limits.count; i++) {
		const struct job_limit *limit = &limits.items[i];
		const struct site_assoc *holder = limit->counter.holder.assoc;

		if (!holder || is_among_user_caps(limit) ||
		    job_limit_budget(subject->site, limit) ||
		    !viewer_sees_limits(subject->viewer, holder))
			continue;
		put_limit(focus, *limit, NULL, true, list);
		if (!limit->value && fields[limit->field].type == TYPE_JOBS)
			explain_note(subject, "No job can %s in account %s: %s has %s=0. Ask %s.",
			             field_counts(limit->field) == COUNTS_SUBMITTED_JOBS
			                     ? "be submitted"
			                     : "start",
			             focus->queued.assoc->account,
			             limit_holder(subject->site, limit).text,
			             limit_name(limit).text, limit_contact(subject->request->view));
	}
	free(limits.items);
}

/* Whether the job may go to the partition under the association at hand. */
static bool may_use(const struct focus *focus, const struct site_partition *partition)
{
	const struct site *site = focus->subject->site;
	const struct site_assoc *assoc = focus->queued.assoc;

	return (!focus->job.partitions || text_list_has(focus->job.partitions, partition->name)) &&
	       site_assoc_on(site, assoc->user, assoc->account, partition->name) == assoc &&
	       access_partition_account(site, partition, assoc->account);
}

static bool assoc_bears(const struct focus *focus)
{
	const struct site *site = focus->subject->site;
	const struct site_assoc *assoc = focus->queued.assoc;
	bool has_partition = !focus->job.partitions;

	if (focus->job.assoc_id)
		return assoc->id == focus->job.assoc_id;
	for (size_t i = 0; i < site->partition_count; i++)
		has_partition |= may_use(focus, &site->partitions[i]);
	return has_partition &&
	       (!focus->job.account || strcasecmp(focus->job.account, assoc->account) == 0);
}

/* steward's own QOS show as totals and pools. A job in a copy is under its original's limits. */
static bool qos_bears(const struct focus *focus, const struct site_qos *qos)
{
	const struct site *site = focus->subject->site;
	const char *asked =
		focus->qos && focus->qos->original ? focus->qos->original : focus->job.qos;
	const bool is_job_qos = text_list_has(asked ? asked : focus->queued.assoc->qos, qos->name);

	if (qos->original || own_qos_is(site, qos->name))
		return false;
	for (size_t i = 0; i < site->partition_count; i++) {
		const struct site_partition *partition = &site->partitions[i];

		if (may_use(focus, partition) &&
		    (span_matches(span_of(partition->qos), qos->name) ||
		     (is_job_qos && access_partition_qos(partition, qos->name))))
			return true;
	}
	return false;
}

/* The first association that can use the QOS makes *entry. Later ones add only the limits that the
 * QOS counts for each account. */
static void put_qos(const struct focus *focus, const struct site_qos *qos,
                    struct json_object **entry)
{
	const struct subject *subject = focus->subject;
	const struct site_assoc *assoc = focus->queued.assoc;
	const struct holder holder = {.qos = qos};
	const bool is_first = !*entry;
	const bool is_of_partition = span_matches(span_of(focus->partition->qos), qos->name);
	const struct site_qos *job_qos = is_of_partition ? focus->qos : qos;
	struct names advice = {0};

	if (is_first) {
		*entry = json_put_object(json_object_object_get(subject->report, "qos"), NULL);
		json_put_text(*entry, "name", qos->name);
		json_put_bool(*entry, "needs_reservation",
		              text_list_has(qos->flags, "RequiresReservation"));
		json_put_array(*entry, "limits");
		advise_overridden(subject->request->view, subject->site, qos, &advice);
	}
	for (struct setting value = VALUE_START; value_next(holder, &value);) {
		const bool is_per_account = fields[value.field].limit.is_per_account;
		const bool is_new =
			is_first || (is_per_account && assoc[-1].account != assoc->account);

		if (!is_new || !reason_pattern(value.field, true) ||
		    (value.tres_id && !tres_by_id(&subject->site->tres, value.tres_id)))
			continue;

		const struct job_limit limit =
			job_limit_of(&focus->queued, focus->partition, job_qos, holder, value.field,
		                     value.tres_id);

		if (limit.value != AMOUNT_UNSET)
			put_limit(focus, limit, NULL, is_per_account,
			          json_object_object_get(*entry, "limits"));
	}
	for (size_t i = 0; i < advice.count; i++)
		explain_note(subject, "%s", advice.items[i]);
	names_clear(&advice);
}

/* The user's own, and those of the account and the accounts above it. */
static void put_budgets(const struct focus *focus, struct json_object *list)
{
	const struct site *site = focus->subject->site;
	const struct viewer *viewer = focus->subject->viewer;
	const struct site_assoc *assoc = focus->queued.assoc;

	for (size_t depth = 0, count; assoc && depth <= site->account_count;
	     depth++, assoc = site_parent(site, assoc)) {
		const struct balance *budgets =
			balances_of(site->balances, assoc->account, assoc->user, &count);
		const bool shows_use = assoc->user ? viewer_sees_all_of(viewer, assoc->uid)
		                                   : viewer_sees_usage(viewer, assoc);

		for (size_t i = 0; i < count && viewer_sees_limits(viewer, assoc); i++)
			if (balance_assoc(&budgets[i], assoc))
				balance_put(list, &budgets[i], shows_use);
	}
}

static void put_assoc(const struct focus *focus, struct json_object *entry)
{
	const struct site_assoc *assoc = focus->queued.assoc;

	json_put_text(entry, "account", assoc->account);
	json_put_text(entry, "partition", assoc->partition);
	json_put_number(entry, "running_jobs", assoc->running_jobs);
	json_put_number(entry, "submitted_jobs", assoc->submitted_jobs);
	put_user_caps(focus, json_put_array(entry, "limits"));
	put_other_limits(focus, json_put_array(entry, "other_limits"));
	put_budgets(focus, json_put_array(entry, "budgets"));
}

static void note_threads(const struct subject *subject)
{
	const struct site *site = subject->site;

	for (size_t i = 0; site->config.allocates_cores && i < site->nodes.count; i++) {
		const struct node_shape *shape = &site->nodes.items[i];

		if (shape->cores && shape->cpus > shape->cores) {
			explain_note(
				subject,
				"A cap counts the CPUs that were allocated, not those asked for: "
				"jobs get whole cores, and a core here has %u CPUs (threads).",
				shape->cpus / shape->cores);
			return;
		}
	}
}

static void drop_other_pools(const struct subject *subject, const char *partitions)
{
	struct json_object *pools = json_object_object_get(subject->report, "pools"), *pool;

	for (size_t i = 0; partitions && (pool = json_item_at(subject->report, "pools", i));) {
		bool bears = false;

		for (size_t k = 0; k < subject->site->partition_count; k++) {
			const char *name = subject->site->partitions[k].name;

			bears |= text_list_has(partitions, name) &&
			         text_list_has(json_text_at(pool, "partitions"), name);
		}
		if (bears)
			i++;
		else
			json_object_array_del_idx(pools, i, 1);
	}
}

void explain_limits(const struct subject *subject, const struct job *job)
{
	static const struct site_partition any_partition = {.name = ""};
	const struct query *query = subject->request->query;
	const struct site *site = subject->site;
	struct json_object *list = json_put_array(subject->report, "associations");
	struct json_object **qos_entries = must_alloc(site->qos_count, sizeof(void *));
	struct focus focus = {subject, .job = {.uid = subject->uid,
	                                       .account = query->account,
	                                       .partitions = query->partition,
	                                       .qos = query->qos}};
	size_t count = 0;

	if (job)
		focus.job = *job;
	focus.partition = site_find_partition(site, focus.job.partitions);
	focus.partition = focus.partition ? focus.partition : &any_partition;
	focus.qos = site_find_qos(site, focus.job.qos);
	json_put_array(subject->report, "qos");
	for (size_t i = site->account_count; i < site->assoc_count; i++) {
		focus.queued = (struct queued_job){site, &focus.job, &site->assocs[i]};
		count += site->assocs[i].uid == subject->uid;
		if (site->assocs[i].uid != subject->uid || !assoc_bears(&focus))
			continue;
		put_assoc(&focus, json_put_object(list, NULL));
		for (size_t k = 0; k < site->qos_count; k++)
			if (qos_bears(&focus, &site->qos[k]))
				put_qos(&focus, &site->qos[k], &qos_entries[k]);
	}
	json_put_number(subject->report, "association_count", count);
	drop_other_pools(subject, focus.job.partitions);
	if (count)
		note_threads(subject);
	free(qos_entries);
}
