#include "tools/slurm/counters.h"

#include <stdlib.h>

#include "common/site/usage.h"
#include "tools/slurm/values.h"

enum { SECONDS_PER_MINUTE = 60 };

/* Of an array of seconds of either type, or of none. */
static const struct tres_set *minutes_of(struct site *site, const uint64_t *whole,
                                         const long double *decayed)
{
	uint64_t *minutes = must_alloc(site->tres.count, sizeof(*minutes));

	for (size_t i = 0; (whole || decayed) && i < site->tres.count; i++)
		minutes[i] = (whole ? whole[i] : (uint64_t)decayed[i]) / SECONDS_PER_MINUTE;

	const struct tres_set *set = values_read_array(site, minutes, false);

	free(minutes);
	return set;
}

void counters_add_assoc(struct site *site, const struct site_assoc *row,
                        const slurmdb_assoc_usage_t *counted)
{
	/* Most of a large site's users are idle. */
	if (!counted->used_submit_jobs && !counted->used_jobs && counted->usage_raw <= 0 &&
	    counted->grp_used_wall <= 0)
		return;
	*usage_add(site, (struct usage_key){.holder.assoc = row}) = (struct usage){
		.running_jobs = counted->used_jobs,
		.submitted_jobs = counted->used_submit_jobs,
		.wall_minutes = (uint64_t)counted->grp_used_wall / SECONDS_PER_MINUTE,
		.tres = row->in_use,
		.booked_minutes = minutes_of(site, counted->grp_used_tres_run_secs, NULL),
		.spent_minutes = minutes_of(site, NULL, counted->usage_tres_raw),
	};
}

static void add_each(struct site *site, struct usage_key key, compat_list list)
{
	struct scratch scratch = {0};

	for (void **item = scratch_items(&scratch, list); *item; item++) {
		const slurmdb_used_limits_t *counted = *item;

		key.uid = counted->uid;
		key.account = site_intern_lower(site, counted->acct);
		if (key.is_per_user || key.account)
			*usage_add(site, key) = (struct usage){
				.running_jobs = counted->jobs,
				.submitted_jobs = counted->submit_jobs,
				.tres = values_read_array(site, counted->tres, false),
				.booked_minutes =
					minutes_of(site, compat_booked_seconds(counted), NULL),
			};
	}
	scratch_clear(&scratch);
}

void counters_add_qos(struct site *site, void *const *records)
{
	for (; *records; records++) {
		const slurmdb_qos_rec_t *record = *records;
		const slurmdb_qos_usage_t *counted = record->usage;
		const struct holder holder = {.qos = site_qos_by_id(site, record->id)};

		if (!counted || !holder.qos)
			continue;
		*usage_add(site, (struct usage_key){.holder = holder}) = (struct usage){
			.running_jobs = counted->grp_used_jobs,
			.submitted_jobs = counted->grp_used_submit_jobs,
			.wall_minutes = (uint64_t)counted->grp_used_wall / SECONDS_PER_MINUTE,
			.tres = values_read_array(site, counted->grp_used_tres, false),
			.booked_minutes = minutes_of(site, counted->grp_used_tres_run_secs, NULL),
			.spent_minutes = minutes_of(site, NULL, counted->usage_tres_raw),
		};
		add_each(site, (struct usage_key){.holder = holder}, counted->acct_limit_list);
		add_each(site, (struct usage_key){.holder = holder, .is_per_user = true},
		         counted->user_limit_list);
	}
}
