#include "plugins/decide/oversize.h"

#include <string.h>
#include <sys/param.h>

#include "common/site/field.h"
#include "common/site/tres.h"
#include "plugins/decide/asked.h"
#include "plugins/decide/caps.h"
#include "plugins/decide/oversize_wording.h"
#include "plugins/decide/qos_choice.h"
#include "plugins/decide/wording.h"

/* A request, held against the caps of one association. */
struct trial {
	const struct placement *place;
	const struct assoc_row *assoc;
	const struct job_request *request;
};

static struct rows caps_of(const struct snapshot *snap, const struct assoc_row *assoc)
{
	const struct profile_row *profile = snapshot_row(snap, TABLE_PROFILES, assoc->profile);

	return profile->caps;
}

/* ROW_NONE stands for a job that has no QOS. */
static const uint32_t *qos_of(const struct trial *trial, uint32_t *count)
{
	static const uint32_t none = ROW_NONE;
	const uint32_t *qos = placement_qos(trial->place, trial->assoc, count);

	if (*count)
		return qos;
	*count = 1;
	return &none;
}

static bool is_replaced(const struct trial *trial, const struct partition_row *partition,
                        const struct cap_row *cap)
{
	uint32_t count;
	const uint32_t *qos = qos_of(trial, &count);

	for (uint32_t i = 0; i < count; i++) {
		const struct job_caps caps =
			caps_for_job(trial->place->snap, trial->assoc, partition, qos[i]);

		if (caps_is_replaced(&caps, HOLDER_ASSOC, cap))
			return true;
	}
	return false;
}

static struct demand demand_on(const struct trial *trial, uint32_t index)
{
	return demand_of(trial->place->snap, placement_partition(trial->place, index),
	                 trial->place->partition_count == 1, &trial->request->size);
}

/* By names, since the snapshot may change between two components. */
static uint64_t tally_key(const struct trial *trial, const struct cap_row *cap)
{
	const struct snapshot *snap = trial->place->snap;
	const uint32_t bound = trial->assoc->partition;
	const char *account = snapshot_name(snap, TABLE_ACCOUNTS, trial->assoc->account);
	const char *partition =
		bound == ROW_NONE ? "" : snapshot_name(snap, TABLE_PARTITIONS, bound);
	uint64_t key = hash_bytes(HASH_SEED, &cap->tres_id, sizeof(cap->tres_id));

	key = hash_bytes(key, account, strlen(account) + 1);
	return hash_bytes(key, partition, strlen(partition));
}

/* NULL if there is none. Nodes do not add up: Slurm counts one that is shared only once. */
static struct tally_entry *tally_find(const struct trial *trial, const struct cap_row *cap)
{
	struct tally *tally = trial->request->tally;

	if (!tally || cap->tres_id == TRES_ID_NODE || cap->field != FIELD_GRP_TRES ||
	    cap->kind != CAP_USER_AMOUNT)
		return NULL;

	const uint64_t key = tally_key(trial, cap);

	for (uint32_t i = 0; i < tally->count; i++)
		if (tally->entries[i].key == key)
			return &tally->entries[i];
	return NULL;
}

static void tally_add(const struct trial *trial, const struct cap_row *cap)
{
	struct tally *tally = trial->request->tally;
	struct tally_entry *entry = tally_find(trial, cap);
	uint64_t least = ASKED_MOST;

	for (uint32_t i = 0; i < trial->place->partition_count; i++) {
		const struct demand demand = demand_on(trial, i);
		const uint64_t amount = is_replaced(trial, demand.partition, cap)
		                                ? 0
		                                : demand_least(&demand, cap->tres).amount;

		least = MIN(least, amount);
	}
	if (entry)
		entry->amount = asked_plus(entry->amount, least);
	else if (least && cap->kind == CAP_USER_AMOUNT && cap->tres_id != TRES_ID_NODE &&
	         tally->count < TALLY_SIZE)
		tally->entries[tally->count++] = (struct tally_entry){tally_key(trial, cap), least};
}

static struct excess excess_over(const struct trial *trial, const struct demand *demand,
                                 const struct cap_row *cap)
{
	const struct tally_entry *entry = tally_find(trial, cap);
	struct excess excess = {
		.cap = cap,
		.need = demand_least(demand, cap->tres),
		.earlier = entry ? entry->amount : 0,
		.nodes = demand->nodes.amount,
		.core_size = demand->core_size,
	};

	excess.is_certain =
		excess.need.amount && asked_plus(excess.need.amount, excess.earlier) > cap->amount;
	if (!excess.is_certain && demand->whole_nodes != NEED_ASKED)
		excess.need = demand_likely(demand, cap->tres);
	if (excess.need.amount)
		excess.need.amount = asked_plus(excess.need.amount, excess.earlier);
	if (excess.need.amount <= cap->amount)
		excess.cap = NULL;
	return excess;
}

static struct excess excess_in_time(const struct demand *demand, const struct cap_row *cap)
{
	const struct need need = cap->kind == CAP_MINUTES ? (struct need){1, NEED_ASKED}
	                                                  : demand_least(demand, cap->tres);
	const uint32_t minutes = demand->size->minutes;

	return (struct excess){.cap = asked_times(need.amount, minutes) > cap->amount ? cap : NULL,
	                       .need = need,
	                       .minutes = minutes,
	                       .is_certain = true};
}

/* Slurm may give more than is asked for, but no GRES to a job that shares nodes and asks for none.
 */
static struct excess shortfall(const struct demand *demand, const struct cap_row *cap)
{
	const struct job_size *size = demand->size;
	const char *name = snapshot_name(demand->snap, TABLE_TRES, cap->tres);
	const struct need need = demand_likely(demand, cap->tres);
	const bool is_gres = strncmp(name, "gres/", strlen("gres/")) == 0;
	const bool asks_for_gres = size->tres_per_job || size->tres_per_node ||
	                           size->tres_per_socket || size->tasks_per_gpu ||
	                           (size->tres_per_task && strstr(size->tres_per_task, "gres"));
	const bool is_certain = is_gres && !asks_for_gres && demand->whole_nodes == NEED_ASKED &&
	                        !size->sets_core_spec;

	return (struct excess){
		.cap = need.amount < cap->amount && (need.amount || is_certain) ? cap : NULL,
		.need = need,
		.is_certain = is_certain};
}

static struct excess excess_in(const struct trial *trial, const struct demand *demand,
                               const struct job_caps *caps)
{
	const enum cap_holder end =
		trial->place->user->flags & USER_AWAITS_POOL_QOS ? HOLDER_FIRST_QOS : HOLDER_COUNT;
	struct excess likely = {0};

	for (enum cap_holder holder = 0; holder < end; holder++) {
		for (uint32_t i = 0; i < caps->of[holder].count; i++) {
			const struct cap_row *cap =
				snapshot_row(caps->snap, TABLE_CAPS, caps->of[holder].first + i);

			if (!cap->rule || (cap->kind > CAP_LEAST && caps->scales_time))
				continue;

			const struct excess excess =
				cap->kind > CAP_LEAST    ? excess_in_time(demand, cap)
				: cap->kind == CAP_LEAST ? shortfall(demand, cap)
							 : excess_over(trial, demand, cap);

			if (!excess.cap || caps_is_replaced(caps, holder, cap))
				continue;
			if (excess.is_certain)
				return excess;
			if (!likely.cap)
				likely = excess;
		}
	}
	return likely;
}

static bool is_nearer(const struct excess *excess, const struct excess *than)
{
	return !excess->cap || !than->cap ||
	       (than->is_certain &&
	        (!excess->is_certain || excess->need.amount < than->need.amount));
}

static struct excess excess_on(const struct trial *trial, uint32_t index)
{
	const struct demand demand = demand_on(trial, index);
	struct excess nearest = {0};
	uint32_t count;
	const uint32_t *qos = qos_of(trial, &count);

	for (uint32_t i = 0; i < count && (!i || nearest.cap); i++) {
		const struct job_caps caps =
			caps_for_job(trial->place->snap, trial->assoc, demand.partition, qos[i]);
		const struct excess excess = excess_in(trial, &demand, &caps);

		if (is_nearer(&excess, &nearest))
			nearest = excess;
	}
	return nearest;
}

static bool has_caps(const struct snapshot *snap, const struct assoc_row *assoc)
{
	const struct account_row *account = snapshot_row(snap, TABLE_ACCOUNTS, assoc->account);

	return caps_of(snap, assoc).count || account->caps.count ||
	       snapshot_has(snap, SNAPSHOT_HAS_QOS_CAPS);
}

/* That on the partition where the job comes nearest to fitting. */
static struct excess excess_of(const struct trial *trial)
{
	struct excess nearest = {0};

	if (!has_caps(trial->place->snap, trial->assoc))
		return nearest;
	for (uint32_t i = 0; i < trial->place->partition_count && (!i || nearest.cap); i++) {
		const struct excess excess = excess_on(trial, i);

		if (is_nearer(&excess, &nearest))
			nearest = excess;
	}
	return nearest;
}

bool oversize_on(const struct placement *place, const struct assoc_row *assoc,
                 const struct job_request *request, uint32_t index)
{
	const struct excess excess = excess_on(&(struct trial){place, assoc, request}, index);

	return excess.cap && excess.is_certain;
}

static void suggest_partition(char *message, const struct trial *failed)
{
	const struct snapshot *snap = failed->place->snap;
	struct placement place = *failed->place;
	struct trial trial = {&place, NULL, failed->request};

	place.partition_count = 1;
	for (uint32_t i = 0; i < MIN(snapshot_count(snap, TABLE_PARTITIONS), MAX_JOB_PARTITIONS);
	     i++) {
		const struct partition_row *partition = snapshot_row(snap, TABLE_PARTITIONS, i);

		place.partitions[0] = i;
		if (partition->successor != i || !partition->is_for_all ||
		    place.reservation_count ||
		    (partition->max_time && partition->max_time < failed->request->size.minutes) ||
		    choice_access(&place, failed->assoc->account, &trial.assoc) != ACCESS_FULL ||
		    excess_of(&trial).cap)
			continue;

		const struct demand demand = demand_on(&trial, 0);

		if (demand_fits_nodes(&demand)) {
			SAY(message, " Partition %s has room for it (-p).",
			    snapshot_text(snap, partition->name));
			return;
		}
	}
}

/* Only the user may move a job to another account. */
static void suggest_account(char *message, const struct trial *failed)
{
	enum { MAX_ACCOUNTS_TRIED = 16 };
	const struct placement *place = failed->place;
	struct trial trial = *failed;
	uint32_t cursor = 0, account;

	for (int tried = 0; tried < MAX_ACCOUNTS_TRIED &&
	                    (account = choice_next_account(place, &cursor)) != ROW_NONE;
	     tried++) {
		if (account != failed->assoc->account &&
		    choice_access(place, account, &trial.assoc) == ACCESS_FULL &&
		    !excess_of(&trial).cap) {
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
                        const struct job_request *request, struct verdict *verdict)
{
	if (!snapshot_has(place->snap, SNAPSHOT_ENFORCES_LIMITS))
		return false;

	const struct trial trial = {place, assoc, request};
	const struct rows caps = caps_of(place->snap, assoc);
	const struct excess excess = excess_of(&trial);

	if (excess.cap) {
		give_verdict(place->snap, &excess, verdict);
		suggest_account(verdict->message, &trial);
		suggest_partition(verdict->message, &trial);
	}
	for (uint32_t i = 0; request->tally && i < caps.count; i++)
		tally_add(&trial, snapshot_row(place->snap, TABLE_CAPS, caps.first + i));
	return excess.cap != NULL;
}

static bool qos_overrides(const struct snapshot *snap, uint32_t index, const struct cap_row *cap)
{
	const struct qos_row *qos = index == ROW_NONE ? NULL : snapshot_row(snap, TABLE_QOS, index);

	return qos && (qos->scales_limits || caps_find(snap, qos->caps, cap->field, cap->tres_id));
}

static bool any_qos_overrides(const struct snapshot *snap, const struct assoc_row *assoc,
                              const struct cap_row *cap)
{
	const struct profile_row *profile = snapshot_row(snap, TABLE_PROFILES, assoc->profile);

	for (uint32_t i = 0; i < snapshot_count(snap, TABLE_QOS); i++)
		if ((snapshot_bit(snap, profile->qos_bits, snapshot_original_qos(snap, i)) ||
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

static struct excess excess_anywhere(const struct demand *demand, const struct assoc_row *assoc)
{
	const struct snapshot *snap = demand->snap;
	const struct account_row *account = snapshot_row(snap, TABLE_ACCOUNTS, assoc->account);
	const struct rows own = caps_of(snap, assoc);

	for (uint32_t i = 0; i < own.count + account->caps.count; i++) {
		const struct cap_row *cap = snapshot_row(
			snap, TABLE_CAPS,
			i < own.count ? own.first + i : account->caps.first + i - own.count);
		const struct need need = demand_least(demand, cap->tres);
		/* Any job needs a CPU and a node: that alone must not stop a hold or a rename. */
		const bool any_job_has_one =
			cap->tres_id == TRES_ID_CPU || cap->tres_id == TRES_ID_NODE;

		if (cap->rule && cap->kind <= CAP_USER_AMOUNT &&
		    need.amount > MAX(cap->amount, any_job_has_one) &&
		    !any_qos_overrides(snap, assoc, cap))
			return (struct excess){
				.cap = cap, .need = need, .core_size = 1, .is_certain = true};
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
		if (!nearest.cap || excess.cap->amount > nearest.cap->amount)
			nearest = excess;
	}
	if (nearest.cap)
		give_verdict(snap, &nearest, verdict);
	return nearest.cap != NULL;
}
