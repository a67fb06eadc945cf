#include "common/budget/balances.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/site/usage.h"

struct lister {
	struct balances *balances;
	const struct site *site, *cluster;
	const struct view *view;
	struct budget_rules *rules;
	struct map later_rules; /* by the end of a period */
	time_t now;
	const char **paths; /* by account */
	bool *has_users;    /* likewise */

	/* Most budgets have the period of the one before, and the calendar is slow. */
	struct budget_rule last_rule;
	struct interval last_dates;
};

char *account_path(const struct site *site, const char *account, struct arena *arena)
{
	struct names path = {0};

	while (account && strcmp(account, "root") != 0 && !names_has(&path, account)) {
		const struct site_assoc *assoc = site_find_account(site, account);

		names_add(&path, account);
		account = assoc ? assoc->parent : NULL;
	}
	names_add(&path, "root");

	char *joined = names_join(&path, ",");
	char *result = arena_strdup(arena, joined);

	free(joined);
	names_clear(&path);
	return result;
}

static enum budget_state state_at(struct interval dates, time_t now)
{
	if (now < dates.from)
		return BUDGET_TO_COME;
	return dates.until && now >= dates.until ? BUDGET_ENDED : BUDGET_OPEN;
}

static struct balance balance_from(struct lister *lister, const struct budget_rule *rule,
                                   const char *tres)
{
	const struct tres_kind *kind = tres_by_name(&lister->cluster->tres, tres);

	if (rule->period == PERIOD_NONE || rule->period != lister->last_rule.period ||
	    rule->period_start != lister->last_rule.period_start)
		lister->last_dates = period_of(rule, lister->now);
	lister->last_rule = *rule;

	const struct interval dates = lister->last_dates;

	return (struct balance){
		.tres = tres,
		.tres_id = kind ? kind->id : 0,
		.origin = rule->origin,
		.period = rule->period,
		.period_start = rule->period_start,
		.dates = dates,
		.state = state_at(dates, lister->now),
		.demotes = rule->demotes,
		.granted = rule->minutes,
	};
}

/* So that 100 hours a week count as more than 200 a month. */
static double minutes_a_day(const struct balance *balance)
{
	const time_t length = balance->period ? balance->dates.until - balance->dates.from : 1;

	return balance->state == BUDGET_OPEN ? (double)balance->granted * 86400 / (double)length
	                                     : -1;
}

static bool rule_for(const struct lister *lister, const struct budget_rules *rules,
                     const struct site_assoc *assoc, const char *tres, struct budget_rule *rule)
{
	const struct site_assoc *account = site_find_account(lister->site, assoc->account);

	if (!account)
		return false;

	const size_t at = (size_t)(account - lister->site->assocs);

	if (assoc->user)
		return budget_of_user(rules, assoc->user, lister->paths[at], tres, rule);
	return budget_of_account(rules, lister->paths[at], lister->has_users[at], tres, rule);
}

static uint64_t granted_later(struct lister *lister, const struct balance *balance,
                              const struct site_assoc *assoc)
{
	struct budget_rule rule;
	char key[24] = "";

	if (balance->period == PERIOD_NONE)
		return balance->state == BUDGET_TO_COME ? balance->granted : 0;
	text_append(key, sizeof(key), "%jd", (intmax_t)balance->dates.until);

	struct map_entry *later = map_add(&lister->later_rules, key);

	if (!later->pointer)
		later->pointer =
			budget_rules_create(lister->view->policy, lister->view->cluster.name,
		                            minute_of(balance->dates.until));
	return rule_for(lister, later->pointer, assoc, balance->tres, &rule) ? rule.minutes
	                                                                     : AMOUNT_UNSET;
}

/* For an account's association, or all of one user's. */
static void add_balance(struct lister *lister, const struct site_assoc *assocs, size_t count,
                        const char *tres)
{
	struct balances *balances = lister->balances;
	struct budget_assoc *held = NULL;
	struct balance largest = {0};
	const struct site_assoc *largest_on = NULL;
	size_t held_count = 0;

	for (size_t i = 0; i < count; i++) {
		struct budget_rule rule;

		if (!rule_for(lister, lister->rules, &assocs[i], tres, &rule))
			continue;

		const struct balance balance = balance_from(lister, &rule, tres);

		if (!held || minutes_a_day(&balance) > minutes_a_day(&largest)) {
			largest = balance;
			largest_on = &assocs[i];
		}
		if (!held)
			held = arena_alloc(&balances->arena, count * sizeof(*held));
		held[held_count++] = (struct budget_assoc){.id = assocs[i].id, .assoc = &assocs[i]};
	}
	if (!held)
		return;
	largest.user = arena_strdup(&balances->arena, assocs->user);
	largest.account = assocs->user ? NULL : arena_strdup(&balances->arena, assocs->account);
	largest.later = granted_later(lister, &largest, largest_on);
	largest.assocs = held;
	largest.assoc_count = held_count;
	*ARRAY_ADD(balances->items, balances->count) = largest;
}

static int compare_subjects(const struct balance *a, const struct balance *b)
{
	if (!a->user != !b->user)
		return a->user ? 1 : -1;
	return a->user ? strcasecmp(a->user, b->user) : strcasecmp(a->account, b->account);
}

static int by_subject_and_tres(const void *left, const void *right)
{
	const struct balance *a = left, *b = right;
	const int order = compare_subjects(a, b);

	return order ? order : strcmp(a->tres, b->tres);
}

static uint64_t policy_digest(const struct policy *policy)
{
	size_t size = 0;
	const char *packed = policy ? policy_packed(policy, &size) : "";

	return hash_bytes(HASH_SEED, packed, size);
}

struct balances *balances_list(const struct view *view, const struct site *site,
                               const struct site *cluster, time_t now)
{
	struct balances *balances = must_alloc(1, sizeof(*balances));

	if (!policy_has_budgets(view->policy))
		return balances;

	struct lister lister = {
		.balances = balances,
		.view = view,
		.site = site,
		.cluster = cluster,
		.rules = budget_rules_create(view->policy, view->cluster.name, view->day),
		.now = now,
		.paths = must_alloc(site->account_count, sizeof(char *)),
		.has_users = must_alloc(site->account_count, sizeof(bool)),
	};
	const struct names *tres = budget_rules_tres(lister.rules);

	balances->policy_digest = policy_digest(view->policy);
	balances->read_at = now;
	balances->decays = cluster->config.decay_half_life != 0;
	for (size_t i = 0; i < site->assoc_count; i++) {
		const struct site_assoc *assoc = &site->assocs[i];
		const struct site_assoc *account = site_find_account(site, assoc->account);

		if (!assoc->user)
			lister.paths[i] = account_path(site, assoc->account, &balances->arena);
		else if (account)
			lister.has_users[account - site->assocs] = true;
	}
	for (size_t t = 0; t < tres->count; t++) {
		const char *name = arena_strdup(&balances->arena, tres->items[t]);

		for (size_t i = 0, count; i < site->assoc_count; i += count) {
			count = i < site->account_count ? 1 : site_assocs_of_user(site, i);
			add_balance(&lister, &site->assocs[i], count, name);
		}
	}
	array_sort(balances->items, balances->count, sizeof(struct balance), by_subject_and_tres);
	budget_rules_destroy(lister.rules);
	map_clear(&lister.later_rules, budget_rules_destroy);
	free(lister.paths);
	free(lister.has_users);
	return balances;
}

void balances_destroy(struct balances *balances)
{
	if (!balances)
		return;
	free(balances->items);
	arena_clear(&balances->arena);
	free(balances);
}

struct balance *balances_of(const struct balances *balances, const char *account, const char *user,
                            size_t *count)
{
	const struct balance wanted = {.account = account, .user = user};
	size_t first = 0;

	*count = 0;
	if (!balances)
		return NULL;
	for (size_t end = balances->count; first < end;) {
		const size_t middle = first + (end - first) / 2;

		if (compare_subjects(&balances->items[middle], &wanted) < 0)
			first = middle + 1;
		else
			end = middle;
	}
	while (first + *count < balances->count &&
	       compare_subjects(&balances->items[first + *count], &wanted) == 0)
		++*count;
	return *count ? &balances->items[first] : NULL;
}

const struct balance *balances_find(const struct balances *balances, const struct balance *balance)
{
	size_t count;
	const struct balance *same = balances_of(balances, balance->account, balance->user, &count);

	for (size_t i = 0; i < count; i++)
		if (same[i].tres_id == balance->tres_id &&
		    same[i].dates.from == balance->dates.from)
			return &same[i];
	return NULL;
}

const struct budget_assoc *balance_assoc(const struct balance *balance,
                                         const struct site_assoc *assoc)
{
	for (size_t i = 0; balance && i < balance->assoc_count; i++)
		if (balance->assocs[i].id == assoc->id)
			return &balance->assocs[i];
	return NULL;
}

const struct balance *balance_on(const struct balances *balances, const struct site_assoc *assoc,
                                 uint32_t tres_id)
{
	size_t count;
	const struct balance *own = balances_of(balances, assoc->account, assoc->user, &count);

	for (size_t i = 0; i < count; i++)
		if (own[i].tres_id == tres_id && balance_stops_jobs(&own[i]) &&
		    balance_assoc(&own[i], assoc))
			return &own[i];
	return NULL;
}

void balances_mark(const struct balances *balances, struct site *site)
{
	site->balances = balances;
	for (size_t i = 0; balances && i < site->assoc_count; i++) {
		struct site_assoc *assoc = &site->assocs[i];

		assoc->has_budget = false;
		for (size_t j = 0; j < tres_set_count(assoc->grp_tres_mins); j++)
			assoc->has_budget |= balance_on(balances, assoc,
			                                assoc->grp_tres_mins->items[j].id) != NULL;
	}
}

int64_t balance_left(const struct balance *balance)
{
	return (int64_t)balance->granted - (int64_t)balance->spent - (int64_t)balance->booked;
}

bool balance_stops_jobs(const struct balance *balance)
{
	return !balance->demotes || balance->state != BUDGET_OPEN;
}

bool balance_is_demoted(const struct balance *balance)
{
	return !balance_stops_jobs(balance) && balance->spent >= balance->granted;
}

bool balance_cannot_hold(const struct balance *balance, const struct site_config *config,
                         struct error *why)
{
	const bool needs_limit = !balance->demotes || balance->period == PERIOD_NONE;

	why->text[0] = '\0';
	if (!balance->tres_id)
		error_set(why, "slurmctld does not track %s. Add AccountingStorageTRES=%s",
		          balance->tres, balance->tres);
	else if (!span_matches(span_of(config->priority_type), "priority/multifactor"))
		error_set(why, "Slurm counts no usage. Add PriorityType=priority/multifactor");
	else if (needs_limit && !config->enforces_safe)
		error_set(why,
		          "Slurm would end running jobs. Add safe to AccountingStorageEnforce");
	else if (balance->demotes && !config->priority_weight_assoc)
		error_set(why,
		          "WhenSpent=demote would change no job's priority. Add "
		          "PriorityWeightAssoc=1000000, or more than all other weights together,");
	else
		return false;
	error_set(why, "this budget cannot hold: %s in slurm.conf, and restart slurmctld.",
	          why->text);
	return true;
}

void balance_set_limits(struct balance *balance, const struct site *site, double spent,
                        double booked)
{
	const struct site_config *config = &site->config;
	const double step = MAX(config->calc_period, LONGEST_LOOK_INTERVAL_S);
	const double decay = config->decay_half_life ? exp2(-step / config->decay_half_life) : 1;

	for (size_t i = 0; i < balance->assoc_count; i++) {
		struct budget_assoc *held = &balance->assocs[i];
		const struct usage usage =
			usage_find(site, (struct usage_key){.holder.assoc = held->assoc});
		const double available = (double)balance->granted - spent - (booked - held->booked);
		const double counter = (double)tres_set_used(usage.spent_minutes, balance->tres_id);
		const double in_one_step = held->running * step / 60;
		/* Slurm moves time from booked to its counter once a PriorityCalcPeriod, so the
		 * latest minutes of running jobs are still booked there, and spent here. */
		const double lag = (double)tres_set_used(usage.booked_minutes, balance->tres_id) -
		                   held->booked;
		const double limit = counter + MAX(0, MIN(lag, in_one_step)) -
		                     (counter + in_one_step) * (1 - decay) + available;
		const double in_use = (double)tres_set_used(usage.tres, balance->tres_id);
		/* What is booked elsewhere moves the limit in earnest. */
		const bool is_alone = booked - held->booked < 1;

		held->error = is_alone ? (uint64_t)ceil(MAX(in_one_step, in_use * step / 60)) : 0;
		held->is_idle = held->running <= 0;
		held->limit = balance->state == BUDGET_OPEN && available > 0 && limit > 0
		                      ? (uint64_t)ceil(limit - 1e-6)
		                      : 0;
	}
}

/* About as much decays in a period as is spent in it, so 1.2% makes some 80 writes. With no job
 * running, what does not come from decay is followed closely. One minute is rounding.
 *
 * The limit is a difference between two daemons' figures, and slurmdbd hears of each start and end
 * later than slurmctld. A distance that this can explain is no drift. */
enum drift balance_drift(const struct balances *balances, const struct balance *balance,
                         const struct budget_assoc *assoc, uint64_t standing)
{
	if (standing == assoc->limit || (standing < assoc->limit && balances->lacks_jobs))
		return DRIFT_NONE;
	if (standing == AMOUNT_UNSET || !standing || !assoc->limit)
		return DRIFT_DUE;

	const uint64_t distance = MAX(standing, assoc->limit) - MIN(standing, assoc->limit);
	const uint64_t thousandths = distance * 1000 / MAX(balance->granted, 1);
	const bool may_be_decay = balances->decays && standing > assoc->limit;

	if (distance <= 1 + (may_be_decay ? 0 : assoc->error))
		return DRIFT_NONE;
	if (thousandths >= (assoc->is_idle && !may_be_decay ? 1 : 18))
		return DRIFT_DUE;
	return thousandths >= 12 ? DRIFT_SOME : DRIFT_NONE;
}
