#include "common/plan/endings.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "common/limits/job_limits.h"

bool change_may_end_jobs(const struct change *change)
{
	const enum field field = change->after.field;

	return change->kind == CHANGE_SET && field_counting(field)->ends_jobs &&
	       field_is_tighter(field, change->after.number, change->before.number);
}

/* Whether Slurm would test the running job against this holder's value. */
static bool is_under(const struct site *live, struct holder holder, const struct setting *value,
                     const struct job *job, const struct site_assoc *assoc)
{
	const struct job_holders holders = job_holders_of(
		&(struct queued_job){live, job, assoc}, site_find_partition(live, job->partitions),
		job->qos ? site_find_qos(live, job->qos) : NULL);
	const struct tested_limit tested =
		limit_tested(&holders, holder.qos ? holder : (struct holder){.assoc = assoc},
	                     value->field, value->tres_id);

	if (tested.by_qos)
		return false;
	if (holder.qos)
		return holder.qos == holders.job_qos || holder.qos == holders.partition_qos;
	if (!assoc || holder.assoc->user)
		return assoc == holder.assoc;
	/* An association that has another value than the account does not inherit the new one. */
	return site_account_within(live, assoc->account, holder.assoc->account) &&
	       (!field_is_inherited(value->field) ||
	        tested.stored == value_read(holder, value->field, value->tres_id).number);
}

struct names change_ends_jobs(const struct change *change, const struct site *live,
                              const struct jobs *jobs)
{
	const struct setting *limit = &change->after;
	const struct holder holder = holder_find(live, change->holder);
	const bool is_budget = field_counting(limit->field)->is_budget;
	struct names ids = {0};
	uint64_t wall = 0;

	if (!holder_exists(holder) || live->config.enforces_safe || !live->config.enforces_limits)
		return ids;

	const struct site_assoc **assocs = jobs_find_assocs(jobs, live);

	for (const struct job *job = jobs->items; job && job < jobs->items + jobs->count; job++) {
		const uint64_t amount =
			limit->tres_id ? tres_set_used(job->allocated, limit->tres_id) : 1;

		if (job->phase != JOB_PHASE_RUNNING || !amount ||
		    !is_under(live, holder, limit, job, assocs[job - jobs->items]))
			continue;
		wall += job->time_limit;
		if (is_budget || job->time_limit > limit->number / amount)
			names_add_line(&ids, "%" PRIu32, job->id);
	}

	const struct usage usage = usage_find(live, (struct usage_key){.holder = holder});
	const uint64_t by_the_end =
		usage_of_field(usage, limit->field, limit->tres_id) +
		(limit->tres_id ? tres_set_used(usage.booked_minutes, limit->tres_id) : wall);

	if (is_budget && by_the_end < limit->number)
		names_clear(&ids);
	free(assocs);
	return ids;
}
