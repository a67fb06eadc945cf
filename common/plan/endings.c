#include "common/plan/endings.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "common/site/usage.h"

bool change_may_end_jobs(const struct change *change)
{
	const enum field field = change->after.field;

	return change->kind == CHANGE_SET && change->after.number < change->before.number &&
	       (field == FIELD_GRP_TRES_MINS || field == FIELD_GRP_WALL ||
	        field == FIELD_MAX_TRES_MINS_PER_JOB);
}

static bool is_under(const struct site *live, struct holder holder, const struct setting *value,
                     const struct site_assoc *row, const struct job *job)
{
	const struct site_partition *partition = site_find_partition(live, job->partitions);

	if (holder.qos)
		return span_matches(span_of(job->qos), holder.qos->name) ||
		       (partition && span_matches(span_of(partition->qos), holder.qos->name));
	if (!row || holder.assoc->user)
		return row == holder.assoc;
	/* A row may have a limit for one job of its own. */
	return site_account_within(live, row->account, holder.assoc->account) &&
	       (!field_is_inherited(value->field) ||
	        value_read((struct holder){.assoc = row}, value->field, value->tres_id).number ==
	                value_read(holder, value->field, value->tres_id).number);
}

static const struct site_assoc *row_of(const struct site *live, const struct job *job)
{
	for (size_t i = live->account_count; i < live->assoc_count; i++)
		if (live->assocs[i].id == job->assoc_id)
			return &live->assocs[i];
	return NULL;
}

struct names change_ends_jobs(const struct change *change, const struct site *live,
                              const struct jobs *jobs)
{
	const struct setting *limit = &change->after;
	const struct holder holder = holder_find(live, change->holder);
	struct names ids = {0};
	uint64_t wall = 0;

	if (!holder_exists(holder) || live->config.enforces_safe || !live->config.enforces_limits)
		return ids;
	for (const struct job *job = jobs->items; job && job < jobs->items + jobs->count; job++) {
		const uint64_t amount =
			limit->tres_id ? tres_set_used(job->allocated, limit->tres_id) : 1;

		if (job->phase != JOB_PHASE_RUNNING || !amount ||
		    !is_under(live, holder, limit, holder.assoc ? row_of(live, job) : NULL, job))
			continue;
		wall += job->time_limit;
		if (limit->field != FIELD_MAX_TRES_MINS_PER_JOB ||
		    job->time_limit > limit->number / amount)
			names_add_line(&ids, "%" PRIu32, job->id);
	}

	const struct usage usage = usage_find(live, (struct usage_key){.holder = holder});
	const uint64_t by_the_end =
		limit->tres_id ? tres_set_used(usage.spent_minutes, limit->tres_id) +
					 tres_set_used(usage.booked_minutes, limit->tres_id)
			       : usage.wall_minutes + wall;

	if (limit->field != FIELD_MAX_TRES_MINS_PER_JOB && by_the_end < limit->number)
		names_clear(&ids);
	return ids;
}
