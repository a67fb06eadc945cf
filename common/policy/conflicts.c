/* Finds lines of equal rank that set the same thing to different values on some cluster and day:
 *
 *   UserName=ada UserCap=cpu=8  From=2027-01-01 Until=2027-03-31
 *   UserName=ada UserCap=cpu=16 From=2027-03-01
 *
 * Comparing every two lines would be too slow for a large policy. So the values for one thing are
 * visited in the order of their From dates, and each is compared with one earlier value per
 * cluster: the one with the latest Until. */
#include <stdlib.h>
#include <string.h>

#include "common/policy/model.h"

/* On one cluster, the value with the latest Until so far. */
struct longest {
	const struct pair *pair;
	size_t sweep; /* the pair is stale unless this equals search.sweep */
};

struct search {
	struct faults *faults;
	struct longest *longest; /* by cluster id */
	size_t sweep;            /* goes up for each thing that is set, and each rank */
	const struct pair **pairs;
	size_t pair_count;
};

/* All clusters share QOS and coordinators, so Cluster= does not tell two values apart. */
static bool is_shared(const struct pair *pair)
{
	return pair->line->kind == LINE_QOS || strcmp(pair->key->name, "Coordinators") == 0;
}

static int rank_of(const struct pair *pair)
{
	return (int)line_rank(pair->line) - (pair->line->clusters && is_shared(pair));
}

static int compare_slots(const struct pair *a, const struct pair *b)
{
	const int by_target = pair_compare_target(a, b);

	return by_target ? by_target : rank_of(a) - rank_of(b);
}

static bool stands_before(const struct pair *a, const struct pair *b)
{
	return a->line == b->line ? a < b : a->line->order < b->line->order;
}

static int compare_for_sweep(const void *left, const void *right)
{
	const struct pair *a = *(const struct pair *const *)left;
	const struct pair *b = *(const struct pair *const *)right;
	const int by_slot = compare_slots(a, b);

	if (by_slot)
		return by_slot;
	if (day_start(a->line->from) != day_start(b->line->from))
		return COMPARE(day_start(a->line->from), day_start(b->line->from));
	return stands_before(b, a) - stands_before(a, b);
}

static bool agree(const struct pair *a, const struct pair *b)
{
	return a->kind == b->kind && a->number == b->number && a->period == b->period &&
	       (!pair_is_allocation(a) || a->line->from == b->line->from) &&
	       (a->text && b->text ? strcmp(a->text, b->text) == 0 : a->text == b->text);
}

static uint64_t end_of(const struct pair *pair)
{
	return day_end(pair->line->until);
}

static void report(struct faults *faults, const struct pair *a, const struct pair *b)
{
	const struct pair *first = stands_before(a, b) ? a : b, *second = first == a ? b : a;
	const struct line *line = second->line;
	char *first_text = pair_text(first), *second_text = pair_text(second);
	const char *cure = "remove one, or tell them apart with Cluster=, From= or Until=";

	if (first->line == line)
		cure = "remove one";
	else if (is_shared(second) && (line->clusters || first->line->clusters))
		cure = "all clusters share that value";
	else if (line->from || line->until)
		cure = "their dates overlap";
	fault_add(faults, line->file, second->at, "%s=%.100s disagrees with %s=%.100s at %s:%u: %s",
	          second->key->name, second_text, first->key->name, first_text, first->line->file,
	          first->at, cure);
	free(first_text);
	free(second_text);
}

static void sweep_pair(struct search *search, const struct pair *pair)
{
	const struct line *line = pair->line;
	const struct pair *conflicting = NULL, *agreeing = NULL;

	for (size_t i = 0; i == 0 || i < line->cluster_count; i++) {
		struct longest *longest =
			&search->longest[line->clusters && !is_shared(pair) ? line->cluster_ids[i]
		                                                            : OTHER_CLUSTER];
		const struct pair *earlier = longest->sweep == search->sweep ? longest->pair : NULL;

		if (earlier && !conflicting && earlier != agreeing &&
		    day_start(line->from) < end_of(earlier)) {
			if (agree(earlier, pair))
				agreeing = earlier;
			else
				conflicting = earlier;
		}
		if (!earlier || end_of(pair) > end_of(earlier))
			*longest = (struct longest){pair, search->sweep};
	}
	if (conflicting)
		report(search->faults, conflicting, pair);
}

static void search_subject(struct search *search, struct line *const *lines, size_t count)
{
	search->pair_count = 0;
	for (size_t i = 0; i < count; i++)
		for (size_t j = 0; j < lines[i]->pair_count; j++)
			*ARRAY_ADD(search->pairs, search->pair_count) = &lines[i]->pairs[j];
	array_sort(search->pairs, search->pair_count, sizeof(struct pair *), compare_for_sweep);
	for (size_t i = 0; i < search->pair_count && !search->faults->stopped; i++) {
		if (i == 0 || compare_slots(search->pairs[i - 1], search->pairs[i]) != 0)
			search->sweep++;
		sweep_pair(search, search->pairs[i]);
	}
}

void conflicts_find(const struct policy *policy, struct faults *faults)
{
	struct search search = {
		.faults = faults,
		.longest = must_alloc(policy->cluster_ids.count + 1, sizeof(struct longest)),
	};

	for (size_t first = 0, end; first < policy->line_count; first = end) {
		end = lines_subject_end(policy, first);
		/* Group lines do not compete: all that match apply. */
		if (policy->sorted[first]->kind != LINE_GROUP)
			search_subject(&search, &policy->sorted[first], end - first);
	}
	free(search.longest);
	free(search.pairs);
}
