#include "plugins/decide/default_time.h"

#include <sys/param.h>

#include "plugins/decide/caps.h"
#include "plugins/decide/demand.h"

/* UINT64_MAX if nothing limits it. */
static uint64_t longest_allowed(const struct job_caps *caps, const struct demand *demand)
{
	uint64_t longest = UINT64_MAX;

	for (enum cap_holder holder = 0; holder < HOLDER_COUNT; holder++) {
		for (uint32_t i = 0; i < caps->of[holder].count; i++) {
			const struct cap_row *cap =
				snapshot_row(caps->snap, TABLE_CAPS, caps->of[holder].first + i);
			const uint64_t amount = cap->kind == CAP_MINUTES ? 1
			                        : cap->kind == CAP_TRES_MINUTES
			                                ? demand_likely(demand, cap->tres).amount
			                                : 0;

			if (amount && !caps_is_replaced(caps, holder, cap))
				longest = MIN(longest, cap->amount == UINT32_MAX
				                               ? UINT32_MAX
				                               : cap->amount / amount);
		}
	}
	return longest;
}

uint32_t default_time_limit(const struct placement *place, const struct assoc_row *assoc,
                            const struct job_request *request)
{
	const struct snapshot *snap = place->snap;
	uint64_t longest = UINT64_MAX;
	uint32_t max_time = UINT32_MAX, count;

	if (!snapshot_has(snap, SNAPSHOT_LIMITS_TIME) || request->size.has_time_limit)
		return 0;
	if (!assoc && !request->account)
		assoc = choice_find_assoc(place, place->user->default_account,
		                          place->partitions[0]);
	for (uint32_t i = 0; assoc && i < place->partition_count; i++) {
		const struct partition_row *partition = placement_partition(place, i);
		const uint32_t *qos = placement_qos(place, assoc, &count);

		if (partition->has_default_time)
			return 0;

		const struct job_caps caps =
			caps_for_job(snap, assoc, partition, count ? *qos : ROW_NONE);
		const struct demand demand =
			demand_of(snap, partition, place->partition_count == 1, &request->size);

		longest = MIN(longest, longest_allowed(&caps, &demand));
		if (partition->max_time)
			max_time = MIN(max_time, partition->max_time);
	}
	return longest != UINT64_MAX && longest > max_time && max_time >= request->size.minutes
	               ? max_time
	               : 0;
}
