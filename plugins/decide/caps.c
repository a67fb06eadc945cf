#include "plugins/decide/caps.h"

#include "common/site/field.h"
#include "plugins/decide/qos_choice.h"

static const struct qos_row *qos_at(const struct snapshot *snap, uint32_t index)
{
	static const struct qos_row none;

	return index == ROW_NONE ? &none : snapshot_row(snap, TABLE_QOS, index);
}

struct job_caps caps_for_job(const struct snapshot *snap, const struct assoc_row *assoc,
                             const struct partition_row *partition, uint32_t qos)
{
	const struct profile_row *profile = snapshot_row(snap, TABLE_PROFILES, assoc->profile);
	const struct account_row *account = snapshot_row(snap, TABLE_ACCOUNTS, assoc->account);
	const struct qos_row *own = qos_at(snap, qos_for_assoc(snap, assoc, qos, partition->pool)),
			     *other = qos_at(snap, partition->qos);
	const bool is_first = own->over_partition_qos;

	return (struct job_caps){snap,
	                         {profile->caps, account->caps, (is_first ? own : other)->caps,
	                          (is_first ? other : own)->caps},
	                         own->scales_limits || other->scales_limits,
	                         own->scales_time};
}

const struct cap_row *caps_find(const struct snapshot *snap, struct rows caps, uint32_t field,
                                uint32_t tres_id)
{
	for (uint32_t i = 0; i < caps.count; i++) {
		const struct cap_row *cap = snapshot_row(snap, TABLE_CAPS, caps.first + i);

		if (cap->field == field && cap->tres_id == tres_id)
			return cap;
	}
	return NULL;
}

/* Whether the first of the two QOS that limits each user does so at the cap or below it. */
static bool qos_holds(const struct job_caps *caps, const struct cap_row *cap)
{
	const struct cap_row *first = caps_find(caps->snap, caps->of[HOLDER_FIRST_QOS],
	                                        FIELD_MAX_TRES_PER_USER, cap->tres_id);

	first = first ? first
	              : caps_find(caps->snap, caps->of[HOLDER_SECOND_QOS], FIELD_MAX_TRES_PER_USER,
	                          cap->tres_id);
	return first && first->amount <= cap->amount;
}

bool caps_is_replaced(const struct job_caps *caps, enum cap_holder holder,
                      const struct cap_row *cap)
{
	if (holder == HOLDER_FIRST_QOS)
		return false;
	if (holder == HOLDER_SECOND_QOS)
		return caps_find(caps->snap, caps->of[HOLDER_FIRST_QOS], cap->field, cap->tres_id);
	return ((caps->scales_limits && cap->kind <= CAP_USER_AMOUNT) ||
	        caps_find(caps->snap, caps->of[HOLDER_FIRST_QOS], cap->field, cap->tres_id) ||
	        caps_find(caps->snap, caps->of[HOLDER_SECOND_QOS], cap->field, cap->tres_id)) &&
	       !(cap->kind == CAP_USER_AMOUNT && qos_holds(caps, cap));
}
