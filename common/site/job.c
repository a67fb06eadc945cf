#include "common/site/job.h"

#include <stdlib.h>

#include "common/base/text.h"

bool job_waits_alike(const struct job *a, const struct job *b)
{
	return a->uid == b->uid && a->reason == b->reason && a->held == b->held &&
	       a->partitions == b->partitions && a->qos == b->qos && a->requested == b->requested &&
	       a->time_limit == b->time_limit && a->exclusive == b->exclusive &&
	       a->sets_core_spec == b->sets_core_spec;
}

static int by_id(const void *left, const void *right)
{
	const struct site_assoc *const *a = left, *const *b = right;

	return COMPARE((*a)->id, (*b)->id);
}

const struct site_assoc **jobs_find_assocs(const struct jobs *jobs, const struct site *site)
{
	const size_t count = site->assoc_count - site->account_count;
	const struct site_assoc **sorted = must_alloc(count, sizeof(void *));
	const struct site_assoc **assocs = must_alloc(jobs->count, sizeof(void *));

	for (size_t i = 0; i < count; i++)
		sorted[i] = &site->assocs[site->account_count + i];
	array_sort(sorted, count, sizeof(void *), by_id);
	for (size_t i = 0; i < jobs->count; i++) {
		const struct site_assoc key = {.id = jobs->items[i].assoc_id}, *sought = &key;
		const struct site_assoc **found =
			bsearch(&sought, sorted, count, sizeof(void *), by_id);

		assocs[i] = found ? *found : NULL;
	}
	free(sorted);
	return assocs;
}
