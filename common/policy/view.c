#include "common/policy/view.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/text.h"
#include "common/policy/model.h"

/* The view comes first, so that view_destroy can find the rest. */
struct whole_view {
	struct view view;
	struct arena arena;
	struct rules *lists[LINE_SETTINGS];
	struct group_rule *groups, *ended_groups;
	struct investment *investments;
};

struct builder {
	const struct policy *policy;
	struct whole_view *whole;
	const char *cluster;
	uint32_t cluster_id;

	/* The pairs that apply to the current subject. */
	const struct pair **pairs;
	size_t pair_count;

	/* The last result of subject_of, and its line. */
	const struct line *named_line;
	const char *subject;
};

static const struct settings default_settings = {
	.cap_scope = CAP_SCOPE_USER,
	.cap_qos = CAP_QOS_IF_NEEDED,
	.min_uid = 1000,
	.enroll_timeout = 30,
	.lapse_after = 3600,
	.amount_per_share = 1000,
};

static bool applies(const struct builder *builder, const struct line *line)
{
	return line_is_for_day(line, builder->whole->view.day) &&
	       line_is_for_cluster(line, builder->cluster_id);
}

static const char *subject_of(struct builder *builder, const struct line *line)
{
	static const char *const nouns[] = {
		[LINE_CLUSTER] = "cluster", [LINE_ACCOUNT] = "account",
		[LINE_USER] = "user",       [LINE_PARTITION] = "partition",
		[LINE_GROUP] = "group",     [LINE_INVESTMENT] = "investment",
		[LINE_POOL] = "pool",       [LINE_QOS] = "QOS",
	};
	const char *name = line->name ? line->name : "DEFAULT";
	char subject[MAX_NAME_BYTES + 16];

	if (line->kind == LINE_CLUSTER && !line->name && !line->clusters)
		return "every cluster";
	if (line != builder->named_line) {
		snprintf(subject, sizeof(subject), "%s %s", nouns[line->kind],
		         line->kind == LINE_CLUSTER && !line->name ? builder->cluster : name);
		builder->subject = arena_strdup(&builder->whole->arena, subject);
		builder->named_line = line;
	}
	return builder->subject;
}

static struct origin origin_of(struct builder *builder, const struct line *line, unsigned at)
{
	const enum level level = line->kind == LINE_USER      ? LEVEL_USER
	                         : line->kind == LINE_ACCOUNT ? LEVEL_ACCOUNT
	                                                      : LEVEL_CLUSTER;

	return (struct origin){
		line->file,
		at,
		subject_of(builder, line),
		line->from,
		line->until,
		level,
		line->name,
		line->kind == LINE_POOL || line->kind == LINE_PARTITION ? line->name : line->pool};
}

static void store_number(void *field, size_t size, uint64_t number)
{
	if (size == sizeof(bool))
		*(bool *)field = number;
	else if (size == sizeof(uint16_t))
		*(uint16_t *)field = (uint16_t)number;
	else if (size == sizeof(uint32_t))
		*(uint32_t *)field = (uint32_t)number;
	else
		*(uint64_t *)field = number;
}

/* The arrays of one struct rules, while they can still be written. */
struct rule_lists {
	struct limit_rule *limits, *pool_limits;
	struct choice_rule *choices;
};

static void store(struct builder *builder, struct rules *rules, const struct rule_lists *lists,
                  const struct pair *pair)
{
	const struct key *key = pair->key;
	const struct origin origin = origin_of(builder, pair->line, pair->at);
	const struct limit_rule rule = {key->field,   pair->qualifier, pair->kind,
	                                pair->number, pair->text,      origin};
	const struct text_rule text = {pair->text, origin};
	char *settings = (char *)&builder->whole->view.settings;

	if (key->place == PLACE_LIMIT)
		*(pair->line->pool ? &lists->pool_limits[rules->pool_limit_count++]
		                   : &lists->limits[rules->limit_count++]) = rule;
	else if (key->place == PLACE_CHOICES)
		lists->choices[rules->choice_count++] = (struct choice_rule){pair->qualifier, text};
	else if (key->place == PLACE_QUANTITY)
		memcpy((char *)rules + key->offset, &rule, sizeof(rule));
	else if (key->place == PLACE_TEXT)
		memcpy((char *)rules + key->offset, &text, sizeof(text));
	else if (key->place == PLACE_SETTING_TEXT)
		memcpy(settings + key->offset, &text, sizeof(text));
	else
		store_number(settings + key->offset, key->size, pair->number);
}

/* The winner comes first among the pairs that set one thing. */
static int compare_for_merge(const void *left, const void *right)
{
	const struct pair *a = *(const struct pair *const *)left;
	const struct pair *b = *(const struct pair *const *)right;
	const int by_target = pair_compare_target(a, b);
	const int by_rank = (int)line_rank(b->line) - (int)line_rank(a->line);

	if (by_target || by_rank)
		return by_target ? by_target : by_rank;
	return COMPARE(a->line->order, b->line->order);
}

/* Stores the winners among the collected pairs in rules, and empties the collection. */
static void merge(struct builder *builder, struct rules *rules)
{
	const struct pair **pairs = builder->pairs;
	struct arena *arena = &builder->whole->arena;
	size_t winners = 0, limits = 0, pool_limits = 0, choices = 0;

	array_sort(pairs, builder->pair_count, sizeof(struct pair *), compare_for_merge);
	for (size_t i = 0; i < builder->pair_count; i++) {
		if (winners && pair_compare_target(pairs[winners - 1], pairs[i]) == 0)
			continue;
		*(pairs[i]->line->pool ? &pool_limits : &limits) +=
			pairs[i]->key->place == PLACE_LIMIT;
		choices += pairs[i]->key->place == PLACE_CHOICES;
		pairs[winners++] = pairs[i];
	}

	const struct rule_lists lists = {
		arena_alloc(arena, limits * sizeof(struct limit_rule)),
		arena_alloc(arena, pool_limits * sizeof(struct limit_rule)),
		arena_alloc(arena, choices * sizeof(struct choice_rule)),
	};

	for (size_t i = 0; i < winners; i++)
		store(builder, rules, &lists, pairs[i]);
	rules->limits = limits ? lists.limits : NULL;
	rules->pool_limits = pool_limits ? lists.pool_limits : NULL;
	rules->choices = choices ? lists.choices : NULL;
	builder->pair_count = 0;
}

/* Collects the pairs of the lines that apply, and returns the first such line, or NULL. A line
 * without pairs counts only for a QOS or a partition, where the name alone says something. */
static const struct line *collect(struct builder *builder, size_t first, size_t end)
{
	const struct line *found = NULL;

	for (size_t i = first; i < end; i++) {
		const struct line *line = builder->policy->sorted[i];

		if ((!line->pair_count && line->kind != LINE_QOS && line->kind != LINE_PARTITION) ||
		    !applies(builder, line))
			continue;
		found = found ? found : line;
		for (size_t j = 0; j < line->pair_count; j++)
			if (line->pairs[j].key->place != PLACE_BUDGET)
				*ARRAY_ADD(builder->pairs, builder->pair_count) = &line->pairs[j];
	}
	return found;
}

/* Gives the index of the first line that is not about a cluster. */
static size_t add_cluster(struct builder *builder)
{
	const struct policy *policy = builder->policy;
	struct rules *rules = &builder->whole->view.cluster;
	size_t first = 0;

	while (first < policy->line_count && policy->sorted[first]->kind == LINE_CLUSTER) {
		const char *name = policy->sorted[first]->name;
		const size_t end = lines_subject_end(policy, first);
		const bool ours = !name || strcasecmp(name, builder->cluster) == 0;
		const struct line *line = ours ? collect(builder, first, end) : NULL;

		if (line)
			rules->origin = origin_of(builder, line, line->at);
		first = end;
	}
	merge(builder, rules);
	return first;
}

static void add_rules(struct builder *builder, struct rules_list *list, size_t first, size_t end)
{
	const struct line *line = collect(builder, first, end);

	if (!line)
		return;

	struct rules *rules = ARRAY_ADD(builder->whole->lists[line->kind], list->count);

	list->items = builder->whole->lists[line->kind];
	rules->name = line->name;
	rules->origin = origin_of(builder, line, line->at);
	merge(builder, rules);
}

/* Every such line has both Account and Amount, so nothing is merged: the highest rank wins. */
static void add_investment(struct builder *builder, size_t first, size_t end)
{
	struct whole_view *whole = builder->whole;
	const struct line *best = NULL;

	for (size_t i = first; i < end; i++) {
		const struct line *line = builder->policy->sorted[i];

		whole->view.has_investments |= line_is_for_cluster(line, builder->cluster_id);
		if (applies(builder, line) && (!best || line_rank(line) > line_rank(best)))
			best = line;
	}
	if (best)
		*ARRAY_ADD(whole->investments, whole->view.investment_count) = (struct investment){
			.name = best->name,
			.account = line_pair(best, "Account")->text,
			.amount = line_pair(best, "Amount")->number,
			.origin = origin_of(builder, best, best->at),
		};
}

static void add_group(struct builder *builder, const struct line *line, struct group_rule **rules,
                      size_t *count)
{
	struct whole_view *whole = builder->whole;
	const struct pair *parent = line_pair(line, "Parent");
	const char *rest = line->partitions;
	struct group_rule rule = {
		.group = line->name,
		.account = line_pair(line, "Account")->text,
		.parent = parent ? parent->text : NULL,
		.origin = origin_of(builder, line, line->at),
	};

	if (!rest)
		*ARRAY_ADD(*rules, *count) = rule;
	for (struct span name; text_next_item(&rest, &name);) {
		rule.partition = arena_strndup(&whole->arena, name.start, name.length);
		*ARRAY_ADD(*rules, *count) = rule;
	}
}

static void add_groups(struct builder *builder)
{
	struct whole_view *whole = builder->whole;
	struct view *view = &whole->view;

	for (size_t i = 0; i < builder->policy->line_count; i++) {
		const struct line *line = builder->policy->lines[i];

		if (line->kind != LINE_GROUP || !line_is_for_cluster(line, builder->cluster_id))
			continue;
		if (line_is_for_day(line, view->day))
			add_group(builder, line, &whole->groups, &view->group_count);
		else if (day_end(line->until) <= day_start(view->day))
			add_group(builder, line, &whole->ended_groups, &view->ended_group_count);
	}
	view->groups = whole->groups;
	view->ended_groups = whole->ended_groups;
}

static void build(struct builder *builder)
{
	const struct policy *policy = builder->policy;
	struct view *view = &builder->whole->view;
	struct rules_list *const lists[LINE_SETTINGS] = {
		[LINE_ACCOUNT] = &view->accounts,
		[LINE_USER] = &view->users,
		[LINE_PARTITION] = &view->partitions,
		[LINE_POOL] = &view->pools,
		[LINE_QOS] = &view->qos,
	};

	for (size_t first = add_cluster(builder), end; first < policy->line_count; first = end) {
		const enum line_kind kind = policy->sorted[first]->kind;

		end = lines_subject_end(policy, first);
		if (lists[kind])
			add_rules(builder, lists[kind], first, end);
		else if (kind == LINE_INVESTMENT)
			add_investment(builder, first, end);
	}
	add_groups(builder);
	view->investments = builder->whole->investments;
}

struct view *view_create(const struct policy *policy, const char *cluster, day_t day)
{
	struct whole_view *whole = must_alloc(1, sizeof(*whole));
	struct builder builder = {.policy = policy, .whole = whole, .cluster = cluster};

	whole->view.policy = policy;
	whole->view.day = day;
	whole->view.settings = default_settings;
	whole->view.cluster.name = arena_strdup(&whole->arena, cluster);
	if (policy) {
		const struct map_entry *id = map_find(&policy->cluster_ids, cluster);

		builder.cluster_id = id ? (uint32_t)id->number : OTHER_CLUSTER;
		build(&builder);
	}
	free(builder.pairs);
	return &whole->view;
}

void view_destroy(struct view *view)
{
	struct whole_view *whole = (struct whole_view *)view;

	if (!whole)
		return;
	for (size_t i = 0; i < COUNT_OF(whole->lists); i++)
		free(whole->lists[i]);
	free(whole->groups);
	free(whole->ended_groups);
	free(whole->investments);
	arena_clear(&whole->arena);
	free(whole);
}

bool view_is_current(const struct view *view, day_t now)
{
	const struct policy *policy = view->policy;

	for (size_t i = 0; policy && i < policy->line_count; i++)
		if (line_is_for_day(policy->lines[i], view->day) !=
		    line_is_for_day(policy->lines[i], now))
			return false;
	return true;
}

bool view_has_account_line(const struct view *view, const char *account, day_t until)
{
	for (size_t i = 0; view->policy && i < view->policy->line_count; i++) {
		const struct line *line = view->policy->lines[i];

		if (line->kind == LINE_ACCOUNT && line->until == until &&
		    strcasecmp(line->name, account) == 0)
			return true;
	}
	return false;
}

static int compare_name_with_rules(const void *name, const void *rules)
{
	return strcasecmp(name, ((const struct rules *)rules)->name);
}

const struct rules *rules_find(const struct rules_list *list, const char *name)
{
	if (!list->count)
		return NULL;
	return bsearch(name, list->items, list->count, sizeof(struct rules),
	               compare_name_with_rules);
}

const struct limit_rule *rules_limit(const struct rules *rules, enum field field, const char *tres)
{
	static const struct limit_rule none;

	for (size_t i = 0; rules && i < rules->limit_count; i++)
		if (rules->limits[i].field == field &&
		    (!tres || span_matches(span_of(rules->limits[i].tres), tres)))
			return &rules->limits[i];
	return &none;
}

bool view_has_limit(const struct view *view, enum field field, const char *tres)
{
	const struct rules_list lists[] = {{&view->cluster, 1}, view->accounts, view->users};

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		for (size_t j = 0; j < lists[i].count; j++)
			if (rules_limit(&lists[i].items[j], field, tres)->kind != QUANTITY_UNSET)
				return true;
	return false;
}

bool view_any_rules(const struct view *view, bool (*test)(const struct rules *))
{
	const struct rules_list *const lists[] = {&view->accounts, &view->users};

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		for (size_t j = 0; j < lists[i]->count; j++)
			if (test(&lists[i]->items[j]))
				return true;
	return test(&view->cluster);
}

static bool sets_qos_list(const struct rules *rules)
{
	return rules->qos.text || rules->qos_added.text || rules->qos_removed.text;
}

bool view_has_qos_lists(const struct view *view)
{
	return view_any_rules(view, sets_qos_list);
}

bool rules_forbid_adoption(const struct rules *rules)
{
	return rules && rules->adopt.origin.file && !rules->adopt.number;
}

const char *mode_name(enum mode mode)
{
	static const char *const names[] = {
		[MODE_ENFORCE] = "enforce", [MODE_SHADOW] = "shadow", [MODE_OFF] = "off"};

	return names[mode];
}
