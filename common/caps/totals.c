#include "common/caps/totals.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/policy/desired.h"
#include "common/site/access.h"
#include "common/site/own_qos.h"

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
	return amount_on((struct holder){.qos = measure->no_qos_counts ? NULL : qos},
	                 measure->per_user, measure->tres_id);
}

bool measure_is_job_count(const struct measure *measure)
{
	return measure->on_assoc == FIELD_MAX_JOBS || measure->on_assoc == FIELD_MAX_SUBMIT_JOBS;
}

uint64_t measure_grp(const struct measure *measure, struct holder holder)
{
	return amount_on(holder, measure->grp, measure->tres_id);
}

struct limit measure_in_policy(const struct measure *measure, const struct user_limits *limits)
{
	return limits_get(limits, measure->per_user, measure->tres_id);
}

static struct measure measure_of(struct totals *totals, enum field key,
                                 const struct tres_kind *kind)
{
	const enum field on_assoc = fields[key].placed_in;
	const bool is_per_user = fields[key].on_qos == QOS_PER_USER;
	char *name =
		must_format("%s%s%s", is_per_user && !kind ? field_name(on_assoc) : fields[key].key,
	                    kind ? " " : "", kind ? kind->name : "");
	const struct measure measure = {
		.name = key == FIELD_MAX_TRES_PER_USER && kind ? kind->name
	                                                       : arena_strdup(&totals->arena, name),
		.tres_id = kind ? kind->id : 0,
		.on_assoc = on_assoc,
		.per_user = key,
		.grp = on_assoc == FIELD_MAX_JOBS          ? FIELD_GRP_JOBS
	               : on_assoc == FIELD_MAX_SUBMIT_JOBS ? FIELD_GRP_SUBMIT_JOBS
	               : on_assoc == FIELD_MAX_JOBS_ACCRUE ? FIELD_GRP_JOBS_ACCRUE
	                                                   : on_assoc,
		.no_qos_counts = totals->cluster->config.version < field_first_release(key),
	};

	free(name);
	return measure;
}

static void add_cluster_measures(struct totals *totals)
{
	const struct tres_table *tres = &totals->cluster->tres;

	for (enum field key = 0; key < FIELD_COUNT; key++) {
		for (size_t i = 0; fields[key].on_qos == QOS_PER_USER &&
		                   i < (field_is_tres(key) ? tres->count : 1);
		     i++) {
			const struct tres_kind *kind = field_is_tres(key) ? &tres->items[i] : NULL;

			if (view_has_limit(totals->view, key, kind ? kind->name : NULL))
				*ARRAY_ADD(totals->measures, totals->all_count) =
					measure_of(totals, key, kind);
		}
	}
	totals->measure_count = totals->all_count;
}

static void add_pool_measure(struct totals *totals, const struct pool *pool, enum field key,
                             const char *tres)
{
	const struct tres_kind *kind = tres ? tres_by_name(&totals->cluster->tres, tres) : NULL;

	for (const struct measure *known = totals->measures;
	     known && known < totals->measures + totals->all_count; known++)
		if (known->pool == pool && known->per_user == key &&
		    known->tres_id == (kind ? kind->id : 0))
			return;
	if ((tres && !kind) || totals->cluster->config.version < field_first_release(key))
		return;
	*ARRAY_ADD(totals->measures, totals->all_count) = measure_of(totals, key, kind);
	totals->measures[totals->all_count - 1].pool = pool;
}

static void add_pool_measures(struct totals *totals, const struct pool *pool)
{
	struct pool_cursor cursor = {0};

	for (size_t i = 0; i < pool->rules->limit_count; i++)
		add_pool_measure(totals, pool, pool->rules->limits[i].field,
		                 pool->rules->limits[i].tres);
	for (const struct limit_rule *rule;
	     (rule = pool_next_exception(totals->view, pool->name, &cursor));) {
		add_pool_measure(totals, pool, rule->field, rule->tres);
		add_pool_measure(totals, pool, field_per_account(rule->field), rule->tres);
	}
}

static void find_partition_qos(struct totals *totals)
{
	const struct site *cluster = totals->cluster;

	totals->partition_qos =
		arena_alloc(&totals->arena, cluster->partition_count * sizeof(void *));
	totals->partition_pools =
		arena_alloc(&totals->arena, cluster->partition_count * sizeof(void *));
	for (size_t i = 0; i < cluster->partition_count; i++) {
		const struct pool *pool = pools_of_partition(limits_pools(totals->limits),
		                                             cluster->partitions[i].name);

		totals->partition_qos[i] = totals_find_qos(totals, cluster->partitions[i].qos);
		if (pool && totals->partition_qos[i] &&
		    totals->partition_qos[i] == totals_pool_qos(totals, pool))
			totals->partition_pools[i] = pool;
	}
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
		.has_hook = has_hook && cluster->config.enforces_limits,
		.qos.ignore_case = true,
	};
	add_cluster_measures(totals);
	for (size_t i = 0; i < limits_pools(totals->limits)->count; i++)
		add_pool_measures(totals, &limits_pools(totals->limits)->items[i]);
	for (size_t i = 0; i < site->qos_count; i++)
		map_add(&totals->qos, site->qos[i].name)->number = i;
	find_partition_qos(totals);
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

const struct site_qos *totals_pool_qos(const struct totals *totals, const struct pool *pool)
{
	const struct site_qos *apart = totals_find_qos(
		totals, own_qos_spell(OWN_QOS_APART, totals->site->cluster, pool->name).text);

	return apart ? apart
	             : totals_find_qos(totals, own_qos_spell(OWN_QOS_USUAL, totals->site->cluster,
	                                                     pool->name)
	                                               .text);
}

const struct pool *totals_pool_at(const struct totals *totals, size_t partition)
{
	return totals->partition_pools[partition];
}

bool totals_row_is_in_pool(const struct totals *totals, const struct user_totals *user, size_t row,
                           const struct pool *pool)
{
	for (size_t i = 0; i < totals->cluster->partition_count; i++)
		if (totals_row_can_use(totals, user, row, i) &&
		    pool_has(pool, totals->cluster->partitions[i].name))
			return true;
	return false;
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

/* A QOS's limit for one job replaces the association's, so the lower of the two is the value. */
static struct total value_in_pool(const struct totals *totals, const struct measure *measure,
                                  const struct site_assoc *row)
{
	const struct limit wanted =
		measure_in_policy(measure, limits_for(limits_of_pool(totals->limits, measure->pool),
	                                              row->user, row->account, NULL));
	const struct limit outside = measure_in_policy(
		measure, limits_for(totals->limits, row->user, row->account, NULL));
	const uint64_t on_row = measure_on_assoc(measure, row);

	if (!wanted.origin || fields[measure->per_user].on_qos != QOS_PER_JOB ||
	    on_row >= MIN(wanted.amount, field_largest(measure->per_user)))
		return (struct total){wanted.amount, wanted.origin, false};
	return on_row == outside.amount ? (struct total){on_row, outside.origin, false}
	                                : (struct total){on_row, wanted.origin, true};
}

/* A value that the row lacks is about to be written. One that the policy does not ask for is an
 * admin's limit on that association, and no part of a total. */
static const struct total *values_of(struct totals *totals, const struct user_totals *user,
                                     size_t at)
{
	const struct site_assoc *row = &user->rows[at];
	const struct user_limits *limits =
		limits_for(totals->limits, row->user, row->account, NULL);
	struct total *values = arena_alloc(&totals->arena, totals->all_count * sizeof(*values));

	for (size_t i = 0; i < totals->measure_count; i++) {
		const struct limit wanted = measure_in_policy(&totals->measures[i], limits);
		const uint64_t in_force = measure_on_assoc(&totals->measures[i], row);
		/* Neither the 0 that closes a row, nor a larger value that it keeps, is a total. */
		const bool is_kept =
			!site_assoc_is_open(row) &&
			(in_force > wanted.amount ||
		         (in_force == 0 && totals->measures[i].on_assoc == FIELD_MAX_SUBMIT_JOBS));
		const bool by_hand = wanted.amount != AMOUNT_UNSET && in_force != AMOUNT_UNSET &&
		                     !is_kept && in_force != wanted.amount;
		const uint64_t amount = by_hand ? in_force : wanted.amount;

		values[i] = (struct total){amount < COUNT_LARGEST ? amount : AMOUNT_UNSET,
		                           wanted.origin, by_hand};
	}
	for (size_t i = totals->measure_count; i < totals->all_count; i++)
		values[i] = totals_row_is_in_pool(totals, user, at, totals->measures[i].pool)
		                    ? value_in_pool(totals, &totals->measures[i], row)
		                    : (struct total){.amount = AMOUNT_UNSET};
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
	const struct pools *pools = limits_pools(totals->limits);
	uint64_t hash = HASH_SEED;

	for (const struct site_assoc *row = rows; row < rows + count; row++) {
		const void *const addresses[] = {
			limits_for(totals->limits, row->user, row->account, NULL),
			pools->count ? rules_find(&totals->view->users, row->user) : NULL,
			row->account,
			row->partition,
			row->qos,
			row->default_qos,
			row->cap_qos};
		const uint32_t counts[] = {row->max_jobs, row->max_submit_jobs, row->grp_jobs,
		                           row->grp_submit_jobs, strcmp(row->user, "root") == 0};

		hash = hash_bytes(hash, addresses, sizeof(addresses));
		hash = hash_bytes(hash, counts, sizeof(counts));
		for (size_t i = 0; i < totals->all_count; i++) {
			const uint64_t amount = measure_on_assoc(&totals->measures[i], row);

			hash = hash_bytes(hash, &amount, sizeof(amount));
		}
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
		user->admitted[i] = partitions_admitting(totals, rows[i].account);
		user->values[i] = values_of(totals, user, i);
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
