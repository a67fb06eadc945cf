#include "common/caps/totals.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/caps/job_qos.h"
#include "common/site/access.h"
#include "common/site/own_qos.h"

uint64_t measure_on_assoc(const struct measure *measure, const struct site_assoc *assoc)
{
	return value_read((struct holder){.assoc = assoc}, measure->on_assoc, measure->tres_id)
	        .number;
}

uint64_t measure_per_user(const struct measure *measure, const struct site_qos *qos)
{
	if (!qos || measure->no_qos_counts)
		return AMOUNT_UNSET;
	return value_read((struct holder){.qos = qos}, measure->per_user, measure->tres_id).number;
}

bool measure_fits_partition_qos(const struct measure *measure)
{
	return !measure->no_qos_counts && !field_needs_job_qos(measure->per_user);
}

uint64_t measure_of_job(const struct measure *measure, const struct job *job)
{
	const struct tres_set *tres =
		job->phase == JOB_PHASE_PENDING ? job->requested : job->allocated;
	const uint64_t amount =
		job->task_count * (measure->tres_id ? tres_set_used(tres, measure->tres_id) : 1);

	return field_counts(measure->per_user) == COUNTS_BOOKED_MINUTES ? amount * job->time_limit
	                                                                : amount;
}

struct setting measure_in_policy(const struct measure *measure, const struct user_limits *limits)
{
	return limits_get(limits, measure->per_user, measure->tres_id);
}

/* The Grp field that counts the same thing. On a user's association it counts the same jobs. */
static enum field grp_field(enum field like)
{
	for (enum field field = 0; field < FIELD_COUNT; field++)
		if (fields[field].on_assoc == ASSOC_OWN && fields[field].on_qos == QOS_SHARED &&
		    field_counts(field) == field_counts(like))
			return field;
	return like;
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
		.grp = grp_field(key),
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
		totals->names_cluster_qos |=
			totals->partition_qos[i] &&
			totals->partition_qos[i] == totals_pool_qos(totals, NULL);
	}
}

static bool sets_total(const struct rules *rules)
{
	for (size_t i = 0; i < rules->limit_count; i++)
		if (fields[rules->limits[i].field].on_qos == QOS_PER_USER &&
		    !field_needs_job_qos(rules->limits[i].field) &&
		    rules->limits[i].kind != QUANTITY_UNLIMITED)
			return true;
	return false;
}

bool totals_need_cluster_qos(const struct view *view)
{
	if (view->settings.cap_qos != CAP_QOS_IF_NEEDED)
		return view->settings.cap_qos == CAP_QOS_YES;
	return view->settings.cap_scope == CAP_SCOPE_USER && view_any_rules(view, sets_total);
}

/* A pool's GrpTRES replaces the GrpTRES of every association, and with it the users' caps. */
static bool pool_replaces_caps(const struct totals *totals)
{
	const struct pools *pools = limits_pools(totals->limits);

	for (const struct measure *measure = totals->measures;
	     measure && measure < totals->measures + totals->measure_count; measure++)
		for (size_t i = 0; measure->tres_id && i < pools->count; i++)
			if (limits_on_pool_qos(totals->limits, &pools->items[i], measure->grp,
			                       measure->tres_id)
			            .number != AMOUNT_UNSET)
				return true;
	return false;
}

/* Whether the pools' QOS carry the cluster's caps too. There they would hold down higher values
 * that were set by hand on associations. So it takes CapQOS=yes, a partition that names the
 * cluster's QOS, or a pool whose GrpTRES would else cancel the caps. */
static bool pools_take_totals(const struct totals *totals)
{
	const struct view *view = totals->view;

	return view->settings.cap_qos == CAP_QOS_YES ||
	       (totals->names_cluster_qos && totals->has_cluster_qos) ||
	       (view->settings.cap_scope == CAP_SCOPE_USER && pool_replaces_caps(totals));
}

bool totals_have_exceptions(const struct totals *totals)
{
	return totals->has_hook && totals->view->settings.cap_scope == CAP_SCOPE_USER;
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
		.has_hook = has_hook && cluster->config.enforces_limits,
		.qos.ignore_case = true,
		.scratch = site_create(site->cluster),
	};
	add_cluster_measures(totals);
	for (size_t i = 0; i < limits_pools(totals->limits)->count; i++)
		add_pool_measures(totals, &limits_pools(totals->limits)->items[i]);
	for (size_t i = 0; i < site->qos_count; i++)
		map_add(&totals->qos, site->qos[i].name)->number = i;
	find_partition_qos(totals);
	totals->has_cluster_qos = totals_need_cluster_qos(view);
	totals->pools_take_totals = pools_take_totals(totals);
	return totals;
}

void totals_destroy(struct totals *totals)
{
	if (!totals)
		return;
	limits_destroy(totals->limits);
	site_destroy(totals->scratch);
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
	const char *cluster = totals->site->cluster, *name = pool ? pool->name : NULL;
	const struct site_qos *apart =
		totals_find_qos(totals, own_qos_spell(OWN_QOS_APART, cluster, name).text);

	return apart ? apart
	             : totals_find_qos(totals, own_qos_spell(OWN_QOS_USUAL, cluster, name).text);
}

bool totals_assoc_holds(const struct totals *totals, const struct site_assoc *assoc,
                        const struct site_qos *qos)
{
	return !totals->cluster->config.enforces_qos || text_list_has(assoc->qos, qos->name);
}

bool totals_can_run(const struct totals *totals, const struct user_totals *user, size_t at,
                    const struct site_qos *qos, size_t partition)
{
	const struct site_assoc *assoc = &user->assocs[at];
	const struct site_partition *place = &totals->cluster->partitions[partition];

	if (!user->admitted[at][partition] ||
	    (assoc->partition && !span_matches(span_of(assoc->partition), place->name)))
		return false;
	return !qos ||
	       (totals_assoc_holds(totals, assoc, qos) && access_partition_qos(place, qos->name));
}

bool totals_can_run_in_pool(const struct totals *totals, const struct user_totals *user, size_t at,
                            const struct pool *pool)
{
	for (size_t i = 0; i < totals->cluster->partition_count; i++)
		if (totals_can_run(totals, user, at, NULL, i) &&
		    pool_has(pool, totals->cluster->partitions[i].name))
			return true;
	return false;
}

/* A drained partition counts too: its waiting jobs still start. */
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
		admits[i] = access_partition_account(&tree, &cluster->partitions[i], account);
	return entry->pointer = admits;
}

/* A QOS's limit for one job replaces the association's, so the lower of the two is the value. */
static struct setting value_in_pool(const struct totals *totals, const struct measure *measure,
                                    const struct site_assoc *assoc)
{
	struct setting wanted =
		measure_in_policy(measure, limits_for(limits_of_pool(totals->limits, measure->pool),
	                                              assoc->user, assoc->account, NULL));
	const struct setting outside = measure_in_policy(
		measure, limits_for(totals->limits, assoc->user, assoc->account, NULL));
	const uint64_t own = measure_on_assoc(measure, assoc);

	if (!wanted.origin || fields[measure->per_user].on_qos != QOS_PER_JOB ||
	    own >= MIN(wanted.number, field_largest(measure->per_user)))
		return wanted;
	if (own == outside.number)
		return outside;
	wanted.number = own;
	wanted.by_hand = true;
	return wanted;
}

/* A value that was set by hand is an admin's or a coordinator's limit on that one association, and
 * no part of a total. */
static const struct setting *values_of(struct totals *totals, const struct user_totals *user,
                                       size_t at)
{
	const struct site_assoc *assoc = &user->assocs[at];
	const struct user_limits *limits =
		limits_for(totals->limits, assoc->user, assoc->account, NULL);
	struct setting *values = arena_alloc(&totals->arena, totals->all_count * sizeof(*values));

	for (size_t i = 0; i < totals->all_count; i++) {
		const struct measure *measure = &totals->measures[i];

		if (!measure->pool)
			values[i] = measure_in_policy(measure, limits);
		else if (totals_can_run_in_pool(totals, user, at, measure->pool))
			values[i] = value_in_pool(totals, measure, assoc);
		else
			values[i] = VALUE_NONE;
	}
	return values;
}

static bool is_job_qos_of(const struct totals *totals, const struct user_totals *user,
                          const struct site_qos *qos)
{
	if (qos->is_exception || qos->original || own_qos_is(totals->site, qos->name) ||
	    !access_job_qos(totals->cluster, qos))
		return false;
	for (size_t at = 0; at < user->count; at++)
		if (totals_assoc_holds(totals, &user->assocs[at], qos))
			return !job_qos_is_pause(qos);
	return false;
}

static void list_job_qos(struct totals *totals, struct user_totals *user)
{
	const struct site *site = totals->site;
	const struct site_qos **held = must_alloc(site->qos_count, sizeof(void *));

	for (size_t i = 0; i < site->qos_count; i++)
		if (is_job_qos_of(totals, user, &site->qos[i]))
			held[user->job_qos_count++] = &site->qos[i];
	user->job_qos = arena_alloc(&totals->arena, user->job_qos_count * sizeof(void *));
	for (size_t i = 0; i < user->job_qos_count; i++)
		user->job_qos[i] = held[i];
	free(held);
}

/* Strings and sets are interned, so their addresses stand for them. */
static uint64_t digest_assocs(const struct totals *totals, const struct site_assoc *assocs,
                              size_t count)
{
	const struct pools *pools = limits_pools(totals->limits);
	uint64_t hash = HASH_SEED;

	for (const struct site_assoc *assoc = assocs; assoc < assocs + count; assoc++) {
		const void *const addresses[] = {
			limits_for(totals->limits, assoc->user, assoc->account, NULL),
			pools->count ? rules_find(&totals->view->users, assoc->user) : NULL,
			assoc->account,
			assoc->partition,
			assoc->qos,
			assoc->default_qos,
			assoc->exception_qos};
		const uint32_t counts[] = {assoc->max_jobs, assoc->max_submit_jobs, assoc->grp_jobs,
		                           assoc->grp_submit_jobs,
		                           strcmp(assoc->user, "root") == 0};

		hash = hash_bytes(hash, addresses, sizeof(addresses));
		hash = hash_bytes(hash, counts, sizeof(counts));
		for (size_t i = 0; i < totals->all_count; i++) {
			const uint64_t amount = measure_on_assoc(&totals->measures[i], assoc);

			hash = hash_bytes(hash, &amount, sizeof(amount));
		}
	}
	return hash;
}

struct user_totals *totals_of_user(struct totals *totals, const struct site_assoc *assocs,
                                   size_t count)
{
	struct map_entry *entry =
		map_add_format(&totals->users, "%" PRIx64, digest_assocs(totals, assocs, count));

	if (entry->pointer)
		return entry->pointer;

	struct user_totals *user = entry->pointer = arena_alloc(&totals->arena, sizeof(*user));

	user->assocs = assocs;
	user->count = count;
	user->values = arena_alloc(&totals->arena, count * sizeof(void *));
	user->admitted = arena_alloc(&totals->arena, count * sizeof(void *));
	for (size_t i = 0; i < count; i++) {
		user->admitted[i] = partitions_admitting(totals, assocs[i].account);
		user->values[i] = values_of(totals, user, i);
	}
	list_job_qos(totals, user);
	return user;
}

struct user_totals *totals_of_assoc(struct totals *totals, const struct site_assoc *assoc,
                                    size_t *at)
{
	size_t count;
	const struct site_assoc *assocs = site_user_assocs(totals->site, assoc->user, &count);

	*at = (size_t)(assoc - assocs);
	return totals_of_user(totals, assocs, count);
}

/* Among equals the widest line wins, so that a further association seldom changes the result. */
static bool outranks(const struct setting *a, const struct setting *b)
{
	return a->number != b->number ? a->number > b->number : a->origin->level < b->origin->level;
}

struct setting totals_largest(const struct user_totals *user, size_t measure)
{
	struct setting largest = VALUE_NONE;

	for (size_t at = 0; at < user->count; at++) {
		const struct setting *value = &user->values[at][measure];

		if (value->number != AMOUNT_UNSET && (!largest.origin || outranks(value, &largest)))
			largest = *value;
	}
	return largest;
}

struct setting totals_in_qos(const struct user_totals *user, size_t at, size_t measure)
{
	const struct setting own = user->values[at][measure];

	if (fields[own.field].on_qos != QOS_PER_USER || !own.number || own.number == AMOUNT_UNSET)
		return own;
	return totals_largest(user, measure);
}
