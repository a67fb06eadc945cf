/* Holds a job against each limit that the policy asks for, on each of its partitions and in each of
 * its QOS. It is refused only if it is certain to fit nowhere. */
#include "plugins/decide/oversize.h"

#include <string.h>
#include <sys/param.h>

#include "plugins/decide/budget.h"
#include "plugins/decide/demand_nodes.h"
#include "plugins/decide/job_caps.h"
#include "plugins/decide/oversize_wording.h"
#include "plugins/decide/qos_choice.h"
#include "plugins/decide/wording.h"

enum trial_purpose {
	TRY_REQUEST, /* only the policy's limits count */
	/* Advice must work, so limits that were set by hand count too. The hook cannot see what is
	 * left of a plain GrpTRESMins, so it advises nothing that would put the job under another
	 * one. */
	TRY_OTHER_PARTITION,
	TRY_OTHER_ACCOUNT,
};

/* A request, held against the limits of one association. */
struct trial {
	const struct placement *place;
	const struct assoc_row *assoc;
	const struct job_request *request;
	uint32_t minutes;
	enum trial_purpose purpose;
};

/* For each of the job's QOS in turn, or once for a job that has none. *index starts at 0. */
static bool next_qos(const struct trial *trial, const struct partition_row *partition,
                     uint32_t *index, struct job_caps *caps)
{
	uint32_t count;
	const uint32_t *qos = placement_qos(trial->place, trial->assoc, &count);

	if (*index >= MAX(count, 1))
		return false;
	*caps = caps_for_job(trial->place, trial->assoc, partition, count ? qos[*index] : ROW_NONE);
	++*index;
	return true;
}

static struct demand demand_on(const struct trial *trial, uint32_t index)
{
	return demand_of(trial->place->snap, placement_partition(trial->place, index),
	                 trial->place->partition_count == 1, &trial->request->size);
}

/* What the earlier components of a heterogeneous job need of a UserCap; NULL if that is not added
 * up. Nodes are not: Slurm counts one that is shared only once. */
static uint64_t *tally_of(const struct trial *trial, enum limit_level level,
                          const struct cap_row *cap)
{
	struct tally *tally = trial->request->tally;

	if (!tally || !cap_is_user_cap(level, cap) || cap->tres_id == TRES_ID_NODE)
		return NULL;

	/* By names, since the snapshot may change between two components. */
	const struct snapshot *snap = trial->place->snap;
	const uint32_t bound = trial->assoc->partition;
	const char *account = snapshot_name(snap, TABLE_ACCOUNTS, trial->assoc->account);
	const char *partition =
		bound == ROW_NONE ? "" : snapshot_name(snap, TABLE_PARTITIONS, bound);
	uint64_t key = hash_bytes(HASH_SEED, &cap->tres_id, sizeof(cap->tres_id));

	key = hash_bytes(key, account, strlen(account) + 1);
	key = hash_bytes(key, partition, strlen(partition));
	for (uint32_t i = 0; i < tally->count; i++)
		if (tally->entries[i].key == key)
			return &tally->entries[i].amount;
	if (trial->purpose != TRY_REQUEST || tally->count == TALLY_SIZE)
		return NULL;
	tally->entries[tally->count] = (struct tally_entry){key, 0};
	return &tally->entries[tally->count++].amount;
}

static void tally_add(const struct trial *trial, const struct cap_row *cap)
{
	uint64_t *sum = tally_of(trial, AT_ASSOC, cap), least = NEED_MOST;
	struct job_caps caps;

	if (!sum)
		return;
	for (uint32_t i = 0; i < trial->place->partition_count; i++) {
		const struct demand demand = demand_on(trial, i);

		least = MIN(least, demand_least(&demand, cap->tres).amount);
		for (uint32_t qos = 0; next_qos(trial, demand.partition, &qos, &caps);)
			if (caps_tested(&caps, AT_ASSOC, cap) == AMOUNT_UNSET)
				least = 0;
	}
	*sum = need_plus(*sum, least);
}

/* These fill in the need, and say whether it breaks the limit. */
static bool is_too_large(const struct demand *demand, struct excess *excess)
{
	const struct cap_row *cap = excess->cap;
	const bool per_node = field_counts(cap->field) == COUNTS_JOB_TRES_PER_NODE;

	excess->need = (per_node ? demand_least_per_node : demand_least)(demand, cap->tres);
	excess->is_certain = need_plus(excess->need.amount, excess->earlier) > excess->limit;
	if (!excess->is_certain && !per_node && demand->whole_nodes != NEED_ASKED)
		excess->need = demand_likely(demand, cap->tres);
	if (excess->need.amount)
		excess->need.amount = need_plus(excess->need.amount, excess->earlier);
	return excess->need.amount > excess->limit;
}

static bool is_too_small(const struct demand *demand, struct excess *excess)
{
	excess->need = demand_likely(demand, excess->cap->tres);
	if (excess->need.amount >= excess->limit)
		return false;
	excess->is_certain = demand_most(demand, excess->cap->tres) < excess->limit;
	return excess->need.amount || excess->is_certain;
}

static bool is_too_long(const struct demand *demand, struct excess *excess)
{
	excess->need = excess->cap->tres_id ? demand_least(demand, excess->cap->tres)
	                                    : (struct need){1, NEED_ASKED};
	excess->is_certain = true;
	return need_times(excess->need.amount, excess->minutes) > excess->limit;
}

static bool breaks_limit(const struct demand *demand, struct excess *excess)
{
	const enum field field = excess->cap->field;

	if (field_counting(field)->is_timed)
		return is_too_long(demand, excess);
	if (!field_is_tres(field))
		return excess->limit == 0; /* a number of jobs */
	return (fields[field].limit.is_minimum ? is_too_small : is_too_large)(demand, excess);
}

static bool is_unseen_budget(const struct trial *trial, enum limit_level level,
                             const struct cap_row *cap)
{
	return trial->purpose != TRY_REQUEST && field_counting(cap->field)->is_budget &&
	       (level < AT_ASSOC || trial->purpose == TRY_OTHER_ACCOUNT);
}

/* A limit that the job is certain to break, else one that it is likely to. */
static struct excess excess_in(const struct trial *trial, const struct demand *demand,
                               const struct job_caps *caps)
{
	const bool qos_may_change = trial->place->user->flags & USER_AWAITS_EXCEPTION;
	struct cap_cursor at = {qos_may_change ? AT_ASSOC : AT_FIRST_QOS, 0};
	struct excess found = {0};

	for (const struct cap_row *cap; (cap = caps_next(caps, &at));) {
		/* Slurm scales a job's time once for some limits and twice for others, so a refusal
		 * by a scaled time could be wrong. */
		if ((!cap->rule && trial->purpose == TRY_REQUEST) ||
		    (caps->time_factor != 1 && field_counting(cap->field)->is_timed))
			continue;

		const uint64_t *earlier = tally_of(trial, at.level, cap);
		struct excess excess = {
			.cap = cap,
			/* Nearly every job fits, so Slurm's rule is asked last where it can be. */
			.limit = caps->scales_limits ? caps_tested(caps, at.level, cap)
		                                     : cap->amount,
			.earlier = earlier ? *earlier : 0,
			.nodes = demand->nodes.amount,
			.minutes = trial->minutes,
			.core_size = demand->core_size,
			.lacks_time = !demand->size->minutes,
		};

		if (!(breaks_limit(demand, &excess) || is_unseen_budget(trial, at.level, cap)) ||
		    caps_tested(caps, at.level, cap) == AMOUNT_UNSET)
			continue;
		/* The user's own limit is the one that they know, so it goes before a QOS's. */
		if (excess.is_certain && at.level >= AT_ASSOC)
			return excess;
		if (!found.cap || (excess.is_certain && !found.is_certain))
			found = excess;
	}
	return found;
}

static bool is_nearer(const struct excess *excess, const struct excess *than)
{
	return !excess->cap || !than->cap ||
	       (than->is_certain &&
	        (!excess->is_certain || excess->need.amount < than->need.amount));
}

/* On the partitions from first up to end, where the job comes nearest to fitting. */
static struct excess excess_on(const struct trial *trial, uint32_t first, uint32_t end)
{
	struct excess nearest = {0};
	struct job_caps caps;

	for (uint32_t i = first; i < end; i++) {
		const struct demand demand = demand_on(trial, i);

		for (uint32_t qos = 0; next_qos(trial, demand.partition, &qos, &caps);) {
			const struct excess excess = excess_in(trial, &demand, &caps);

			if (!excess.cap)
				return excess;
			if (is_nearer(&excess, &nearest))
				nearest = excess;
		}
	}
	return nearest;
}

static bool would_start(const struct placement *place, uint32_t account,
                        const struct job_request *request, enum trial_purpose purpose)
{
	const struct assoc_row *assoc;

	if (choice_access(place, account, &assoc) != ACCESS_FULL)
		return false;

	const struct trial trial = {place, assoc, request,
	                            default_time_of(place, assoc, request).minutes, purpose};
	struct verdict paused;

	return !qos_refuse_paused(place, request, assoc, &paused) &&
	       !excess_on(&trial, 0, place->partition_count).cap &&
	       budgets_cover(place, assoc, request);
}

static void suggest_partition(char *message, const struct trial *failed)
{
	const struct snapshot *snap = failed->place->snap;
	const struct demand before = demand_on(failed, 0);
	struct placement place = *failed->place;

	place.partition_count = 1;
	for (uint32_t i = 0; i < MIN(snapshot_count(snap, TABLE_PARTITIONS), MAX_JOB_PARTITIONS);
	     i++) {
		const struct partition_row *partition = snapshot_row(snap, TABLE_PARTITIONS, i);
		const struct demand demand = demand_of(snap, partition, true, before.size);

		place.partitions[0] = i;
		if (partition->successor != i || !partition->is_for_all ||
		    place.reservation_count ||
		    (partition->max_time && partition->max_time < before.size->minutes) ||
		    !demand_fits_nodes(&demand) ||
		    (demand_wastes_gpus(&demand) && !demand_wastes_gpus(&before)) ||
		    !would_start(&place, failed->assoc->account, failed->request,
		                 TRY_OTHER_PARTITION))
			continue;
		SAY(message, " Partition %s has room for it (-p).",
		    snapshot_text(snap, partition->name));
		return;
	}
}

/* Only the user may move a job to another account. */
static void suggest_account(char *message, const struct trial *failed)
{
	enum { MAX_ACCOUNTS_TRIED = 16 };
	const struct placement *place = failed->place;
	uint32_t cursor = 0, account;

	for (int tried = 0; tried < MAX_ACCOUNTS_TRIED &&
	                    (account = choice_next_account(place, &cursor)) != ROW_NONE;
	     tried++) {
		if (account != failed->assoc->account &&
		    would_start(place, account, failed->request, TRY_OTHER_ACCOUNT)) {
			SAY(message, " Your account %s has room for it (-A).",
			    snapshot_name(place->snap, TABLE_ACCOUNTS, account));
			return;
		}
	}
}

static void give_verdict(const struct snapshot *snap, const struct excess *excess,
                         struct verdict *verdict)
{
	const bool refuses = excess->is_certain && !snapshot_has(snap, SNAPSHOT_OVERSIZE_PENDS);

	verdict->action = refuses ? ACTION_REFUSE_OVERSIZE : ACTION_PEND_OVERSIZE;
	verdict->policy_line = excess->cap->line ? snapshot_text(snap, excess->cap->line) : NULL;
	verdict->message[0] = '\0';
	say_excess(verdict->message, snap, excess);
}

bool oversize_submitted(const struct placement *place, const struct assoc_row *assoc,
                        const struct job_request *request, uint32_t minutes,
                        struct verdict *verdict)
{
	const struct snapshot *snap = place->snap;
	const struct profile_row *profile = snapshot_profile(snap, assoc);
	const struct account_row *account = snapshot_row(snap, TABLE_ACCOUNTS, assoc->account);

	if (!snapshot_has(snap, SNAPSHOT_ENFORCES_LIMITS) ||
	    !(profile->caps.count || account->caps.count || snapshot_count(snap, TABLE_BUDGETS) ||
	      snapshot_has(snap, SNAPSHOT_HAS_QOS_CAPS)))
		return false;

	const struct trial trial = {place, assoc, request, minutes, TRY_REQUEST};
	const struct excess excess = excess_on(&trial, 0, place->partition_count);

	if (excess.cap) {
		give_verdict(snap, &excess, verdict);
		suggest_account(verdict->message, &trial);
		suggest_partition(verdict->message, &trial);
	} else if (budgets_judge(place, assoc, request, verdict)) {
		suggest_account(verdict->message, &trial);
	}
	for (uint32_t i = 0; request->tally && i < profile->caps.count; i++)
		tally_add(&trial, snapshot_row(snap, TABLE_CAPS, profile->caps.first + i));
	return excess.cap != NULL;
}

static bool qos_overrides(const struct snapshot *snap, const struct assoc_row *assoc, uint32_t qos,
                          enum limit_level level, const struct cap_row *cap)
{
	const struct job_caps caps = caps_with_qos(snap, assoc, ROW_NONE, qos);

	return rule_apply(&caps.order, level, cap->field, cap->tres_id, cap->amount).by_qos;
}

/* Tries each QOS that the association holds, and each partition's. */
static bool any_qos_overrides(const struct snapshot *snap, const struct assoc_row *assoc,
                              enum limit_level level, const struct cap_row *cap)
{
	const struct profile_row *profile = snapshot_profile(snap, assoc);

	for (uint32_t i = 0; i < snapshot_count(snap, TABLE_QOS); i++)
		if ((snapshot_bit(snap, profile->qos_bits, snapshot_original_qos(snap, i)) ||
		     !snapshot_has(snap, SNAPSHOT_ENFORCES_QOS)) &&
		    qos_overrides(snap, assoc, i, level, cap))
			return true;
	for (uint32_t i = 0; i < snapshot_count(snap, TABLE_PARTITIONS); i++) {
		const struct partition_row *partition = snapshot_row(snap, TABLE_PARTITIONS, i);

		if (qos_overrides(snap, assoc, partition->qos, level, cap))
			return true;
	}
	return false;
}

static struct excess excess_anywhere(const struct demand *demand, const struct assoc_row *assoc)
{
	const struct job_caps caps = caps_with_qos(demand->snap, assoc, ROW_NONE, ROW_NONE);
	struct cap_cursor at = {0};

	for (const struct cap_row *cap; (cap = caps_next(&caps, &at));) {
		/* Any job needs a CPU and a node: that alone must not stop a hold or a rename. */
		const bool any_job_has_one =
			cap->tres_id == TRES_ID_CPU || cap->tres_id == TRES_ID_NODE;
		struct excess excess = {.cap = cap, .limit = cap->amount, .core_size = 1};

		if (cap->rule && !field_counting(cap->field)->is_timed &&
		    is_too_large(demand, &excess) && excess.is_certain &&
		    excess.need.amount > any_job_has_one &&
		    !any_qos_overrides(demand->snap, assoc, at.level, cap))
			return excess;
	}
	return (struct excess){0};
}

bool oversize_updated(const struct snapshot *snap, const struct user_row *user,
                      const struct job_size *size, struct verdict *verdict)
{
	if (!snapshot_has(snap, SNAPSHOT_ENFORCES_LIMITS))
		return false;

	const struct demand demand = demand_of(snap, NULL, false, size);
	struct excess nearest = {0};

	for (uint32_t i = 0; i < user->assocs.count; i++) {
		const struct excess excess =
			excess_anywhere(&demand, snapshot_user_assoc(snap, user, i));

		if (!excess.cap)
			return false;
		if (!nearest.cap || excess.limit > nearest.limit)
			nearest = excess;
	}
	if (nearest.cap)
		give_verdict(snap, &nearest, verdict);
	return nearest.cap != NULL;
}
