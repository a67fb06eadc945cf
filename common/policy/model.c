#include "common/policy/model.h"

#include <stdarg.h>
#include <string.h>
#include <strings.h>

bool line_is_for_cluster(const struct line *line, uint32_t cluster_id)
{
	for (size_t i = 0; i < line->cluster_count; i++)
		if (line->cluster_ids[i] == cluster_id)
			return true;
	return !line->clusters;
}

bool line_names_cluster(const struct line *line, const char *cluster)
{
	return (!line->clusters || text_list_has(line->clusters, cluster)) &&
	       (line->kind != LINE_CLUSTER || !line->name || strcasecmp(line->name, cluster) == 0);
}

bool line_is_for_time(const struct line *line, uint64_t time)
{
	return day_start(line->from) <= time && time < day_end(line->until);
}

bool line_is_for_day(const struct line *line, day_t day)
{
	return line_is_for_time(line, day_start(day));
}

unsigned line_rank(const struct line *line)
{
	/* Lines about one subject all have a name, except that ClusterName=c1 outranks
	 * ClusterName=DEFAULT. */
	return (line->name ? 4 : 0) + (line->from || line->until ? 2 : 0) +
	       (line->clusters ? 1 : 0);
}

const struct pair *line_pair(const struct line *line, const char *key_name)
{
	for (size_t i = 0; i < line->pair_count; i++)
		if (strcmp(line->pairs[i].key->name, key_name) == 0)
			return &line->pairs[i];
	return NULL;
}

static int compare_subjects(const struct line *a, const struct line *b)
{
	return a->kind != b->kind ? (int)a->kind - (int)b->kind : text_compare(a->name, b->name);
}

static int compare_lines(const void *left, const void *right)
{
	const struct line *a = *(struct line *const *)left, *b = *(struct line *const *)right;
	const int by_subject = compare_subjects(a, b);

	return by_subject ? by_subject : COMPARE(a->order, b->order);
}

void lines_sort(struct policy *policy)
{
	policy->sorted = must_alloc(policy->line_count, sizeof(struct line *));
	for (size_t i = 0; i < policy->line_count; i++)
		policy->sorted[i] = policy->lines[i];
	array_sort(policy->sorted, policy->line_count, sizeof(struct line *), compare_lines);
}

size_t lines_subject_end(const struct policy *policy, size_t first)
{
	size_t end = first + 1;

	while (end < policy->line_count &&
	       compare_subjects(policy->sorted[first], policy->sorted[end]) == 0)
		end++;
	return end;
}

bool pair_is_allocation(const struct pair *pair)
{
	return pair->key->place == PLACE_BUDGET && pair->qualifier &&
	       pair->kind != QUANTITY_UNLIMITED && pair->period == PERIOD_NONE;
}

bool line_has_allocation(const struct line *line)
{
	for (size_t i = 0; i < line->pair_count; i++)
		if (pair_is_allocation(&line->pairs[i]))
			return true;
	return false;
}

int pair_compare_target(const struct pair *a, const struct pair *b)
{
	const int by_pool = text_compare(a->line->pool, b->line->pool);

	if (by_pool)
		return by_pool;
	return a->key != b->key ? (int)(a->key - b->key) : text_compare(a->qualifier, b->qualifier);
}

void fault_add(struct faults *faults, const char *file, unsigned at, const char *format, ...)
{
	struct error cause;
	va_list args;

	if (faults->stopped)
		return;
	va_start(args, format);
	vsnprintf(cause.text, sizeof(cause.text), format, args);
	va_end(args);
	if (++faults->count > MAX_FAULTS) {
		error_set(&cause, "more than %d errors; the rest are not shown", MAX_FAULTS);
		faults->stopped = true;
	}
	if (at)
		names_add_line(faults->lines, "%s:%u: %s", file, at, cause.text);
	else
		names_add_line(faults->lines, "%s: %s", file, cause.text);
}
