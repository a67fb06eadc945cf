#include "common/hook/oversize.h"

#include "common/hook/demand.h"
#include "common/hook/wording.h"
#include "common/site/tres.h"

struct excess {
	const struct cap_row *cap; /* NULL: the job may fit */
	uint64_t demand;
};

static bool qos_overrides(const struct snapshot *snap, uint32_t index, const struct cap_row *cap)
{
	if (index == ROW_NONE)
		return false;

	const struct qos_row *qos = snapshot_row(snap, TABLE_QOS, index);

	return qos->scales_limits || snapshot_bit(snap, qos->overridden_bits, cap->tres_bit);
}

static void say_excess(const struct snapshot *snap, const struct job_size *size,
                       const struct excess *excess, struct verdict *verdict)
{
	const struct cap_row *cap = excess->cap;
	const struct amount_text limit = tres_amount_text(cap->tres_id, cap->amount);
	const char *noun = cap->tres_id == TRES_ID_CPU    ? "CPUs"
	                   : cap->tres_id == TRES_ID_NODE ? "nodes"
	                   : cap->tres_id == TRES_ID_MEM  ? "of memory"
	                                                  : snapshot_text(snap, cap->tres_name);

	verdict->action = snapshot_has(snap, SNAPSHOT_OVERSIZE_PENDS) ? ACTION_PEND_OVERSIZE
	                                                              : ACTION_REFUSE_OVERSIZE;
	verdict->policy_line = cap->line ? snapshot_text(snap, cap->line) : NULL;
	verdict->message[0] = '\0';
	SAY(verdict->message, "%s %s requested%s, but your cap on %s is %s (%s).",
	    tres_amount_text(cap->tres_id, excess->demand).text, noun,
	    size->exclusive ? " with --exclusive" : "", snapshot_text(snap, snap->settings.cluster),
	    limit.text, snapshot_text(snap, cap->source));
	if (cap->amount)
		SAY(verdict->message, " Ask for %s or %s.", limit.text,
		    cap->tres_id == TRES_ID_MEM ? "less" : "fewer");
	else
		say_contact(verdict->message, snap);
}

static struct excess excess_on(const struct placement *place, const struct assoc_row *assoc,
                               const struct partition_row *partition, const struct job_size *size)
{
	const struct snapshot *snap = place->snap;
	const struct profile_row *profile = snapshot_row(snap, TABLE_PROFILES, assoc->profile);
	uint32_t qos_count;
	const uint32_t *qos = placement_qos(place, assoc, &qos_count);

	for (uint32_t i = 0; i < profile->caps.count; i++) {
		const struct cap_row *cap = snapshot_row(snap, TABLE_CAPS, profile->caps.first + i);
		const uint64_t demand = demand_least(snap, partition, size, cap);
		bool may_fit = demand <= cap->amount || qos_overrides(snap, partition->qos, cap);

		for (uint32_t q = 0; q < qos_count && !may_fit; q++)
			may_fit = qos_overrides(snap, qos[q], cap);
		if (!may_fit)
			return (struct excess){cap, demand};
	}
	return (struct excess){0};
}

bool oversize_submitted(const struct placement *place, const struct assoc_row *assoc,
                        const struct job_size *size, struct verdict *verdict)
{
	struct excess least = {0};

	if (!snapshot_has(place->snap, SNAPSHOT_ENFORCES_LIMITS))
		return false;
	for (uint32_t i = 0; i < place->partition_count; i++) {
		const struct excess excess =
			excess_on(place, assoc, placement_partition(place, i), size);

		if (!excess.cap)
			return false;
		if (!least.cap || excess.demand < least.demand)
			least = excess;
	}
	if (least.cap)
		say_excess(place->snap, size, &least, verdict);
	return least.cap != NULL;
}

static bool any_qos_overrides(const struct snapshot *snap, const struct profile_row *profile,
                              const struct cap_row *cap)
{
	for (uint32_t i = 0; i < snapshot_count(snap, TABLE_QOS); i++)
		if ((snapshot_bit(snap, profile->qos_bits, i) ||
		     !snapshot_has(snap, SNAPSHOT_ENFORCES_QOS)) &&
		    qos_overrides(snap, i, cap))
			return true;
	for (uint32_t i = 0; i < snapshot_count(snap, TABLE_PARTITIONS); i++) {
		const struct partition_row *partition = snapshot_row(snap, TABLE_PARTITIONS, i);

		if (qos_overrides(snap, partition->qos, cap))
			return true;
	}
	return false;
}

static struct excess excess_anywhere(const struct snapshot *snap, const struct assoc_row *assoc,
                                     const struct job_size *size)
{
	const struct profile_row *profile = snapshot_row(snap, TABLE_PROFILES, assoc->profile);

	for (uint32_t i = 0; i < profile->caps.count; i++) {
		const struct cap_row *cap = snapshot_row(snap, TABLE_CAPS, profile->caps.first + i);
		const uint64_t demand = demand_least(snap, NULL, size, cap);

		/* Any job needs one CPU and one node: that alone must not stop a hold or a rename.
		 */
		if (demand > cap->amount && demand > 1 && !any_qos_overrides(snap, profile, cap))
			return (struct excess){cap, demand};
	}
	return (struct excess){0};
}

bool oversize_updated(const struct snapshot *snap, const struct user_row *user,
                      const struct job_size *size, struct verdict *verdict)
{
	struct excess nearest = {0};

	if (!snapshot_has(snap, SNAPSHOT_ENFORCES_LIMITS))
		return false;
	for (uint32_t i = 0; i < user->assocs.count; i++) {
		const struct excess excess =
			excess_anywhere(snap, snapshot_user_assoc(snap, user, i), size);

		if (!excess.cap)
			return false;
		if (!nearest.cap || excess.cap->amount > nearest.cap->amount)
			nearest = excess;
	}
	if (nearest.cap)
		say_excess(snap, size, &nearest, verdict);
	return nearest.cap != NULL;
}
