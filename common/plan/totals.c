#include "common/plan/totals.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/plan/desired.h"
#include "common/site/access.h"

static const struct measure job_counts[] = {
	{"MaxJobs", 0, FIELD_MAX_JOBS, FIELD_MAX_JOBS_PER_USER, FIELD_GRP_JOBS},
	{"MaxSubmitJobs", 0, FIELD_MAX_SUBMIT_JOBS, FIELD_MAX_SUBMIT_JOBS_PER_USER,
         FIELD_GRP_SUBMIT_JOBS},
};

static uint64_t amount_on(struct holder holder, enum field field, uint32_t tres_id)
{
	return holder.assoc || holder.qos ? value_read(holder, field, tres_id).number
	                                  : AMOUNT_UNSET;
}

uint64_t measure_on_assoc(const struct measure *measure, const struct site_assoc *assoc)
{
	return amount_on((struct holder){.assoc = assoc}, measure->on_assoc, measure->tres_id);
}

uint64_t measure_per_user(const struct measure *measure, const struct site_qos *qos)
{
	return amount_on((struct holder){.qos = qos}, measure->per_user, measure->tres_id);
}

uint64_t measure_grp(const struct measure *measure, struct holder holder)
{
	return amount_on(holder, measure->grp, measure->tres_id);
}

struct limit measure_in_policy(const struct measure *measure, const struct user_limits *limits)
{
	return limits_get(limits, measure->per_user, measure->tres_id);
}

static void add_measure(struct totals *totals, const struct measure *measure)
{
	if (view_has_limit(totals->view, measure->per_user,
	                   measure->tres_id ? measure->name : NULL))
		*ARRAY_ADD(totals->measures, totals->measure_count) = *measure;
}

bool totals_hook_is_loaded(const struct site *cluster)
{
	return site_lists_steward(cluster->config.job_submit_plugins);
}

bool totals_hook_acts(const struct view *view, const struct site *cluster)
{
	return view->settings.mode == MODE_ENFORCE && totals_hook_is_loaded(cluster);
}

struct totals *totals_create(const struct view *view, const struct site *cluster,
                             const struct site *site, bool has_hook)
{
	struct totals *totals = must_alloc(1, sizeof(*totals));

	*totals = (struct totals){
		.view = view,
		.cluster = cluster,
		.site = site,
		.limits = limits_create(view, cluster, site),
		.uses_cap_qos = has_hook && view->settings.cap_scope == CAP_SCOPE_USER &&
	                        cluster->config.enforces_limits,
		.qos.ignore_case = true,
	};
	for (size_t i = 0; i < cluster->tres.count; i++) {
		const struct tres_kind *kind = &cluster->tres.items[i];

		add_measure(totals, &(struct measure){kind->name, kind->id, FIELD_GRP_TRES,
		                                      FIELD_MAX_TRES_PER_USER, FIELD_GRP_TRES});
	}
	for (size_t i = 0; i < COUNT_OF(job_counts); i++)
		add_measure(totals, &job_counts[i]);
	for (size_t i = 0; i < site->qos_count; i++)
		map_add(&totals->qos, site->qos[i].name)->number = i;
	totals->partition_qos =
		arena_alloc(&totals->arena, cluster->partition_count * sizeof(void *));
	for (size_t i = 0; i < cluster->partition_count; i++)
		totals->partition_qos[i] = totals_find_qos(totals, cluster->partitions[i].qos);
	return totals;
}

void totals_destroy(struct totals *totals)
{
	if (!totals)
		return;
	limits_destroy(totals->limits);
	free(totals->measures);
	map_clear(&totals->users, NULL);
	map_clear(&totals->accounts, NULL);
	map_clear(&totals->qos, NULL);
	arena_clear(&totals->arena);
	free(totals);
}

const struct site_qos *totals_find_qos(const struct totals *totals, const char *name)
{
	const struct map_entry *entry = name ? map_find(&totals->qos, name) : NULL;

	return entry ? &totals->site->qos[entry->number] : NULL;
}

bool totals_row_holds(const struct totals *totals, const struct site_assoc *row,
                      const struct site_qos *qos)
{
	return !totals->cluster->config.enforces_qos || text_list_has(row->qos, qos->name);
}

bool totals_row_can_use(const struct totals *totals, const struct user_totals *user, size_t row,
                        size_t partition)
{
	const char *bound = user->rows[row].partition;

	return user->admitted[row][partition] &&
	       (!bound ||
	        span_matches(span_of(bound), totals->cluster->partitions[partition].name));
}

static const bool *partitions_admitting(struct totals *totals, const char *account)
{
	const struct site *cluster = totals->cluster;
	struct map_entry *entry = map_add(&totals->accounts, account);

	if (entry->pointer)
		return entry->pointer;

	bool *admits = arena_alloc(&totals->arena, cluster->partition_count + 1);
	/* The tree is the site's, which may have accounts that slurmctld is yet to get. */
	struct site tree = *totals->site;

	tree.config = cluster->config;
	for (size_t i = 0; i < cluster->partition_count; i++)
		admits[i] = cluster->partitions[i].takes_jobs &&
		            access_partition_account(&tree, &cluster->partitions[i], account);
	return entry->pointer = admits;
}

/* A value that the row lacks is about to be written. One that the policy does not ask for is an
 * admin's limit on that association, and no part of a total. */
static const struct total *values_of(struct totals *totals, const struct site_assoc *row)
{
	const struct user_limits *limits =
		limits_for(totals->limits, row->user, row->account, NULL);
	struct total *values = arena_alloc(&totals->arena, totals->measure_count * sizeof(*values));

	for (size_t i = 0; i < totals->measure_count; i++) {
		const struct limit wanted = measure_in_policy(&totals->measures[i], limits);
		const uint64_t in_force = measure_on_assoc(&totals->measures[i], row);
		const bool by_hand = wanted.amount != AMOUNT_UNSET && in_force != AMOUNT_UNSET &&
		                     in_force != wanted.amount;
		const uint64_t amount = by_hand ? in_force : wanted.amount;

		values[i] = (struct total){amount < COUNT_LARGEST ? amount : AMOUNT_UNSET,
		                           wanted.origin, by_hand};
	}
	return values;
}

static void list_job_qos(struct totals *totals, struct user_totals *user)
{
	const struct site *site = totals->site;
	const struct site_qos **held = NULL;
	size_t count = 0;

	for (const struct site_qos *qos = site->qos; qos && qos < site->qos + site->qos_count;
	     qos++) {
		size_t row = 0;

		if (qos->is_cap || qos->original || !access_job_qos(totals->cluster, qos))
			continue;
		while (row < user->count && !totals_row_holds(totals, &user->rows[row], qos))
			row++;
		if (row < user->count)
			*ARRAY_ADD(held, count) = qos;
	}
	user->job_qos = arena_alloc(&totals->arena, count * sizeof(void *));
	user->job_qos_count = count;
	for (size_t i = 0; i < count; i++)
		user->job_qos[i] = held[i];
	free(held);
}

/* Strings and sets are interned, so their addresses stand for them. */
static uint64_t digest_rows(const struct totals *totals, const struct site_assoc *rows,
                            size_t count)
{
	uint64_t hash = HASH_SEED;

	for (const struct site_assoc *row = rows; row < rows + count; row++) {
		const void *const addresses[] = {
			limits_for(totals->limits, row->user, row->account, NULL),
			row->account,
			row->partition,
			row->grp_tres,
			row->qos,
			row->default_qos,
			row->cap_qos};
		const uint32_t counts[] = {row->max_jobs, row->max_submit_jobs, row->grp_jobs,
		                           row->grp_submit_jobs};

		hash = hash_bytes(hash, addresses, sizeof(addresses));
		hash = hash_bytes(hash, counts, sizeof(counts));
	}
	return hash;
}

struct user_totals *totals_of_user(struct totals *totals, const struct site_assoc *rows,
                                   size_t count)
{
	char key[24];

	snprintf(key, sizeof(key), "%" PRIx64, digest_rows(totals, rows, count));

	struct map_entry *entry = map_add(&totals->users, key);

	if (entry->pointer)
		return entry->pointer;

	struct user_totals *user = entry->pointer = arena_alloc(&totals->arena, sizeof(*user));

	user->rows = rows;
	user->count = count;
	user->values = arena_alloc(&totals->arena, count * sizeof(void *));
	user->admitted = arena_alloc(&totals->arena, count * sizeof(void *));
	for (size_t i = 0; i < count; i++) {
		user->values[i] = values_of(totals, &rows[i]);
		user->admitted[i] = partitions_admitting(totals, rows[i].account);
	}
	list_job_qos(totals, user);
	return user;
}

/* Among equals the widest line wins, so that a further association seldom changes the result. */
static bool outranks(const struct total *a, const struct total *b)
{
	if (a->amount != b->amount)
		return a->amount > b->amount;
	if (a->by_hand != b->by_hand)
		return b->by_hand;
	return a->origin->level < b->origin->level;
}

struct total totals_largest(const struct user_totals *user, const bool *members, size_t measure)
{
	struct total largest = {.amount = AMOUNT_UNSET};

	for (size_t i = 0; i < user->count; i++) {
		const struct total *value = &user->values[i][measure];

		if ((!members || members[i]) && value->amount != AMOUNT_UNSET &&
		    (!largest.origin || outranks(value, &largest)))
			largest = *value;
	}
	return largest;
}

bool totals_has_row_outside(const struct user_totals *user, size_t measure)
{
	for (size_t i = 0; i < user->count; i++)
		if (user->values[i][measure].amount == AMOUNT_UNSET)
			return true;
	return false;
}
