#include "common/policy/budget_rules.h"

#include <stdlib.h>
#include <string.h>

#include "common/policy/model.h"

/* The values that hold for one cluster, account or user: one for each key and TRES. */
struct subject {
	const struct pair **pairs;
	size_t count;
};

struct budget_rules {
	day_t day;
	struct subject cluster;
	struct map accounts, users; /* of struct subject */
	struct names tres;
};

const char *period_name(enum period period)
{
	static const char *const names[] = {
		[PERIOD_NONE] = "",       [PERIOD_WEEK] = "week",       [PERIOD_2W] = "2w",
		[PERIOD_MONTH] = "month", [PERIOD_QUARTER] = "quarter", [PERIOD_YEAR] = "year",
	};

	return names[period];
}

bool policy_has_budgets(const struct policy *policy)
{
	return policy && policy->has_budgets;
}

/* A line in force beats an allocation outside its dates. Among such allocations the next to begin
 * wins, or else the last that ended. */
static bool beats(const struct line *line, const struct line *other, day_t day)
{
	const bool is_in_force = line_is_for_day(line, day);
	const bool is_to_come = day_start(line->from) > day_start(day);

	if (is_in_force != line_is_for_day(other, day))
		return is_in_force;
	if (is_in_force)
		return line_rank(line) > line_rank(other);
	if (is_to_come != (day_start(other->from) > day_start(day)))
		return is_to_come;
	return is_to_come ? day_start(line->from) < day_start(other->from)
	                  : day_end(line->until) > day_end(other->until);
}

static struct subject *subject_of(struct budget_rules *rules, const struct line *line)
{
	if (line->kind == LINE_CLUSTER)
		return &rules->cluster;

	struct map *subjects = line->kind == LINE_USER ? &rules->users : &rules->accounts;

	return map_struct(map_add(subjects, line->name), sizeof(struct subject));
}

static void add_pair(struct budget_rules *rules, const struct pair *pair)
{
	struct subject *subject = subject_of(rules, pair->line);
	size_t at = 0;

	if (pair->qualifier && !names_has(&rules->tres, pair->qualifier))
		names_add(&rules->tres, pair->qualifier);
	while (at < subject->count && pair_compare_target(subject->pairs[at], pair) != 0)
		at++;
	if (at == subject->count)
		*ARRAY_ADD(subject->pairs, subject->count) = pair;
	else if (beats(pair->line, subject->pairs[at]->line, rules->day))
		subject->pairs[at] = pair;
}

struct budget_rules *budget_rules_create(const struct policy *policy, const char *cluster,
                                         day_t day)
{
	struct budget_rules *rules = must_alloc(1, sizeof(*rules));

	rules->day = day;
	rules->accounts.ignore_case = rules->users.ignore_case = true;
	for (size_t i = 0; policy_has_budgets(policy) && i < policy->line_count; i++) {
		const struct line *line = policy->lines[i];

		if (!line_names_cluster(line, cluster))
			continue;
		for (size_t j = 0; j < line->pair_count; j++) {
			const struct pair *pair = &line->pairs[j];

			if (pair->key->place == PLACE_BUDGET &&
			    (line_is_for_day(line, day) || pair_is_allocation(pair)))
				add_pair(rules, pair);
		}
	}
	names_sort(&rules->tres);
	return rules;
}

static void subject_destroy(void *subject)
{
	free(((struct subject *)subject)->pairs);
	free(subject);
}

void budget_rules_destroy(void *pointer)
{
	struct budget_rules *rules = pointer;

	if (!rules)
		return;
	free(rules->cluster.pairs);
	map_clear(&rules->accounts, subject_destroy);
	map_clear(&rules->users, subject_destroy);
	names_clear(&rules->tres);
	free(rules);
}

const struct names *budget_rules_tres(const struct budget_rules *rules)
{
	return &rules->tres;
}

static const struct pair *pair_in(const struct subject *subject, const char *key, const char *tres)
{
	for (size_t i = 0; i < subject->count; i++)
		if (strcmp(subject->pairs[i]->key->name, key) == 0 &&
		    (!tres || strcmp(subject->pairs[i]->qualifier, tres) == 0))
			return subject->pairs[i];
	return NULL;
}

static const struct pair *pair_of(const struct map *subjects, struct span name, const char *key,
                                  const char *tres)
{
	char text[MAX_NAME_BYTES + 1];

	if (!subjects->count || name.length > MAX_NAME_BYTES)
		return NULL;
	*(char *)mempcpy(text, name.start, name.length) = '\0';

	const struct map_entry *entry = map_find(subjects, text);

	return entry ? pair_in(entry->pointer, key, tres) : NULL;
}

/* The nearest value: the user's, unless that is NULL, then each account's, then the cluster's. */
static const struct pair *inherit(const struct budget_rules *rules, const char *user,
                                  const char *accounts, const char *key, const char *tres)
{
	const struct pair *pair = user ? pair_of(&rules->users, span_of(user), key, tres) : NULL;

	for (struct span account; !pair && text_next_item(&accounts, &account);)
		pair = pair_of(&rules->accounts, account, key, tres);
	return pair ? pair : pair_in(&rules->cluster, key, tres);
}

static bool make_rule(const struct budget_rules *rules, const char *user, const char *accounts,
                      const struct pair *amount, struct budget_rule *rule)
{
	if (!amount || amount->kind == QUANTITY_UNLIMITED)
		return false;

	const struct pair *start = inherit(rules, user, accounts, "PeriodStart", NULL);
	const struct pair *when_spent = inherit(rules, user, accounts, "WhenSpent", NULL);

	*rule = (struct budget_rule){
		.minutes = amount->number,
		.period = amount->period,
		.period_start = start ? start->number : 0,
		.demotes = when_spent && when_spent->number,
		.origin = {.file = amount->line->file,
	                   .line = amount->at,
	                   .from = amount->line->from,
	                   .until = amount->line->until},
	};
	return true;
}

bool budget_of_account(const struct budget_rules *rules, const char *accounts, bool has_users,
                       const char *tres, struct budget_rule *rule)
{
	const struct span account = {accounts, strcspn(accounts, ",")};
	const struct pair *amount = pair_of(&rules->accounts, account, "Budget", tres);

	/* The account root has a user, but is nobody's lab. */
	if (!amount && has_users && !span_equals(account, "root"))
		amount = inherit(rules, NULL, accounts, "AccountBudget", tres);
	return make_rule(rules, NULL, accounts, amount, rule);
}

bool budget_of_user(const struct budget_rules *rules, const char *user, const char *accounts,
                    const char *tres, struct budget_rule *rule)
{
	return strcmp(user, "root") != 0 &&
	       make_rule(rules, user, accounts, inherit(rules, user, accounts, "UserBudget", tres),
	                 rule);
}
