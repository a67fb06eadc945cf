/* Limits are inherited from the cluster down the accounts to the user, and the nearest line wins
 * for each limit and TRES:
 *
 *   ClusterName=c1      UserCap=cpu=32,mem=64G
 *   AccountName=physics UserCap=cpu=64
 *   UserName=ada        UserCap=mem=1T           ada in physics gets cpu=64,mem=1T
 *
 * Each account is resolved once, from its parent's result. An account or user that sets nothing
 * shares that result. Each pool has an inheritance of its own, which starts at the pool's lines. */
#include "common/policy/inheritance.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/text.h"
#include "common/policy/parents.h"

struct limits {
	const struct view *view;
	const struct site *cluster, *tree;
	const struct pool *pool;         /* NULL for the whole cluster */
	const struct node_shapes *nodes; /* of the pool or the cluster */
	struct pools pools;
	struct limits *by_pool;
	struct user_limits *top;
	struct map accounts, overlays;
	struct names problems, errors;
	const struct origin **doubtful; /* the caps behind the errors */
	size_t doubtful_count;
	bool lacks_tres;
	struct arena arena;
};

static const struct user_limits no_limits;

static int by_field_and_tres(const void *left, const void *right)
{
	const struct setting *a = left, *b = right;

	return a->field != b->field ? COMPARE(a->field, b->field) : COMPARE(a->tres_id, b->tres_id);
}

static bool has_accounts_below(const struct limits *limits, const char *account)
{
	for (size_t i = 0; i < limits->tree->account_count; i++)
		if (span_matches(span_of(limits->tree->assocs[i].parent), account))
			return true;
	return false;
}

/* An account's total in a pool goes into an exception QOS. There a Grp limit would cancel the
 * pool's, and one for each account does not: where no account lies below, the two count the same
 * jobs. */
static enum field field_of(const struct limits *limits, const struct limit_rule *rule)
{
	const struct origin *origin = &rule->origin;

	if (!limits->pool || origin->level != LEVEL_ACCOUNT ||
	    field_per_account(rule->field) == rule->field ||
	    has_accounts_below(limits, origin->name))
		return rule->field;
	return field_per_account(rule->field);
}

static bool is_in_pool(const struct limits *limits, const struct limit_rule *rule)
{
	return !limits->pool || strcasecmp(rule->origin.pool, limits->pool->name) == 0;
}

static struct user_limits *overlay(struct limits *limits, struct user_limits *above,
                                   const struct rules *rules)
{
	const bool is_exception = limits->pool && rules != limits->pool->rules;
	const size_t own_count = !rules         ? 0
	                         : is_exception ? rules->pool_limit_count
	                                        : rules->limit_count;

	if (!own_count)
		return above;

	const struct limit_rule *first = is_exception ? rules->pool_limits : rules->limits;
	struct user_limits *result = arena_alloc(&limits->arena, sizeof(*result));
	struct setting *caps =
		arena_alloc(&limits->arena, (above->cap_count + own_count) * sizeof(*caps));
	size_t count = 0;

	for (; count < above->cap_count; count++)
		caps[count] = above->caps[count];
	for (const struct limit_rule *rule = first; rule < first + own_count; rule++) {
		const struct tres_kind *kind =
			rule->tres ? tres_by_name(&limits->cluster->tres, rule->tres) : NULL;

		if ((rule->tres && !kind) || !is_in_pool(limits, rule))
			continue;

		struct setting cap = kind ? limits_tres_amount(rule, kind, limits->nodes)
		                          : limits_count(rule, limits->nodes);
		size_t at = 0;

		cap.field = field_of(limits, rule);
		while (at < count && by_field_and_tres(&caps[at], &cap) != 0)
			at++;
		count += at == count;
		caps[at] = cap;
	}
	array_sort(caps, count, sizeof(*caps), by_field_and_tres);
	*result = (struct user_limits){caps, count};
	return result;
}

/* NULL for root. Returns unknown if neither the policy nor the tree gives the account a parent. */
static const char *parent_of(const struct limits *limits, const char *account, const char *unknown)
{
	if (strcasecmp(account, "root") == 0)
		return NULL;

	const struct rules *rules = rules_find(&limits->view->accounts, account);
	const struct site_assoc *assoc = site_find_account(limits->tree, account);

	if (rules && rules->parent.text &&
	    (!assoc || parent_fault(limits->view, limits->tree, account) == PARENT_HOLDS))
		return rules->parent.text;
	return assoc && assoc->parent ? assoc->parent : unknown;
}

static struct user_limits *account_limits(struct limits *limits, const char *account)
{
	struct user_limits *result = limits->top;
	struct map_entry **chain = NULL;
	size_t length = 0;

	/* Walks up to an account that is resolved already. An entry without a result was added by
	 * this same walk, so the tree has a cycle, and the walk ends there. */
	for (; account; account = parent_of(limits, account, "root")) {
		const struct map_entry *known = map_find(&limits->accounts, account);

		if (known) {
			result = known->pointer ? known->pointer : result;
			break;
		}
		*ARRAY_ADD(chain, length) = map_add(&limits->accounts, account);
	}
	while (length--) {
		result = overlay(limits, result,
		                 rules_find(&limits->view->accounts, chain[length]->key));
		chain[length]->pointer = result;
	}
	free(chain);
	return result;
}

/* The result for one more level of rules, made once for each result above it. */
static struct user_limits *overlay_once(struct limits *limits, struct user_limits *above,
                                        const struct rules *rules)
{
	char key[48];

	if (!rules)
		return above;
	snprintf(key, sizeof(key), "%p %p", (const void *)above, (const void *)rules);

	struct map_entry *entry = map_add(&limits->overlays, key);

	if (!entry->pointer)
		entry->pointer = overlay(limits, above, rules);
	return entry->pointer;
}

const struct user_limits *limits_for(struct limits *limits, const char *user, const char *account,
                                     const char *parent)
{
	const struct view *view = limits->view;
	struct user_limits *result;

	if (user && strcmp(user, "root") == 0)
		return &no_limits;
	if (parent && parent_of(limits, account, parent) == parent)
		result = overlay_once(limits, account_limits(limits, parent),
		                      rules_find(&view->accounts, account));
	else
		result = account_limits(limits, account);
	return overlay_once(limits, result, user ? rules_find(&view->users, user) : NULL);
}

const struct user_limits *limits_of_cluster(const struct limits *limits)
{
	return limits->top;
}

struct setting limits_get(const struct user_limits *limits, enum field field, uint32_t tres_id)
{
	for (size_t i = 0; i < limits->cap_count; i++)
		if (limits->caps[i].field == field && limits->caps[i].tres_id == tres_id)
			return limits->caps[i];
	return value_unset(field, tres_id);
}

static void add_error(struct limits *whole, const struct origin *origin)
{
	*ARRAY_ADD(whole->doubtful, whole->doubtful_count) = origin;
	names_add(&whole->problems, whole->errors.items[whole->errors.count - 1]);
}

/* limits is the whole cluster's, or that of the rule's pool. */
static void check_rule(struct limits *whole, const struct limits *limits,
                       const struct limit_rule *rule)
{
	const struct origin *origin = &rule->origin;
	const struct site *cluster = whole->cluster;
	const uint32_t release = field_first_release(rule->field);
	const struct threads threads = threads_per_core(limits->nodes);

	if (rule->kind == QUANTITY_UNLIMITED)
		return;

	const bool lacks_tres = rule->tres && !tres_by_name(&cluster->tres, rule->tres);

	whole->lacks_tres |= lacks_tres;
	if (lacks_tres)
		names_add_line(&whole->problems,
		               "%s:%u: cluster %s does not track %s, so this cap holds nobody. Add "
		               "AccountingStorageTRES=%s to slurm.conf and restart slurmctld. If "
		               "that line exists, add to its list.",
		               origin->file, origin->line, cluster->cluster, rule->tres,
		               rule->tres);
	if (rule->kind == QUANTITY_CORES && threads.fewest != threads.most) {
		names_add_line(&whole->errors,
		               "%s:%u: core= has no single meaning %s %s, whose nodes differ: they "
		               "have from %u to %u CPUs per core. Give the cap as cpu=.",
		               origin->file, origin->line, limits->pool ? "in pool" : "on cluster",
		               limits->pool ? limits->pool->name : cluster->cluster, threads.fewest,
		               threads.most);
		add_error(whole, origin);
	}
	if (limits->pool && cluster->config.version < release) {
		names_add_line(&whole->errors,
		               "%s:%u: in a pool, %s needs Slurm %u.%02u, and cluster %s runs %s. "
		               "Take it out of the pool until an upgrade.",
		               origin->file, origin->line, fields[rule->field].key, release / 100,
		               release % 100, cluster->cluster, cluster->config.release);
		add_error(whole, origin);
	}
}

static void check_caps(struct limits *whole, const struct rules *rules)
{
	for (size_t i = 0; i < rules->limit_count; i++)
		check_rule(whole, whole, &rules->limits[i]);
	for (size_t i = 0; i < rules->pool_limit_count; i++)
		for (const struct limits *pool = whole->by_pool;
		     pool < whole->by_pool + whole->pools.count; pool++)
			if (is_in_pool(pool, &rules->pool_limits[i]))
				check_rule(whole, pool, &rules->pool_limits[i]);
}

/* One file serves all clusters, so lines for accounts and users that this cluster lacks are not
 * checked. */
static void check_rules(struct limits *limits)
{
	const struct view *view = limits->view;
	size_t count;

	names_add_all(&limits->errors, &limits->pools.errors, NULL);
	names_add_all(&limits->problems, &limits->pools.errors, NULL);
	check_caps(limits, &view->cluster);
	for (const struct limits *pool = limits->by_pool;
	     pool < limits->by_pool + limits->pools.count; pool++)
		for (size_t i = 0; i < pool->pool->rules->limit_count; i++)
			check_rule(limits, pool, &pool->pool->rules->limits[i]);
	for (size_t i = 0; i < view->accounts.count; i++) {
		const struct rules *rules = &view->accounts.items[i];

		if (rules->parent.text || site_find_account(limits->tree, rules->name))
			check_caps(limits, rules);
	}
	for (size_t i = 0; i < view->users.count; i++)
		if (site_user_assocs(limits->tree, view->users.items[i].name, &count))
			check_caps(limits, &view->users.items[i]);
}

static void start(struct limits *limits, const struct rules *top)
{
	/* Until a pool has a node, its percentages and counts per CPU are taken of the cluster. */
	const bool has_nodes = limits->pool && limits->pool->nodes.count;

	limits->nodes = has_nodes ? &limits->pool->nodes : &limits->cluster->nodes;
	limits->accounts.ignore_case = true;
	limits->top = overlay(limits, arena_alloc(&limits->arena, sizeof(no_limits)), top);
}

struct limits *limits_create(const struct view *view, const struct site *cluster,
                             const struct site *tree)
{
	struct limits *limits = must_alloc(1, sizeof(*limits));

	*limits = (struct limits){view, cluster, tree, .pools = pools_resolve(view, cluster)};
	limits->by_pool = must_alloc(limits->pools.count, sizeof(*limits));
	start(limits, &view->cluster);
	for (size_t i = 0; i < limits->pools.count; i++) {
		limits->by_pool[i] =
			(struct limits){view, cluster, tree, .pool = &limits->pools.items[i]};
		start(&limits->by_pool[i], limits->pools.items[i].rules);
	}
	check_rules(limits);
	return limits;
}

static void clear_results(struct limits *limits)
{
	map_clear(&limits->accounts, NULL);
	map_clear(&limits->overlays, NULL);
	arena_clear(&limits->arena);
}

void limits_destroy(struct limits *limits)
{
	if (!limits)
		return;
	for (size_t i = 0; i < limits->pools.count; i++)
		clear_results(&limits->by_pool[i]);
	clear_results(limits);
	pools_clear(&limits->pools);
	names_clear(&limits->problems);
	names_clear(&limits->errors);
	free(limits->by_pool);
	free(limits->doubtful);
	free(limits);
}

const struct pools *limits_pools(const struct limits *limits)
{
	return &limits->pools;
}

struct limits *limits_of_pool(const struct limits *limits, const struct pool *pool)
{
	return &limits->by_pool[pool - limits->pools.items];
}

/* A QOS's limit for one job replaces the association's, so it may be no looser than the cluster's.
 */
struct setting limits_on_pool_qos(const struct limits *limits, const struct pool *pool,
                                  enum field field, uint32_t tres_id)
{
	const struct setting own = limits_get(limits_of_pool(limits, pool)->top, field, tres_id);
	const struct setting of_cluster = limits_get(limits->top, field, tres_id);

	if (field_needs_job_qos(field) ||
	    limits->cluster->config.version < field_first_release(field))
		return value_unset(field, tres_id);
	return own.number != AMOUNT_UNSET && fields[field].on_qos == QOS_PER_JOB &&
	                       of_cluster.number < own.number
	               ? of_cluster
	               : own;
}

struct setting limits_on_account(struct limits *limits, const struct site_assoc *account,
                                 enum field field, uint32_t tres_id)
{
	const struct user_limits *all = limits_for(limits, NULL, account->account, NULL);
	const struct setting own = limits_get(all, field, tres_id);

	if (own.origin && (own.origin->level == LEVEL_CLUSTER
	                           ? !account->parent
	                           : strcasecmp(own.origin->name, account->account) == 0))
		return own;
	return field == FIELD_GRP_TRES && account->parent
	               ? limits_get(all, FIELD_MAX_TRES_PER_ACCOUNT, tres_id)
	               : VALUE_NONE;
}

const struct names *limits_problems(const struct limits *limits)
{
	return &limits->problems;
}

const struct names *limits_errors(const struct limits *limits)
{
	return &limits->errors;
}

bool limits_lack_tres(const struct limits *limits)
{
	return limits->lacks_tres;
}

bool limits_is_in_doubt(const struct limits *limits, const struct origin *origin)
{
	for (size_t i = 0; i < limits->doubtful_count; i++)
		if (limits->doubtful[i] == origin)
			return true;
	return false;
}
