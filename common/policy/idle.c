#include "common/policy/idle.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/policy/model.h"

struct search {
	const struct policy *policy;
	const struct surroundings *around;
	struct names *found;
	size_t count, most;

	struct map created;           /* the accounts that a line names and gives a Parent */
	const struct line **patterns; /* the group lines that create accounts by %g */
	size_t pattern_count;
};

PRINTF_LIKE(4)
static void report(struct search *search, const struct line *line, unsigned at, const char *format,
                   ...)
{
	va_list args;

	if (search->count++ >= search->most)
		return;
	va_start(args, format);
	char *text = must_vformat(format, args);
	va_end(args);
	names_add_line(search->found, "%s:%u: %s", line->file, at, text);
	free(text);
}

static bool has_ended(const struct search *search, const struct line *line)
{
	return day_end(line->until) <= day_start(search->around->day);
}

static void note_creator(struct search *search, const struct line *line)
{
	if (has_ended(search, line) || !line_pair(line, "Parent"))
		return;

	const char *account =
		line->kind == LINE_GROUP ? line_pair(line, "Account")->text : line->name;

	if (line->kind == LINE_GROUP && strstr(account, "%g"))
		*ARRAY_ADD(search->patterns, search->pattern_count) = line;
	else
		map_add(&search->created, account);
}

/* Whether the line's %g gives this account for a group that exists. */
static bool pattern_creates(const struct search *search, const struct line *line,
                            const char *account)
{
	const struct label found = text_unexpand(line_pair(line, "Account")->text, 'g', account);
	const char *group = line->name ? line->name : found.text;

	return found.text[0] && strcasecmp(found.text, group) == 0 &&
	       search->around->exists(NAME_GROUP, group, search->around->context);
}

static bool is_created(const struct search *search, const char *account)
{
	for (size_t i = 0; i < search->pattern_count; i++)
		if (pattern_creates(search, search->patterns[i], account))
			return true;
	return map_find(&search->created, account) != NULL;
}

static void check_name(struct search *search, const struct line *line, unsigned at,
                       enum name_kind kind, const char *name)
{
	static const char *const lacks[] = {
		[NAME_CLUSTER] = "slurmdbd has no cluster",
		[NAME_ACCOUNT] = "no cluster has an account",
		[NAME_USER] = "neither a cluster nor the name service has a user",
		[NAME_PARTITION] = "no cluster has a partition",
		[NAME_QOS] = "slurmdbd has no QOS",
		[NAME_GROUP] = "the name service has no group",
	};
	const struct surroundings *around = search->around;

	if (strchr(name, '%') || around->exists(kind, name, around->context) ||
	    (kind == NAME_ACCOUNT && is_created(search, name)))
		return;

	const char *meant =
		search->count < search->most ? around->nearest(kind, name, around->context) : NULL;

	report(search, line, at, "%s %s, so that name has no effect.%s%s%s", lacks[kind], name,
	       meant ? " Did you mean " : "", meant ? meant : "", meant ? "?" : "");
}

static void check_list(struct search *search, const struct line *line, unsigned at,
                       enum name_kind kind, const char *list)
{
	for (struct label name; text_next_name(&list, &name);)
		check_name(search, line, at, kind, name.text);
}

/* An account's missing Parent and an investment's missing account are left to the planner to
 * report. */
static void check_names(struct search *search, const struct line *line)
{
	static const enum name_kind subjects[] = {
		[LINE_CLUSTER] = NAME_CLUSTER, [LINE_ACCOUNT] = NAME_ACCOUNT,
		[LINE_USER] = NAME_USER,       [LINE_PARTITION] = NAME_PARTITION,
		[LINE_GROUP] = NAME_GROUP,
	};
	static const struct {
		const char *key;
		enum name_kind kind;
		bool on_group_lines_only;
	} values[] = {
		{"Account", NAME_ACCOUNT, true},         {"Parent", NAME_ACCOUNT, true},
		{"DefaultAccount", NAME_ACCOUNT, false}, {"FallbackAccount", NAME_ACCOUNT, false},
		{"Partition", NAME_PARTITION, false},    {"Coordinators", NAME_USER, false},
		{"AllowGroups", NAME_GROUP, false},      {"DenyUsers", NAME_USER, false},
	};
	const struct pair *default_qos = line_pair(line, "DefaultQOS");

	if (line->name && line->kind < COUNT_OF(subjects))
		check_name(search, line, line->at, subjects[line->kind], line->name);
	check_list(search, line, line->at, NAME_CLUSTER, line->clusters);
	check_list(search, line, line->at, NAME_PARTITION, line->partitions);
	/* On other lines an unknown QOS is an error of the plan's. */
	if (line->kind == LINE_PARTITION && default_qos)
		check_list(search, line, default_qos->at, NAME_QOS, default_qos->text);
	for (size_t i = 0; i < COUNT_OF(values); i++) {
		const struct pair *pair = line_pair(line, values[i].key);

		if (pair && (line->kind == LINE_GROUP || !values[i].on_group_lines_only))
			check_list(search, line, pair->at, values[i].kind, pair->text);
	}
}

static void check_narrowing(struct search *search, const struct line *line)
{
	for (size_t i = 0; line->kind == LINE_USER && line->partitions && i < line->pair_count;
	     i++) {
		if (line->pairs[i].key->place == PLACE_CHOICES)
			continue;
		report(search, line, line->pairs[i].at,
		       "%s holds on every partition: Partition narrows only DefaultAccount. Give "
		       "it a "
		       "line of its own.",
		       line->pairs[i].key->name);
		return;
	}
}

/* The value that overrides pair on this cluster, on all the days that pair has left; or NULL. */
static const struct pair *winner_over(const struct search *search, const struct pair *pair,
                                      const struct pair *const *rivals, size_t count,
                                      const char *cluster)
{
	const struct line *line = pair->line;

	for (size_t i = 0; i < count; i++) {
		const struct line *rival = rivals[i]->line;

		if (line_rank(rival) > line_rank(line) && line_names_cluster(rival, cluster) &&
		    (day_start(rival->from) <= day_start(line->from) ||
		     day_start(rival->from) <= day_start(search->around->day)) &&
		    day_end(rival->until) >= day_end(line->until))
			return rivals[i];
	}
	return NULL;
}

/* Reports a value that another line overrides here. If it still holds on another cluster, the other
 * line is a deliberate exception, unless it stands first: then this one was probably meant to
 * replace it. */
static void check_pair(struct search *search, const struct pair *pair,
                       const struct pair *const *rivals, size_t count)
{
	const char *here = search->around->cluster, *clusters = search->around->clusters;
	const struct pair *winner = line_names_cluster(pair->line, here)
	                                    ? winner_over(search, pair, rivals, count, here)
	                                    : NULL;
	bool holds_elsewhere = false;

	if (!winner || has_ended(search, pair->line))
		return;
	for (struct label cluster; text_next_name(&clusters, &cluster);)
		holds_elsewhere |= line_names_cluster(pair->line, cluster.text) &&
		                   !winner_over(search, pair, rivals, count, cluster.text);

	char *lost = pair_text(pair), *won = pair_text(winner);

	if (strcmp(lost, won) != 0 && (!holds_elsewhere || winner->line->order < pair->line->order))
		report(search, pair->line, pair->at,
		       "%s=%s has no effect on cluster %s, where %s:%u sets %s. Change or remove "
		       "one "
		       "of the two.",
		       pair->key->name, lost, here, winner->line->file, winner->at, won);
	free(lost);
	free(won);
}

static int by_target(const void *left, const void *right)
{
	const struct pair *a = *(const struct pair *const *)left,
			  *b = *(const struct pair *const *)right;
	const int order = pair_compare_target(a, b);

	return order ? order : COMPARE(a->line->order, b->line->order);
}

static void check_subject(struct search *search, struct line *const *lines, size_t line_count)
{
	const struct pair **pairs = NULL;
	size_t count = 0;

	for (size_t i = 0; line_count > 1 && i < line_count; i++)
		for (size_t j = 0; j < lines[i]->pair_count; j++)
			*ARRAY_ADD(pairs, count) = &lines[i]->pairs[j];
	array_sort(pairs, count, sizeof(struct pair *), by_target);
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1;
		     end < count && !pair_compare_target(pairs[first], pairs[end]);)
			end++;
		for (size_t i = first; i < end; i++)
			check_pair(search, pairs[i], &pairs[first], end - first);
	}
	free(pairs);
}

/* All ClusterName lines count as one subject, since each can override ClusterName=DEFAULT. */
static void check_subjects(struct search *search)
{
	const struct policy *policy = search->policy;

	for (size_t first = 0, end; first < policy->line_count; first = end) {
		const enum line_kind kind = policy->sorted[first]->kind;

		end = lines_subject_end(policy, first);
		while (kind == LINE_CLUSTER && end < policy->line_count &&
		       policy->sorted[end]->kind == kind)
			end++;
		if (kind != LINE_GROUP)
			check_subject(search, &policy->sorted[first], end - first);
	}
}

/* An investment that has ended still has an effect: it keeps fairshare computed from investments.
 */
static void check_line(struct search *search, const struct line *line)
{
	if (!has_ended(search, line)) {
		check_names(search, line);
		check_narrowing(search, line);
	} else if (line->kind != LINE_INVESTMENT && !line_has_allocation(line)) {
		report(search, line, line->at, "this line ended on %s, and can be removed.",
		       day_text(line->until).text);
	}
}

void policy_find_idle(const struct policy *policy, const struct surroundings *around, size_t most,
                      struct names *found)
{
	struct search search = {policy, around, found, .most = most, .created.ignore_case = true};

	for (size_t i = 0; i < policy->line_count; i++)
		note_creator(&search, policy->lines[i]);
	check_subjects(&search);
	for (size_t i = 0; i < policy->line_count; i++)
		check_line(&search, policy->lines[i]);
	if (search.count > most)
		names_add_line(found,
		               "%zu more lines have no effect: steward plan --all lists them.",
		               search.count - most);

	map_clear(&search.created, NULL);
	free(search.patterns);
}
