#include "tools/write/batches.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/clock.h"

enum {
	MOST_ASSOCS = 500,
	/* slurmctld scans every job for each association whose GrpTRES changes. While it takes
	 * longer than this over a batch, the next is half as large. */
	SLOW_BATCH_MS = 500,
	MOST_HALVINGS = 4,
	MOST_CALLS = 10, /* to slurmdbd in a batch, which bounds how long the lock is held */
	/* In a batch of new accounts. Before 23.11, slurmdbd looks up all its users for each such
	 * batch, and renumbers its whole table for each parent. */
	MOST_ACCOUNTS = 1000,
	MOST_PARENTS = 50,
};

/* A batch of new accounts ends before a child of one of them, which would take a second call while
 * first jobs wait for the lock. */
static size_t count_new_accounts(const struct step *steps, size_t count)
{
	struct map added = {.ignore_case = true}, parents = {.ignore_case = true};
	size_t length = 0;

	for (; length < count && step_adds_account(&steps[length]); length++) {
		const struct change *change = steps[length].changes;

		map_add(&parents, change->after.text);
		if (parents.count > MOST_PARENTS || map_find(&added, change->after.text))
			break;
		map_add(&added, change->holder.assoc->account);
	}
	map_clear(&parents, NULL);
	map_clear(&added, NULL);
	return length;
}

size_t batch_length(const struct step *steps, size_t count, unsigned halvings)
{
	size_t length = 1, calls = 1;

	if (step_adds_account(steps))
		return count_new_accounts(steps, MIN(count, MOST_ACCOUNTS));
	for (; length < count && length < (size_t)MOST_ASSOCS >> halvings; length++) {
		calls += !steps_share_call(&steps[length - 1], &steps[length]);
		if (calls > MOST_CALLS || step_adds_account(&steps[length]) ||
		    step_is_for_user(&steps[length]) != step_is_for_user(steps))
			break;
	}
	return length;
}

/* Leaves slurmctld as much time for others as it took for us, and lets other writers in. The time
 * that a batch spends in slurmdbd counts as such a rest. */
static void pace(struct batches *batches, int64_t batch_ms)
{
	const int64_t waited = batches->result.waited_ms, rested = batch_ms - waited;

	if (waited > SLOW_BATCH_MS && batches->halvings < MOST_HALVINGS)
		batches->halvings++;
	else if (waited < SLOW_BATCH_MS / 2 && batches->halvings)
		batches->halvings--;

	/* Whoever misses the lock now waits for a whole batch again, so a long one leaves more
	 * room. */
	const int64_t for_writers = MAX(INT64_C(2) * WRITER_RETRY_MS, batch_ms / 100);

	clock_sleep_ms(MAX(MIN(waited, SLOW_BATCH_MS) - rested, 0) + for_writers);
}

bool batches_write(struct batches *batches, const struct site *site, const struct changes *changes,
                   bool structural, struct error *err)
{
	const struct commit_options options = {.site = site, .adopt = batches->adopt};
	const struct commit_result *result = &batches->result;
	struct changes chosen = {0};
	bool written = true;
	int64_t began = 0;

	for (size_t i = 0; i < changes->count; i++)
		if (change_is_structural(&changes->items[i]) == structural)
			*ARRAY_ADD(chosen.items, chosen.count) = changes->items[i];

	struct steps steps = steps_of(&chosen);

	if (!structural)
		steps_sort(&steps);
	for (size_t at = 0, length = 0; written && at < steps.count; at += length) {
		const size_t handled =
			MIN(result->written + result->outdated + result->refused, changes->count);

		if (at)
			pace(batches, clock_ms() - began);
		batches->stopped =
			!writer_may_go_on(batches->writer, batches->done_before + handled,
		                          batches->done_before + changes->count);
		if (batches->stopped)
			break;
		began = clock_ms();
		/* New associations cost slurmctld one rebuild of its tree, however few they are. */
		length = batch_length(&steps.items[at], steps.count - at,
		                      structural ? 0 : batches->halvings);
		written = commit(batches->writer, &steps.items[at], length, &options,
		                 &batches->result, err);
	}
	free(steps.items);
	free(chosen.items);
	return written;
}
