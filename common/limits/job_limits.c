/* Slurm tests the partition's QOS, the job's QOS, the association and the accounts above it. The
 * job's QOS goes first under OverPartQOS. The first QOS that sets a value replaces that of the
 * other and those of all associations, even if it is looser. */
#include "common/limits/job_limits.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/site/qos.h"

struct listing {
	const struct queued_job *queued;
	const struct site_partition *partition;
	const struct site_qos *job_qos, *qos[2];
	struct job_limits limits;
};

static uint64_t times(uint64_t amount, uint64_t factor)
{
	return factor && amount > AMOUNT_UNSET / factor ? AMOUNT_UNSET : amount * factor;
}

static double usage_factor(const struct site_qos *qos)
{
	return qos && qos->usage_factor ? strtod(qos->usage_factor, NULL) : 1;
}

static uint64_t minutes_of(const struct listing *listing)
{
	const uint32_t minutes = listing->queued->job->time_limit;
	const struct site_qos *qos = listing->job_qos;

	if (minutes == COUNT_UNSET)
		return AMOUNT_UNSET;
	return qos && text_list_has(qos->flags, "UsageFactorSafe")
	               ? (uint64_t)(minutes * usage_factor(qos))
	               : minutes;
}

/* Limits count what is allocated: whole cores or whole nodes, here the smallest that there are. */
static uint64_t cpus_of(const struct listing *listing)
{
	const struct site_config *config = &listing->queued->site->config;
	const struct site_partition *partition = listing->partition;
	const struct job *job = listing->queued->job;
	const uint64_t asked = tres_set_used(job->requested, TRES_ID_CPU);
	uint64_t least = AMOUNT_UNSET;

	for (size_t i = 0; i < partition->nodes.count; i++) {
		const struct node_shape *shape = &partition->nodes.items[i];
		const uint64_t threads = shape->cores ? MAX(shape->cpus / shape->cores, 1) : 1;
		uint64_t cpus = config->allocates_cores ? roundup(asked, threads) : asked;

		if (!job->sets_core_spec &&
		    (job->exclusive || partition->exclusive || config->allocates_whole_nodes))
			cpus = shape->usable_cpus * tres_set_used(job->requested, TRES_ID_NODE);
		least = MIN(least, cpus);
	}
	return least == AMOUNT_UNSET ? asked : MAX(least, asked);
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
	case COUNTS_SUBMITTED_JOBS:
		return 0;
	case COUNTS_SPENT_WALL:
		return is_safe ? minutes_of(listing) : 1;
	case COUNTS_JOB_TIME:
		return minutes_of(listing);
	case COUNTS_SPENT_MINUTES:
		return is_safe ? times(amount, minutes_of(listing)) : amount > 0;
	case COUNTS_BOOKED_MINUTES:
	case COUNTS_JOB_MINUTES:
		return times(amount, minutes_of(listing));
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
	/* Minutes are free of charge for such a job, and Slurm then disregards those of others. */
	const bool is_free =
		usage_factor(listing->job_qos) == 0 && limit->kind->scope != SCOPE_QOS_USER;
	const uint64_t booked = is_free ? 0 : tres_set_used(usage.booked_minutes, tres_id);

	if (limit->kind->counts == COUNTS_RUNNING_JOBS)
		limit->in_use = usage.running_jobs;
	else if (limit->kind->counts == COUNTS_SUBMITTED_JOBS)
		limit->in_use = usage.submitted_jobs;
	else if (limit->kind->counts == COUNTS_TRES)
		limit->in_use = tres_set_used(usage.tres, tres_id);
	else if (limit->kind->counts == COUNTS_BOOKED_MINUTES)
		limit->in_use = booked;
	else if (limit->kind->counts == COUNTS_SPENT_WALL)
		limit->in_use = usage.wall_minutes;
	else if (limit->kind->counts == COUNTS_SPENT_MINUTES && !is_free)
		limit->in_use = tres_set_used(usage.spent_minutes, tres_id);
	if (limit->kind->counts == COUNTS_SPENT_MINUTES && site->config.enforces_safe)
		limit->booked = booked;
}

static uint64_t scaled(const struct listing *listing, const struct job_limit *limit)
{
	const enum field field = limit->kind->field;

	if (!limit->counter.holder.assoc ||
	    (field != FIELD_GRP_TRES && field != FIELD_MAX_TRES_PER_JOB))
		return limit->stored;
	for (size_t i = 0; i < COUNT_OF(listing->qos); i++)
		if (listing->qos[i] && qos_limit_factor(listing->qos[i]) != 1)
			return (uint64_t)((double)limit->stored *
			                  qos_limit_factor(listing->qos[i]));
	return limit->stored;
}

/* NULL if the holder does not set it. */
static struct job_limit *add_limit(struct listing *listing, const struct limit_kind *kind,
                                   const struct tres_kind *tres, struct holder holder)
{
	const uint32_t tres_id = tres ? tres->id : 0;
	const uint64_t stored = value_read(holder, kind->field, tres_id).number;

	if (stored == AMOUNT_UNSET)
		return NULL;

	struct job_limit *limit = ARRAY_ADD(listing->limits.items, listing->limits.count);

	*limit = (struct job_limit){
		.kind = kind,
		.tres = tres,
		.counter = {holder,
	                    kind->scope == SCOPE_QOS_ACCOUNT ? listing->queued->assoc->account
	                                                     : NULL,
	                    kind->scope == SCOPE_QOS_USER, listing->queued->job->uid},
		.partition = listing->partition,
		.stored = stored,
		.need = need_of(listing, kind->counts, tres_id),
	};
	limit->value = scaled(listing, limit);
	read_usage(listing, limit, tres_id);
	return limit;
}

/* The field of an association that a QOS's field takes the place of. */
static enum field replaced_field(enum field of_qos)
{
	if (of_qos == FIELD_MAX_JOBS_PER_USER || of_qos == FIELD_MAX_JOBS_PER_ACCOUNT)
		return FIELD_MAX_JOBS;
	if (of_qos == FIELD_MAX_SUBMIT_JOBS_PER_USER || of_qos == FIELD_MAX_SUBMIT_JOBS_PER_ACCOUNT)
		return FIELD_MAX_SUBMIT_JOBS;
	return of_qos;
}

static void add_of_qos(struct listing *listing, const struct limit_kind *kind,
                       const struct tres_kind *tres)
{
	const struct setting own = value_read((struct holder){.assoc = listing->queued->assoc},
	                                      replaced_field(kind->field), tres ? tres->id : 0);
	struct job_limit *limit = NULL;

	for (size_t i = 0; !limit && i < COUNT_OF(listing->qos); i++)
		if (listing->qos[i])
			limit = add_limit(listing, kind, tres,
			                  (struct holder){.qos = listing->qos[i]});
	if (limit)
		limit->replaces_assoc = value_is_set(&own);
}

static void add_of_assocs(struct listing *listing, const struct limit_kind *kind,
                          const struct tres_kind *tres)
{
	const struct site *site = listing->queued->site;
	size_t depth = 0;

	for (size_t i = 0; i < listing->limits.count; i++)
		if (listing->limits.items[i].tres == tres &&
		    replaced_field(listing->limits.items[i].kind->field) == kind->field)
			return;
	for (const struct site_assoc *row = listing->queued->assoc;
	     row && depth++ <= site->account_count;
	     row = kind->scope == SCOPE_ANY_ASSOC ? site_parent(site, row) : NULL)
		add_limit(listing, kind, tres, (struct holder){.assoc = row});
}

static const struct site_qos *qos_of_partition(const struct site *site,
                                               const struct site_partition *partition)
{
	return partition && partition->qos ? site_find_qos(site, partition->qos) : NULL;
}

struct job_limits job_limits_list(const struct queued_job *queued,
                                  const struct site_partition *partition,
                                  const struct site_qos *qos)
{
	const struct tres_table *tres = &queued->site->tres;
	const size_t own_place = qos && qos_is_over_partition(qos) ? 0 : 1;
	struct listing listing = {.queued = queued, .partition = partition, .job_qos = qos};

	listing.qos[own_place] = qos;
	listing.qos[1 - own_place] = qos_of_partition(queued->site, partition);
	for (const struct limit_kind *kind = limit_kinds; kind->reason; kind++)
		for (size_t i = 0; i < (field_is_tres(kind->field) ? tres->count : 1); i++)
			(kind->scope >= SCOPE_QOS ? add_of_qos : add_of_assocs)(
				&listing, kind,
				field_is_tres(kind->field) ? &tres->items[i] : NULL);
	return listing.limits;
}

uint64_t job_limit_room(const struct job_limit *limit)
{
	return limit->value - MIN(limit->value, limit->in_use + limit->booked);
}

bool job_limit_is_exceeded(const struct job_limit *limit)
{
	return limit->kind->counts == COUNTS_JOB_LEAST_TRES ? limit->need < limit->value
	                                                    : limit->need > job_limit_room(limit);
}

bool job_limit_is_never_met(const struct job_limit *limit)
{
	return limit->kind->counts == COUNTS_JOB_LEAST_TRES ? limit->need < limit->value
	                                                    : limit->need > limit->value;
}

bool job_limit_counts(const struct job_limit *limit, const struct site *site,
                      const struct job *other)
{
	const struct usage_key *counter = &limit->counter;
	const struct site_assoc *assoc = counter->holder.assoc;

	if (other->phase != JOB_PHASE_RUNNING || !other->account ||
	    limit->kind->counts >= COUNTS_JOB_TIME ||
	    (limit->tres && !tres_set_used(other->allocated, limit->tres->id)))
		return false;
	if (assoc)
		return assoc->user ? other->assoc_id == assoc->id
		                   : site_account_within(site, other->account, assoc->account);
	if ((counter->is_per_user && other->uid != counter->uid) ||
	    (counter->account && strcasecmp(other->account, counter->account) != 0))
		return false;
	return text_list_has(other->qos, counter->holder.qos->name) ||
	       qos_of_partition(site, site_find_partition(site, other->partitions)) ==
	               counter->holder.qos;
}

/* One list for each pair of a partition and a QOS that the job names. */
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

		if (!text_list_has(queued->job->partitions, site->partitions[i].name))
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

/* Of two limits that a reason could mean, in Slurm's order. */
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
	const struct limit_kind *kind = limit_kind_of_reason(reason);
	struct alternatives all = kind ? list_alternatives(queued) : (struct alternatives){0};
	bool is_found = false;

	for (size_t i = 0; i < all.count; i++) {
		for (size_t k = 0; k < all.items[i].count; k++) {
			const struct job_limit *limit = &all.items[i].items[k];

			if (limit->kind != kind || !limit_kind_gives(kind, limit->tres, reason) ||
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
static bool is_never_met(const struct job_limit *limit)
{
	const enum field_type type = fields[limit->kind->field].type;

	return (type == TYPE_TRES || type == TYPE_JOBS) && job_limit_is_never_met(limit);
}

/* A job may get a node that is counted already, so a full count of nodes proves nothing. */
static bool is_full(const struct job_limit *limit)
{
	return (limit->kind->counts == COUNTS_RUNNING_JOBS ||
	        (limit->kind->counts == COUNTS_TRES && limit->tres->id != TRES_ID_NODE)) &&
	       job_limit_is_exceeded(limit);
}

bool job_limit_foreseen(const struct queued_job *queued, struct job_limit *found)
{
	return job_limit_everywhere(queued, is_never_met, found) ||
	       job_limit_everywhere(queued, is_full, found);
}

bool job_limit_holding(const struct queued_job *queued, struct job_limit *found)
{
	const struct job *job = queued->job;

	return !job->held && (job_limit_applied(queued, found) ||
	                      (job->reason && strcmp(job->reason, "None") == 0 &&
	                       job_limit_foreseen(queued, found)));
}
