/* holders.h says which limits Slurm tests, and need.h what a job takes. This file adds what is in
 * use. ada's job asks for 3 CPUs and 60 minutes, on nodes whose cores have two threads:
 *
 *   holder           limit                    need   in use
 *   ada in lab       GrpTRES=cpu=8            4      6        exceeded: it waits
 *   account lab      GrpTRESRunMins=cpu=200   240    0        never met: it is stranded
 *
 * A job that lists several partitions or QOS has such a list for each pair of them, and starts as
 * soon as one pair lets it. */
#include "common/limits/job_limits.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/limits/need.h"
#include "common/site/access.h"
#include "common/site/qos.h"

struct listing {
	const struct queued_job *queued;
	const struct site_partition *partition;
	struct job_holders holders;
	struct job_limits limits;
};

/* AMOUNT_UNSET for a job without an end, unless its QOS makes time free. */
static uint64_t minutes_of(const struct listing *listing, uint64_t amount)
{
	const uint32_t time_limit = listing->queued->job->time_limit;
	const uint64_t minutes = need_times(
		amount, need_minutes(time_limit, qos_time_factor(listing->holders.job_qos)));

	return minutes && time_limit == COUNT_UNSET ? AMOUNT_UNSET : minutes;
}

static bool read_cpus(const void *context, uint32_t *cursor, struct like_nodes *next)
{
	const struct node_shapes *shapes = context;

	if (*cursor == shapes->count)
		return false;

	const struct node_shape *shape = &shapes->items[(*cursor)++];

	*next = (struct like_nodes){shape->count, shape->usable_cpus};
	return true;
}

static uint64_t cpus_of(const struct listing *listing)
{
	const struct site_config *config = &listing->queued->site->config;
	const struct site_partition *partition = listing->partition;
	const struct job *job = listing->queued->job;
	const uint64_t nodes = tres_set_used(job->requested, TRES_ID_NODE);
	const uint64_t asked = tres_set_used(job->requested, TRES_ID_CPU);
	uint32_t core_size = 0;
	uint64_t on_whole_nodes = 0;

	for (size_t i = 0; config->allocates_cores && i < partition->nodes.count; i++)
		core_size =
			need_core_size(core_size, node_shape_threads(&partition->nodes.items[i]));
	if (!job->sets_core_spec &&
	    (job->exclusive || partition->exclusive || config->allocates_whole_nodes))
		on_whole_nodes = need_whole_nodes(nodes, read_cpus, &partition->nodes);

	const uint64_t on_whole_cores = need_whole_cores(asked, nodes, MAX(core_size, 1), 0);

	return MAX(on_whole_cores, on_whole_nodes);
}

static uint64_t need_of(const struct listing *listing, enum limit_counts counts, uint32_t tres_id)
{
	const struct tres_set *asked = listing->queued->job->requested;
	const uint64_t amount =
		tres_id == TRES_ID_CPU ? cpus_of(listing) : tres_set_used(asked, tres_id);
	const bool is_safe = listing->queued->site->config.enforces_safe;

	switch (counts) {
	case COUNTS_RUNNING_JOBS:
		return 1;
	case COUNTS_SUBMITTED_JOBS: /* a waiting job is counted already */
		return 0;
	case COUNTS_SPENT_WALL: /* without "safe", a job starts while anything is left */
		return is_safe ? minutes_of(listing, 1) : 1;
	case COUNTS_JOB_TIME:
		return minutes_of(listing, 1);
	case COUNTS_SPENT_MINUTES:
		return is_safe ? minutes_of(listing, amount) : amount > 0;
	case COUNTS_BOOKED_MINUTES:
	case COUNTS_JOB_MINUTES:
		return minutes_of(listing, amount);
	case COUNTS_JOB_TRES_PER_NODE:
		return amount / MAX(tres_set_used(asked, TRES_ID_NODE), 1);
	default:
		return amount;
	}
}

static void read_usage(const struct listing *listing, struct job_limit *limit, uint32_t tres_id)
{
	const struct site *site = listing->queued->site;
	const struct usage usage = usage_find(site, limit->counter);

	/* Under UsageFactor=0 minutes cost a job nothing, and Slurm disregards those of others. */
	if (limit->tres && field_counting(limit->field)->is_timed && !limit->counter.is_per_user &&
	    qos_usage_factor(listing->holders.job_qos) == 0)
		return;
	if (field_counting(limit->field)->is_total)
		limit->in_use = usage_of_field(usage, limit->field, tres_id);
	if (field_counts(limit->field) == COUNTS_SPENT_MINUTES && site->config.enforces_safe)
		limit->booked = tres_set_used(usage.booked_minutes, tres_id);
}

static struct job_limit describe(const struct listing *listing, const struct tested_limit *tested)
{
	const struct queued_job *queued = listing->queued;
	const struct field_info *field = &fields[tested->field];
	const struct holder own = {.assoc = queued->assoc};
	struct job_limit limit = {
		.field = tested->field,
		.tres = tres_by_id(&queued->site->tres, tested->tres_id),
		.counter = {tested->holder,
	                    field->limit.is_per_account ? queued->assoc->account : NULL,
	                    field->on_qos == QOS_PER_USER, queued->job->uid},
		.partition = listing->partition,
		.stored = tested->stored,
		.value = tested->value,
		.need = need_of(listing, field->limit.counts, tested->tres_id),
		.replaces_assoc = tested->holder.qos && field->limit.replaces != FIELD_NONE &&
	                          value_read(own, field->limit.replaces, tested->tres_id).number !=
	                                  AMOUNT_UNSET,
	};

	read_usage(listing, &limit, tested->tres_id);
	return limit;
}

/* Adds the limits on jobs and time if tres is NULL. */
static void add_limits(struct listing *listing, const struct tres_kind *tres, bool of_qos)
{
	for (enum field field = 0; field < FIELD_COUNT; field++) {
		if (!reason_pattern(field, of_qos) || field_is_tres(field) != (tres != NULL))
			continue;
		for (struct tested_limit tested = {.field = field, .tres_id = tres ? tres->id : 0};
		     limit_next(&listing->holders, &tested);)
			if ((tested.holder.qos != NULL) == of_qos)
				*ARRAY_ADD(listing->limits.items, listing->limits.count) =
					describe(listing, &tested);
	}
}

struct job_holders job_holders_of(const struct queued_job *queued,
                                  const struct site_partition *partition,
                                  const struct site_qos *qos)
{
	return (struct job_holders){queued->site, queued->assoc,
	                            partition ? site_find_qos(queued->site, partition->qos) : NULL,
	                            qos};
}

struct job_limits job_limits_list(const struct queued_job *queued,
                                  const struct site_partition *partition,
                                  const struct site_qos *qos)
{
	const struct tres_table *tres = &queued->site->tres;
	struct listing listing = {queued, partition,
	                          .holders = job_holders_of(queued, partition, qos)};

	/* Slurm tests jobs and time before it picks nodes, and TRES after. */
	add_limits(&listing, NULL, true);
	add_limits(&listing, NULL, false);
	for (size_t i = 0; i < tres->count; i++)
		add_limits(&listing, &tres->items[i], true);
	for (size_t i = 0; i < tres->count; i++)
		add_limits(&listing, &tres->items[i], false);
	return listing.limits;
}

uint64_t job_limit_need(const struct job_limit *limit, const struct queued_job *queued,
                        const struct site_qos *qos)
{
	const struct listing listing = {queued, limit->partition, .holders.job_qos = qos};

	return need_of(&listing, field_counts(limit->field), limit->tres ? limit->tres->id : 0);
}

struct job_limit job_limit_of(const struct queued_job *queued,
                              const struct site_partition *partition, const struct site_qos *qos,
                              struct holder holder, enum field field, uint32_t tres_id)
{
	const struct listing listing = {queued, partition,
	                                .holders = job_holders_of(queued, partition, qos)};
	const struct tested_limit tested = limit_tested(&listing.holders, holder, field, tres_id);

	return describe(&listing, &tested);
}

uint64_t job_limit_room(const struct job_limit *limit)
{
	return limit->value - MIN(limit->value, limit->in_use + limit->booked);
}

bool job_limit_is_exceeded(const struct job_limit *limit)
{
	return fields[limit->field].limit.is_minimum ? limit->need < limit->value
	                                             : limit->need > job_limit_room(limit);
}

bool job_limit_is_never_met(const struct job_limit *limit)
{
	const struct site_assoc *assoc = limit->counter.holder.assoc;

	/* The next period raises it. */
	if (limit->field == FIELD_GRP_TRES_MINS && assoc && assoc->has_budget)
		return false;
	return fields[limit->field].limit.is_minimum ? limit->need < limit->value
	                                             : limit->need > limit->value;
}

bool job_limit_strands(const struct job_limit *limit)
{
	return fields[limit->field].type != TYPE_JOBS && job_limit_is_never_met(limit);
}

bool job_limit_counts(const struct job_limit *limit, const struct site *site,
                      const struct job *other)
{
	const struct usage_key *counter = &limit->counter;
	const struct site_assoc *assoc = counter->holder.assoc;

	if (other->phase != JOB_PHASE_RUNNING || !other->account ||
	    !field_counting(limit->field)->is_total ||
	    (limit->tres && !tres_set_used(other->allocated, limit->tres->id)))
		return false;
	if (assoc)
		return assoc->user ? other->assoc_id == assoc->id
		                   : site_account_within(site, other->account, assoc->account);
	if ((counter->is_per_user && other->uid != counter->uid) ||
	    (counter->account && strcasecmp(other->account, counter->account) != 0))
		return false;

	const struct site_partition *partition = site_find_partition(site, other->partitions);

	return text_list_has(other->qos, counter->holder.qos->name) ||
	       (partition && span_matches(span_of(partition->qos), counter->holder.qos->name));
}

/* One list for each pair of a partition and a QOS that the job names, where the partition lets its
 * account in. */
struct alternatives {
	struct job_limits *items;
	size_t count;
};

static struct alternatives list_alternatives(const struct queued_job *queued)
{
	const struct site *site = queued->site;
	struct alternatives all = {0};

	for (size_t i = 0; site->config.enforces_limits && i < site->partition_count; i++) {
		const size_t before = all.count;

		if (!text_list_has(queued->job->partitions, site->partitions[i].name) ||
		    !access_partition_account(site, &site->partitions[i], queued->assoc->account))
			continue;
		for (size_t k = 0; k < site->qos_count; k++)
			if (text_list_has(queued->job->qos, site->qos[k].name))
				*ARRAY_ADD(all.items, all.count) = job_limits_list(
					queued, &site->partitions[i], &site->qos[k]);
		if (all.count == before)
			*ARRAY_ADD(all.items, all.count) =
				job_limits_list(queued, &site->partitions[i], NULL);
	}
	return all;
}

static void clear_alternatives(struct alternatives *all)
{
	for (size_t i = 0; i < all->count; i++)
		free(all->items[i].items);
	free(all->items);
}

/* A reason does not name the holder. Slurm stops at the first limit that is exceeded. If none is,
 * the reason is out of date, and the limit with the least room is the best guess. */
static bool is_better_match(const struct job_limit *later, const struct job_limit *earlier)
{
	if (job_limit_is_exceeded(earlier))
		return false;
	if (job_limit_is_exceeded(later) || !later->need != !earlier->need)
		return later->need > 0 || job_limit_is_exceeded(later);
	return job_limit_room(later) < job_limit_room(earlier);
}

bool job_limit_applied(const struct queued_job *queued, struct job_limit *found)
{
	const char *reason = queued->job->reason;
	struct alternatives all =
		reason_is_limit(reason) ? list_alternatives(queued) : (struct alternatives){0};
	bool is_found = false;

	for (size_t i = 0; i < all.count; i++) {
		for (size_t k = 0; k < all.items[i].count; k++) {
			const struct job_limit *limit = &all.items[i].items[k];

			if (!reason_fits(reason, limit->field, limit->counter.holder.qos,
			                 limit->tres) ||
			    (is_found && !is_better_match(limit, found)))
				continue;
			*found = *limit;
			is_found = true;
		}
	}
	clear_alternatives(&all);
	return is_found;
}

bool job_limit_everywhere(const struct queued_job *queued, bool (*test)(const struct job_limit *),
                          struct job_limit *found)
{
	struct alternatives all = list_alternatives(queued);
	bool holds = all.count > 0;

	for (size_t i = 0; holds && i < all.count; i++) {
		const struct job_limits *limits = &all.items[i];
		size_t k = 0;

		while (k < limits->count && !test(&limits->items[k]))
			k++;
		holds = k < limits->count;
		if (holds && i == 0)
			*found = limits->items[k];
	}
	clear_alternatives(&all);
	return holds;
}

/* Limits on time do not hold for a job whose time an operator set, which cannot be seen. */
static bool is_surely_never_met(const struct job_limit *limit)
{
	return !field_counting(limit->field)->is_timed && job_limit_is_never_met(limit);
}

/* A job may get a node that is counted already, so a full count of nodes proves nothing. */
static bool is_full(const struct job_limit *limit)
{
	return (field_counts(limit->field) == COUNTS_RUNNING_JOBS ||
	        (field_counts(limit->field) == COUNTS_TRES && limit->tres->id != TRES_ID_NODE)) &&
	       job_limit_is_exceeded(limit);
}

bool job_limit_foreseen(const struct queued_job *queued, struct job_limit *found)
{
	return job_limit_everywhere(queued, is_surely_never_met, found) ||
	       job_limit_everywhere(queued, is_full, found);
}

static bool lacks_reason(const struct job *job)
{
	return job->reason && strcmp(job->reason, "None") == 0;
}

bool job_may_wait_for_limit(const struct job *job)
{
	return !job->held && (lacks_reason(job) || reason_is_limit(job->reason));
}

bool job_limit_holding(const struct queued_job *queued, struct job_limit *found)
{
	return !queued->job->held &&
	       (job_limit_applied(queued, found) ||
	        (lacks_reason(queued->job) && job_limit_foreseen(queued, found)));
}
