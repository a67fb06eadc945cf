#include "common/replay/budgets.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/text.h"
#include "common/budget/spending.h"
#include "common/site/qos.h"

/* The part of a run that lies in a period. */
struct run_cost {
	uint32_t from, until;
	float per_second;
};

/* The balances that pay for one user's jobs in one account on one cluster. */
struct payer {
	size_t *balances;
	size_t count;
};

static void add_periods(struct replayed_budgets *budgets, const struct balance *balance,
                        time_t since)
{
	const struct budget_rule rule = {.period = balance->period,
	                                 .period_start = balance->period_start};
	struct interval dates = balance->dates;

	while (dates.from < budgets->until && (!dates.until || dates.until > since)) {
		*ARRAY_ADD(budgets->periods, budgets->period_count) =
			(struct budget_period){.balance = balance, .dates = dates};
		budgets->earliest = MIN(budgets->earliest, dates.from);
		if (balance->period == PERIOD_NONE || dates.from <= since)
			break;
		dates = period_of(&rule, dates.from - 1);
	}
}

struct replayed_budgets *replayed_budgets_create(const struct view *view, const struct site *site,
                                                 time_t since, time_t until)
{
	struct replayed_budgets *budgets = must_alloc(1, sizeof(*budgets));
	struct balances *balances = balances_list(view, site, site, until - 1);

	*budgets = (struct replayed_budgets){
		.earliest = until,
		.view = view,
		.site = site,
		.until = until,
		.balances = balances,
		.first_periods = must_alloc(balances->count + 1, sizeof(size_t)),
	};
	for (size_t i = 0; i < balances->count; i++) {
		add_periods(budgets, &balances->items[i], since);
		budgets->first_periods[i + 1] = budgets->period_count;
	}
	if (budgets->period_count)
		return budgets;
	replayed_budgets_destroy(budgets);
	return NULL;
}

static void payer_destroy(void *payer)
{
	free(((struct payer *)payer)->balances);
	free(payer);
}

void replayed_budgets_destroy(struct replayed_budgets *budgets)
{
	if (!budgets)
		return;
	for (size_t i = 0; i < budgets->period_count; i++)
		free(budgets->periods[i].costs);
	free(budgets->periods);
	free(budgets->first_periods);
	balances_destroy(budgets->balances);
	map_clear(&budgets->rules, budget_rules_destroy);
	map_clear(&budgets->payers, payer_destroy);
	arena_clear(&budgets->arena);
	free(budgets);
}

/* Adds the balances that pay for the run: one account's or, if account is NULL, its user's. */
static void add_balances(struct replayed_budgets *budgets, struct payer *payer,
                         const struct job_run *run, const char *accounts, const char *account)
{
	size_t count;
	const struct balance *balances =
		balances_of(budgets->balances, account, account ? NULL : run->user, &count);

	for (size_t i = 0; i < count; i++)
		if (balance_pays_for(&balances[i], budgets->view, &budgets->rules, run->cluster,
		                     accounts))
			*ARRAY_ADD(payer->balances, payer->count) =
				(size_t)(&balances[i] - budgets->balances->items);
}

static const struct payer *payer_of(struct replayed_budgets *budgets, const struct job_run *run,
                                    const struct site *tree)
{
	struct map_entry *entry = map_add_format(&budgets->payers, "%s\t%s\t%s", run->cluster,
	                                         run->account ? run->account : "", run->user);

	if (entry->pointer)
		return entry->pointer;

	struct payer *payer = entry->pointer = must_alloc(1, sizeof(*payer));
	const char *accounts = account_path(tree, run->account, &budgets->arena), *rest = accounts;

	add_balances(budgets, payer, run, accounts, NULL);
	for (struct label name; text_next_name(&rest, &name);)
		add_balances(budgets, payer, run, accounts, name.text);
	return payer;
}

static void add_cost(struct budget_period *period, struct interval time, double per_second)
{
	const time_t from = MAX(time.from, period->dates.from);
	const time_t until =
		period->dates.until ? MIN(time.until, period->dates.until) : time.until;

	if (from >= until || per_second <= 0)
		return;
	*ARRAY_ADD(period->costs, period->cost_count) =
		(struct run_cost){(uint32_t)from, (uint32_t)until, (float)per_second};
	period->spent += per_second * (double)(until - from);
}

void replayed_budgets_add(struct replayed_budgets *budgets, const struct job_run *run,
                          const struct site *tree)
{
	const struct interval time = {run->start_time, run->end_time
	                                                       ? MIN(run->end_time, budgets->until)
	                                                       : budgets->until};

	if (!time.from || time.until <= time.from)
		return;

	const struct payer *payer = payer_of(budgets, run, tree);
	/* As in the ledger, the time that it was suspended is spread over the whole run. */
	const double weight = qos_usage_factor(site_find_qos(budgets->site, run->qos)) *
	                      (1 - run->suspended_seconds / (double)(time.until - time.from));

	for (size_t i = 0; i < payer->count; i++) {
		const size_t balance = payer->balances[i];
		const uint64_t amount =
			tres_set_used(run->allocated, budgets->balances->items[balance].tres_id);

		for (size_t k = budgets->first_periods[balance];
		     k < budgets->first_periods[balance + 1]; k++)
			add_cost(&budgets->periods[k], time, weight * (double)amount);
	}
}

static double spent_before(const struct budget_period *period, time_t time)
{
	double spent = 0;

	for (size_t i = 0; i < period->cost_count; i++) {
		const struct run_cost *cost = &period->costs[i];

		if (cost->from < time)
			spent += cost->per_second * (double)(MIN(cost->until, time) - cost->from);
	}
	return spent;
}

/* The last second at which no more than the budget had been spent, by bisection. */
static time_t find_end(const struct budget_period *period, double granted, time_t until)
{
	time_t within = period->dates.from;

	while (until - within > 1) {
		const time_t middle = within + (until - within) / 2;

		if (spent_before(period, middle) > granted)
			until = middle;
		else
			within = middle;
	}
	return within;
}

static int first_to_run_out(const void *left, const void *right)
{
	const struct budget_period *a = left, *b = right;

	if (!a->ran_out != !b->ran_out)
		return a->ran_out ? -1 : 1;
	if (a->ran_out != b->ran_out)
		return COMPARE(a->ran_out, b->ran_out);
	return a->balance == b->balance ? COMPARE(a->dates.from, b->dates.from)
	                                : COMPARE(a->balance, b->balance);
}

void replayed_budgets_finish(struct replayed_budgets *budgets)
{
	size_t kept = 0;

	for (size_t i = 0; i < budgets->period_count; i++) {
		struct budget_period *period = &budgets->periods[i];
		const double granted = (double)period->balance->granted * 60;
		const time_t end = period->dates.until ? MIN(period->dates.until, budgets->until)
		                                       : budgets->until;

		if (period->spent > granted)
			period->ran_out = find_end(period, granted, end);
		if (period->cost_count)
			budgets->periods[kept++] = *period;
	}
	budgets->period_count = kept;
	array_sort(budgets->periods, kept, sizeof(*budgets->periods), first_to_run_out);
}
