#include "tools/write/batches.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "tools/write/steps.h"

enum {
	/* slurmctld scans every job for each row whose GrpTRES changes, so rows follow its pace. */
	SLOW_BATCH_MS = 500,
	MOST_HALVINGS = 4,
	MOST_CALLS = 10, /* to slurmdbd in a batch, which bounds how long the lock is held */
};

/* The order of writing. */
enum rank {
	RANK_ACCESS_EARLY,
	RANK_ACCESS, /* rows close and open before the account above them changes */
	RANK_ACCESS_LATE,
	RANK_REPEATED_COUNT, /* a user's GrpJobs, before a QOS replaces the MaxJobs that it repeats
	                      */
	RANK_QOS,            /* its limits, before anyone may use it */
	RANK_ACCOUNT_LIST, /* from the top down, or slurmctld would add to a parent's former list */
	RANK_ACCOUNT,
	RANK_USER,
};

static enum rank rank_of(const struct step *step)
{
	static const enum rank of_turn[] = {[TURN_EARLY] = RANK_ACCESS_EARLY,
	                                    [TURN_USUAL] = RANK_ACCESS,
	                                    [TURN_LATE] = RANK_ACCESS_LATE};

	if (step->changes->is_for_access && step->changes->after.field != FIELD_IS_DEFAULT)
		return of_turn[step->changes->turn];
	if (step->changes->holder.qos)
		return RANK_QOS;
	if (!step_is_for_user(step))
		return step_sets(step, FIELD_QOS) ? RANK_ACCOUNT_LIST : RANK_ACCOUNT;
	for (const struct change *change = step->changes; change < step->changes + step->count;
	     change++)
		if ((change->after.field == FIELD_GRP_JOBS ||
		     change->after.field == FIELD_GRP_SUBMIT_JOBS) &&
		    value_is_set(&change->after))
			return RANK_REPEATED_COUNT;
	return RANK_USER;
}

static int by_kind_and_values(const void *left, const void *right)
{
	const struct step *a = left, *b = right;
	int order = (int)rank_of(a) - (int)rank_of(b);

	order = order || rank_of(a) == RANK_ACCOUNT_LIST ? order : step_compare_values(a, b);
	return order ? order : (a->changes > b->changes) - (a->changes < b->changes);
}

static size_t batch_length(const struct step *steps, size_t count, size_t most_rows)
{
	size_t length = 1, calls = 1;

	for (; length < count && length < most_rows; length++) {
		calls += !steps_share_call(&steps[length - 1], &steps[length]);
		if (calls > MOST_CALLS ||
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
	clock_sleep_ms(MAX(MIN(waited, SLOW_BATCH_MS) - rested, 0) + INT64_C(2) * WRITER_RETRY_MS);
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
		array_sort(steps.items, steps.count, sizeof(*steps.items), by_kind_and_values);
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
		/* New rows cost slurmctld one rebuild of its tree, however few they are. */
		length = batch_length(&steps.items[at], steps.count - at,
		                      BATCH_ROWS >> (structural ? 0 : batches->halvings));
		written = commit(batches->writer, &steps.items[at], length, &options,
		                 &batches->result, err);
	}
	free(steps.items);
	free(chosen.items);
	return written;
}
