/* A user's totals, over all their associations and in each pool: the value that Slurm enforces,
 * what is in use, how far they can reach, and their exception QOS. */
#include <stdlib.h>
#include <sys/param.h>

#include "common/caps/reach.h"
#include "common/caps/reach_advice.h"
#include "common/limits/holders.h"
#include "common/site/access.h"
#include "common/site/own_qos.h"
#include "common/site/qos.h"
#include "tools/report/explain_parts.h"

/* The user whom the report is about, with their totals. */
struct user_use {
	const struct subject *subject;
	struct totals *totals;
	struct user_totals *user;
	const struct site_assoc
		*assocs; /* this very user's; those in user may be of another who is alike */
};

/* The most that the user could use of one measure. Adds a note if that is above their total. */
static uint64_t explain_reach(const struct user_use *use, size_t index)
{
	const struct subject *subject = use->subject;
	struct totals *totals = use->totals;
	struct user_totals *user = use->user;
	const struct measure *measure = &totals->measures[index];
	const struct reach *reach = &reach_of_user(totals, user)[index];
	const uint64_t amount =
		reach_with_jobs(totals, use->assocs, user->count, index, &subject->jobs);

	if (amount <= reach->total.number)
		return amount;

	char *cause =
		reach->amount > reach->total.number
			? reach_cause(totals, user, index)
			: must_strdup("Jobs from before a change keep their size and their QOS. "
	                              "That ends with them.");

	explain_note(subject, "%s can reach %s=%s%s%s, past the cap of %s. %s", subject->name,
	             measure->name, tres_amount_text(measure->tres_id, amount).text,
	             measure->pool ? " in pool " : "", measure->pool ? measure->pool->name : "",
	             tres_amount_text(measure->tres_id, reach->total.number).text, cause);
	free(cause);
	return amount;
}

/* One limit of one association. */
struct pool_limit {
	const struct subject *subject;
	struct totals *totals;
	struct user_totals *user;
	size_t at, index;
};

/* The QOS that a job gets on the partition if it names none, or else one that it could name. NULL
 * if the association cannot run there. */
static const struct site_qos *usual_qos(const struct pool_limit *limit, size_t partition)
{
	const struct totals *totals = limit->totals;
	const struct rules *rules =
		rules_find(&totals->view->partitions, totals->cluster->partitions[partition].name);
	const char *rest = rules ? rules->default_qos.text : NULL;
	const struct site_qos *qos;

	for (struct label name; text_next_name(&rest, &name);) {
		qos = totals_find_qos(totals, name.text);
		if (qos && totals_can_run(totals, limit->user, limit->at, qos, partition))
			return qos;
	}
	qos = totals_find_qos(totals,
	                      access_default_qos(totals->site, &limit->user->assocs[limit->at]));
	for (size_t i = 0; !totals_can_run(totals, limit->user, limit->at, qos, partition); i++) {
		if (i == limit->user->job_qos_count)
			return NULL;
		qos = limit->user->job_qos[i];
	}
	return qos;
}

/* The same on the first partition of the pool where there is one, after the hook has put an
 * exception QOS in its place. */
static const struct site_qos *job_qos_of(const struct pool_limit *limit)
{
	struct totals *totals = limit->totals;
	const struct pool *pool = totals->measures[limit->index].pool;

	for (size_t i = 0; i < totals->cluster->partition_count; i++) {
		const struct site_qos *qos =
			totals->partition_pools[i] == pool ? usual_qos(limit, i) : NULL;

		if (qos)
			return exception_qos_on(totals, limit->user, limit->at, qos, i);
	}
	return NULL;
}

/* The QOS whose value holds for such a job: the job's own or the pool's. */
static const struct site_qos *holder_of(const struct pool_limit *limit)
{
	const struct measure *measure = &limit->totals->measures[limit->index];
	const struct job_holders job = {.partition_qos =
	                                        totals_pool_qos(limit->totals, measure->pool),
	                                .job_qos = job_qos_of(limit)};
	const struct site_qos *holder =
		limit_of_qos(&job, measure->per_user, measure->tres_id).holder.qos;

	/* A Priority is no limit. It always comes from the job's QOS. */
	if (!field_is_limit(measure->per_user))
		return job.job_qos ? job.job_qos : job.partition_qos;
	return holder ? holder : job.partition_qos;
}

/* The pool's QOS counts all that runs there, in an exception QOS too. */
static uint64_t use_of(const struct pool_limit *limit, const struct site_qos *holder)
{
	const struct subject *subject = limit->subject;
	const struct measure *measure = &limit->totals->measures[limit->index];
	const struct site_assoc *assoc = &limit->user->assocs[limit->at];
	const bool is_per_user = fields[measure->per_user].on_qos == QOS_PER_USER,
		   is_one_count = fields[measure->per_user].placing == PLACING_OWN_ASSOC;
	struct usage_key key = {.holder.qos =
	                                holder && holder->original && !is_one_count
	                                        ? totals_pool_qos(limit->totals, measure->pool)
	                                        : holder,
	                        .is_per_user = is_per_user,
	                        .uid = subject->uid};

	if (!key.holder.qos ||
	    (!is_per_user &&
	     !viewer_sees_usage(subject->viewer, site_parent(subject->site, assoc))))
		return AMOUNT_UNSET;
	key.account = is_per_user || is_one_count ? NULL : assoc->account;
	return usage_of_field(usage_find(subject->site, key), measure->per_user, measure->tres_id);
}

static void add_limit(const struct pool_limit *limit, uint64_t reach, struct json_object *list)
{
	const struct setting wanted = totals_in_qos(limit->user, limit->at, limit->index);
	const struct measure *measure = &limit->totals->measures[limit->index];
	const struct site_qos *holder = holder_of(limit);
	const uint64_t stored = measure_per_user(measure, holder);
	const char *account = limit->user->assocs[limit->at].account;
	const bool names_account =
		fields[measure->per_user].limit.is_per_account && limit->user->count > 1;
	const struct job_limit shown = {
		measure->per_user, tres_by_id(&limit->subject->site->tres, measure->tres_id),
		.value = stored == field_largest(measure->per_user) ? AMOUNT_UNSET : stored,
		.in_use = use_of(limit, holder)};
	struct json_object *entry = json_put_object(list, NULL);
	struct label source = {""};

	if (shown.value != wanted.number)
		source = label_of("the policy says %s: ", limit_amount(&shown, wanted.number).text);
	text_append(source.text, sizeof(source.text), "%s",
	            wanted.by_hand ? "set by hand on the association"
	                           : limit_line(wanted.origin).text);
	if (shown.value != wanted.number && stored != AMOUNT_UNSET &&
	    !own_qos_is(limit->totals->site, holder->name) && !holder->original)
		text_append(source.text, sizeof(source.text), "; Slurm takes the value of QOS %s",
		            holder->name);
	limit_entry_put(entry, measure->name, names_account ? account : NULL, &shown, source.text);
	json_put_text(entry, "account", account);
	json_put_number(entry, "reach", reach);
}

/* Whether an earlier association has shown the same. A count for each account is another one in
 * each. */
static bool is_repeat(const struct pool_limit *limit)
{
	const struct measure *measure = &limit->totals->measures[limit->index];
	const struct setting own = totals_in_qos(limit->user, limit->at, limit->index);
	const uint64_t stored = measure_per_user(measure, holder_of(limit));
	struct pool_limit other = *limit;

	for (other.at = 0; other.at < limit->at; other.at++) {
		const struct setting earlier = totals_in_qos(limit->user, other.at, limit->index);

		if (earlier.origin == own.origin && earlier.number == own.number &&
		    measure_per_user(measure, holder_of(&other)) == stored &&
		    (!fields[measure->per_user].limit.is_per_account ||
		     limit->user->assocs[other.at].account ==
		             limit->user->assocs[limit->at].account))
			return true;
	}
	return false;
}

static bool is_enforced(const struct totals *totals, const struct pool *pool)
{
	for (size_t i = 0; i < totals->cluster->partition_count; i++)
		if (pool_has(pool, totals->cluster->partitions[i].name) &&
		    totals->partition_pools[i] != pool)
			return false;
	return true;
}

static void add_pool(const struct user_use *use, const struct pool *pool, struct json_object *entry)
{
	struct totals *totals = use->totals;
	struct pool_limit limit = {use->subject, totals, .user = use->user};
	const bool holds = is_enforced(totals, pool);

	json_put_text(entry, "name", pool->name);
	json_put_text(entry, "partitions", pool->partitions);
	json_put_bool(entry, "enforced", holds);

	struct json_object *list = json_put_array(entry, "limits");

	for (limit.index = totals->measure_count; limit.index < totals->all_count; limit.index++) {
		if (totals->measures[limit.index].pool != pool)
			continue;

		const bool has_reach =
			holds &&
			reach_of_user(totals, limit.user)[limit.index].total.number != AMOUNT_UNSET;
		const uint64_t reach = has_reach ? explain_reach(use, limit.index) : AMOUNT_UNSET;

		for (limit.at = 0; limit.at < limit.user->count; limit.at++)
			if (totals_in_qos(limit.user, limit.at, limit.index).origin &&
			    !is_repeat(&limit))
				add_limit(&limit, reach, list);
	}
}

/* Each pool in which some association of the user's can run. */
static void add_pools(const struct user_use *use, struct json_object *list)
{
	const struct pools *pools = limits_pools(use->totals->limits);

	for (size_t i = 0; i < pools->count; i++) {
		size_t at = 0;

		while (at < use->user->count &&
		       !totals_can_run_in_pool(use->totals, use->user, at, &pools->items[i]))
			at++;
		if (at < use->user->count)
			add_pool(use, &pools->items[i], json_put_object(list, NULL));
	}
}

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
	                by_hand == AMOUNT_UNSET ? explain_reach(use, index)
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
	struct json_object *pools = json_put_array(subject->report, "pools");
	size_t count;
	const struct site_assoc *assocs = site_user_assocs(site, subject->name, &count);

	if (!count || !site->config.enforces_limits)
		return;

	struct user_use use = {subject,
	                       totals_create(view, site, site, totals_hook_acts(view, site)),
	                       .assocs = assocs};

	use.user = totals_of_user(use.totals, assocs, count);

	const struct exceptions *all = exceptions_of_user(use.totals, use.user);
	struct names said = {0};

	for (size_t i = 0; i < all->count; i++)
		add_exception(&use, &all->items[i], &said, copies);
	names_clear(&said);
	for (size_t i = 0; i < use.totals->measure_count; i++)
		add_total(&use, i, totals);
	add_pools(&use, pools);
	totals_destroy(use.totals);
}
