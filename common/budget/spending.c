#include "common/budget/spending.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"

/* One user's jobs in one account on one cluster, and the budgets that pay for them. */
struct payer {
	const char *user;
	bool is_here;
	struct share {
		struct balance *balance;
		double seconds;
	} * shares;
	size_t count;
};

struct counter {
	struct balances *balances;
	const struct view *view;
	struct map rules;  /* by cluster */
	struct map payers; /* by a charge's payer */
	struct map *names; /* gets the names in each new payer, unless NULL */
	double *booked;    /* minutes, by balance */
	struct arena arena;
};

static bool rule_on(const struct view *view, struct map *rules, const char *cluster,
                    const struct balance *balance, const char *accounts, struct budget_rule *rule)
{
	struct map_entry *entry = map_add(rules, cluster);

	if (!entry->pointer)
		entry->pointer = budget_rules_create(view->policy, cluster, view->day);
	if (balance->user)
		return budget_of_user(entry->pointer, balance->user, accounts, balance->tres, rule);
	return budget_of_account(entry->pointer, accounts, true, balance->tres, rule);
}

bool balance_pays_for(const struct balance *balance, const struct view *view, struct map *rules,
                      const char *cluster, const char *accounts)
{
	struct budget_rule here, there;

	if (!rule_on(view, rules, view->cluster.name, balance, accounts, &here))
		return false;
	return span_matches(span_of(cluster), view->cluster.name) ||
	       (rule_on(view, rules, cluster, balance, accounts, &there) &&
	        here.origin.file == there.origin.file && here.origin.line == there.origin.line);
}

static void add_shares(struct counter *counter, struct payer *payer, const char *cluster,
                       const char *accounts, const char *account)
{
	size_t count;
	struct balance *balances =
		balances_of(counter->balances, account, account ? NULL : payer->user, &count);

	for (size_t i = 0; i < count; i++)
		if (balance_pays_for(&balances[i], counter->view, &counter->rules, cluster,
		                     accounts))
			ARRAY_ADD(payer->shares, payer->count)->balance = &balances[i];
	if (counter->names)
		map_add(counter->names, account ? account : payer->user);
}

static struct payer *payer_of(struct counter *counter, const char *key)
{
	struct map_entry *entry = map_add(&counter->payers, key);

	if (entry->pointer)
		return entry->pointer;

	struct payer *payer = entry->pointer = arena_alloc(&counter->arena, sizeof(*payer));
	char *user = arena_strdup(&counter->arena, key);
	const char *cluster = strsep(&user, "\t"), *accounts = strsep(&user, "\t");

	if (!user)
		return payer;
	payer->user = user;
	payer->is_here = span_matches(span_of(cluster), counter->view->cluster.name);
	add_shares(counter, payer, cluster, accounts, NULL);
	for (struct span name; text_next_item(&accounts, &name);)
		add_shares(counter, payer, cluster, name.start,
		           arena_strndup(&counter->arena, name.start, name.length));
	return payer;
}

static void add_charge(const struct charge *charge, void *context)
{
	struct counter *counter = context;
	const struct payer *payer = payer_of(counter, charge->payer);

	for (size_t i = 0; i < payer->count; i++) {
		const struct balance *balance = payer->shares[i].balance;

		payer->shares[i].seconds += charge_within(charge, balance->tres_id, balance->dates);
		if (charge->factor <= 0 || balance->state != BUDGET_OPEN)
			continue;

		const double running = charge_amount(charge, balance->tres_id) * charge->factor;
		const double booked = running * charge->seconds_to_go / 60;

		counter->booked[balance - counter->balances->items] += booked;
		for (size_t j = 0; payer->is_here && j < balance->assoc_count; j++) {
			if (balance->user && balance->assocs[j].id != charge->assoc_id)
				continue;
			balance->assocs[j].booked += booked;
			balance->assocs[j].running += running;
		}
	}
}

/* Moves what the payers have spent into a map of TRES-seconds by user for each balance. */
static void collect(struct counter *counter, struct map *const *by_balance)
{
	for (const struct map_entry *entry = NULL; (entry = map_next(&counter->payers, entry));) {
		struct payer *payer = entry->pointer;

		for (const struct share *share = payer->shares;
		     share && share < payer->shares + payer->count; share++)
			if (by_balance && share->seconds > 0)
				map_add(by_balance[share->balance - counter->balances->items],
				        payer->user)
					->number += (size_t)llround(share->seconds);
		free(payer->shares);
	}
	map_clear(&counter->payers, NULL);
}

static void users_destroy(void *users)
{
	map_clear(users, NULL);
	free(users);
}

void closed_sums_clear(struct closed_sums *closed)
{
	map_clear(&closed->by_budget, users_destroy);
	map_clear(&closed->names, NULL);
	closed->digest = 0;
}

/* Finds each balance's map, or makes it. False if a new one may have spent in the closed days. */
static bool find_closed(struct closed_sums *closed, const struct balances *balances,
                        struct map **by_balance)
{
	bool is_whole = true;

	for (size_t i = 0; i < balances->count; i++) {
		const struct balance *balance = &balances->items[i];
		const char *name = balance->user ? balance->user : balance->account;
		char *key = must_format("%c%s\t%s\t%jd %jd %u", balance->user ? 'u' : 'a', name,
		                        balance->tres, (intmax_t)balance->dates.from,
		                        (intmax_t)balance->dates.until, balance->origin.line);
		struct map_entry *entry = map_add(&closed->by_budget, key);

		if (!entry->pointer) {
			entry->pointer = must_alloc(1, sizeof(struct map));
			is_whole &= !map_find(&closed->names, name);
		}
		by_balance[i] = entry->pointer;
		free(key);
	}
	return is_whole;
}

static bool count_closed(struct counter *counter, const struct ledger *ledger,
                         struct closed_sums *closed, struct map **by_balance, struct error *err)
{
	const uint64_t digest = ledger_closed_digest(ledger) ^ counter->balances->policy_digest;

	if (closed->digest == digest && find_closed(closed, counter->balances, by_balance))
		return true;
	closed_sums_clear(closed);
	closed->names.ignore_case = true;
	find_closed(closed, counter->balances, by_balance);
	counter->names = &closed->names;

	const bool done = ledger_visit_closed(ledger, add_charge, counter, err);

	collect(counter, by_balance);
	counter->names = NULL;
	closed->digest = done ? digest : 0;
	return done;
}

static int by_spent(const void *left, const void *right)
{
	const struct spender *a = left, *b = right;

	return a->spent != b->spent ? COMPARE(b->spent, a->spent) : strcmp(a->user, b->user);
}

/* Gives the exact minutes. */
static double sum_users(struct balance *balance, const struct map *users, struct arena *arena)
{
	uint64_t seconds = 0;

	if (balance->account)
		balance->spenders = arena_alloc(arena, users->count * sizeof(struct spender));
	for (const struct map_entry *user = NULL; (user = map_next(users, user));) {
		seconds += user->number;
		if (balance->account)
			balance->spenders[balance->spender_count++] =
				(struct spender){arena_strdup(arena, user->key), user->number / 60};
	}
	array_sort(balance->spenders, balance->spender_count, sizeof(struct spender), by_spent);
	return (double)seconds / 60;
}

bool balances_count(struct balances *balances, const struct view *view, const struct site *site,
                    const struct ledger *ledger, struct closed_sums *closed, struct error *err)
{
	struct counter counter = {balances, view,
	                          .booked = must_alloc(balances->count, sizeof(double))};
	struct map **earlier = must_alloc(balances->count, sizeof(struct map *));
	struct map **users = must_alloc(balances->count, sizeof(struct map *));
	const bool done = count_closed(&counter, ledger, closed, earlier, err);

	for (size_t i = 0; i < balances->count; i++) {
		users[i] = must_alloc(1, sizeof(struct map));
		for (const struct map_entry *user = NULL; (user = map_next(earlier[i], user));)
			map_add(users[i], user->key)->number = user->number;
	}
	ledger_visit_open(ledger, add_charge, &counter);
	collect(&counter, users);
	for (size_t i = 0; i < balances->count; i++) {
		struct balance *balance = &balances->items[i];
		const double spent = sum_users(balance, users[i], &balances->arena);

		/* Rounded together, so that what is left stands still while a job runs. */
		balance->spent = (uint64_t)spent;
		balance->booked = (uint64_t)(spent + counter.booked[i] + 1e-6) - balance->spent;
		balance_set_limits(balance, site, spent, counter.booked[i]);
		users_destroy(users[i]);
	}
	map_clear(&counter.rules, budget_rules_destroy);
	arena_clear(&counter.arena);
	free(counter.booked);
	free(earlier);
	free(users);
	return done;
}
