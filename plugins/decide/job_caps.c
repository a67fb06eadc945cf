#include "plugins/decide/job_caps.h"

#include <sys/param.h>

#include "plugins/decide/demand.h"
#include "plugins/decide/exception.h"

/* Slurm reads this number and the next as "no value" and "no end". */
#define TIME_LARGEST (UINT32_MAX - 1)

static const struct qos_row no_qos = {.time_factor = 1};

static uint64_t read_qos(const void *snap, const void *qos, enum field field, uint32_t tres_id)
{
	const struct rows caps = ((const struct qos_row *)qos)->caps;

	for (uint32_t i = 0; i < caps.count; i++) {
		const struct cap_row *cap = snapshot_row(snap, TABLE_CAPS, caps.first + i);

		if (cap->field == field && cap->tres_id == tres_id)
			return cap->amount;
	}
	return AMOUNT_UNSET;
}

static const struct qos_row *qos_at(const struct snapshot *snap, uint32_t index)
{
	return index == ROW_NONE ? &no_qos : snapshot_row(snap, TABLE_QOS, index);
}

static struct rule_qos describe(const struct qos_row *qos)
{
	return (struct rule_qos){qos == &no_qos ? NULL : qos, qos->over_partition_qos,
	                         qos->limit_factor};
}

struct job_caps caps_with_qos(const struct snapshot *snap, const struct assoc_row *assoc,
                              uint32_t partition_qos, uint32_t job_qos)
{
	const struct profile_row *profile = snapshot_profile(snap, assoc);
	const struct account_row *account = snapshot_row(snap, TABLE_ACCOUNTS, assoc->account);
	const struct qos_row *own = qos_at(snap, job_qos), *other = qos_at(snap, partition_qos);
	struct job_caps caps = {
		.snap = snap,
		.at = {[AT_ASSOC] = profile->caps, [AT_ACCOUNT_ABOVE] = account->caps},
		.order = rule_order(read_qos, snap, describe(other), describe(own)),
		.scales_limits = own->limit_factor > 0 || other->limit_factor > 0,
		.time_factor = own->time_factor,
		.denies_on_limit = own->denies_on_limit || other->denies_on_limit,
	};

	for (enum limit_level level = AT_FIRST_QOS; level < AT_ASSOC; level++)
		if (caps.order.at[level].qos)
			caps.at[level] = ((const struct qos_row *)caps.order.at[level].qos)->caps;
	return caps;
}

struct job_caps caps_for_job(const struct placement *place, const struct assoc_row *assoc,
                             const struct partition_row *partition, uint32_t qos)
{
	return caps_with_qos(place->snap, assoc, partition->qos, exception_qos(place, assoc, qos));
}

uint64_t caps_tested(const struct job_caps *caps, enum limit_level level, const struct cap_row *cap)
{
	const uint64_t value =
		rule_apply(&caps->order, level, cap->field, cap->tres_id, cap->amount).value;

	/* A QOS may lift the association's UserCap while a MaxTRESPerUser, set by hand, holds the
	 * user to as little. The job can then still be refused in the words of the UserCap. */
	if (value > cap->amount && cap_is_user_cap(level, cap) &&
	    rule_of_qos(&caps->order, FIELD_MAX_TRES_PER_USER, cap->tres_id) <= cap->amount)
		return cap->amount;
	return value;
}

/* Times in minutes, or AMOUNT_UNSET. */
struct longest {
	uint64_t by_slurm; /* what Slurm makes the time limit of a job without one */
	uint64_t for_one;  /* what the limits for one job allow */
};

/* Slurm takes the time from limits on TRES-minutes only under DenyOnLimit. */
static struct longest longest_under(const struct job_caps *caps,
                                    const struct partition_row *partition, bool is_sole,
                                    const struct job_size *size)
{
	struct longest longest = {AMOUNT_UNSET, AMOUNT_UNSET};
	struct cap_cursor at = {0};

	for (const struct cap_row *cap; (cap = caps_next(caps, &at));) {
		const struct counting *counting = field_counting(cap->field);

		if (!counting->is_timed)
			continue;

		uint64_t amount = 1;

		if (cap->tres_id) {
			const struct demand demand =
				demand_of(caps->snap, partition, is_sole, size);

			amount = demand_likely(&demand, cap->tres).amount;
		}
		if (!amount || caps_tested(caps, at.level, cap) == AMOUNT_UNSET)
			continue;

		const uint64_t minutes = MAX(cap->amount / amount, 1);

		if (!cap->tres_id || caps->denies_on_limit)
			longest.by_slurm = MIN(longest.by_slurm, minutes);
		if (!counting->is_total && caps->time_factor == 1)
			longest.for_one = MIN(longest.for_one, minutes);
	}
	return longest;
}

/* A job without -t gets its partition's DefaultTime, else the longest that its limits on wall time
 * allow, else MaxTime. It then waits for ever in two cases, for which the hook sets a time:
 *
 *   MaxTime=60,   MaxWall=2d                     Slurm gives 2 days; the hook 60 minutes
 *   MaxTime=1-0,  MaxTRESMinsPerJob=cpu=120, -c4  Slurm gives 1 day; the hook 30 minutes
 *
 * It takes no time from a total such as GrpTRESMins: a job that books all of a total starts only
 * while nothing else counts there. oversize.c asks for -t instead. */
struct default_time default_time_of(const struct placement *place, const struct assoc_row *assoc,
                                    const struct job_request *request)
{
	const struct snapshot *snap = place->snap;
	const uint32_t asked = request->size.minutes; /* without -t, by --time-min */
	struct longest longest = {AMOUNT_UNSET, AMOUNT_UNSET};
	uint64_t usual = UINT32_MAX; /* the shortest DefaultTime or MaxTime */
	bool has_default = false, fits_somewhere = false;
	uint32_t count;

	if (!snapshot_has(snap, SNAPSHOT_LIMITS_TIME) || request->size.has_time_limit)
		return (struct default_time){0, asked};
	if (!assoc && !request->account)
		assoc = choice_find_assoc(place, place->user->default_account,
		                          place->partitions[0]);
	if (!assoc)
		return (struct default_time){0, asked};

	const uint32_t *qos = placement_qos(place, assoc, &count);

	for (uint32_t i = 0; i < place->partition_count; i++) {
		const struct partition_row *partition = placement_partition(place, i);
		const struct job_caps caps =
			caps_for_job(place, assoc, partition, count ? *qos : ROW_NONE);
		const struct longest here = longest_under(
			&caps, partition, place->partition_count == 1, &request->size);
		const uint64_t by_limits =
			partition->has_default_time ? AMOUNT_UNSET : here.by_slurm;

		fits_somewhere |= MIN(by_limits, partition->usual_time) <= here.for_one;
		has_default |= partition->has_default_time;
		usual = MIN(usual, partition->usual_time);
		longest.by_slurm = MIN(longest.by_slurm, by_limits);
		longest.for_one = MIN(longest.for_one, here.for_one);
	}

	const bool is_above_max_time =
		!has_default && longest.by_slurm != AMOUNT_UNSET && longest.by_slurm > usual;
	const uint32_t minutes = (uint32_t)MIN(
		usual, MIN(longest.by_slurm, fits_somewhere ? AMOUNT_UNSET : longest.for_one));
	const bool sets = (is_above_max_time || !fits_somewhere) && minutes < TIME_LARGEST &&
	                  minutes >= asked;

	return (struct default_time){sets ? minutes : 0, asked ? asked : minutes};
}
