#include "tools/agent/recheck.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "plugins/decide/grantable.h"
#include "tools/agent/agent.h"

enum {
	GAP_MS = 20, /* between any two, to spare the name service */
	MOST_AT_ONCE = 4,
	LOOK_AGAIN_MS = 100,
	FIRST_INTERVAL_MS = 1000,
	LAST_INTERVAL_MS = 30 * 60 * 1000,
	POLICY_TIMEOUT_MS = 5000, /* then a policy counts as applied, however many are left */
};

struct candidate {
	uid_t uid;
	int64_t due, interval;
};

static bool could_get_better_account(const struct snapshot *snap, uid_t uid)
{
	for (uint32_t i = 0; i < snapshot_count(snap, TABLE_PARTITIONS); i++) {
		const struct job_request request = {
			.uid = uid, .partitions = snapshot_name(snap, TABLE_PARTITIONS, i)};
		struct placement place;

		if (!placement_resolve(&place, snap, &request))
			continue;

		const struct choice choice = choice_make(&place);

		if (choice.reason != CHOICE_NONE && grantable_before(&place, choice))
			return true;
	}
	return false;
}

struct recheck_list users_to_recheck(const struct snapshot *snap)
{
	const bool enrolls =
		snapshot_has(snap, SNAPSHOT_ENROLLS) && !snapshot_has(snap, SNAPSHOT_OFF);
	struct recheck_list list = {.is_new = true};

	for (uint32_t i = 0; enrolls && i < snapshot_count(snap, TABLE_USERS); i++) {
		const struct user_row *user = snapshot_row(snap, TABLE_USERS, i);

		if (user->uid != ROW_NONE && user->uid >= snap->settings.min_uid &&
		    could_get_better_account(snap, user->uid))
			*ARRAY_ADD(list.uids, list.count) = user->uid;
	}
	return list;
}

static int by_uid(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return COMPARE(a->uid, b->uid);
}

static struct candidate *find(const struct rechecks *rechecks, uid_t uid)
{
	return rechecks->count ? bsearch(&(struct candidate){.uid = uid}, rechecks->candidates,
	                                 rechecks->count, sizeof(struct candidate), by_uid)
	                       : NULL;
}

/* A new policy makes everyone due. Otherwise a new candidate is due soon: they have just been
 * enrolled, perhaps before the name service had their groups. */
static void list_candidates(struct rechecks *rechecks, uint64_t policy_number)
{
	const size_t count = rechecks->listed.count;
	struct candidate *fresh = must_alloc(count, sizeof(*fresh));
	const bool is_new_policy = policy_number != rechecks->policy_number;
	const int64_t now = clock_ms();

	for (size_t i = 0; i < count; i++) {
		const uid_t uid = rechecks->listed.uids[i];
		const struct candidate *old = find(rechecks, uid);

		if (is_new_policy)
			fresh[i] = (struct candidate){uid, now,
			                              old ? old->interval : LAST_INTERVAL_MS};
		else
			fresh[i] = old ? *old
			               : (struct candidate){uid, now + FIRST_INTERVAL_MS,
			                                    FIRST_INTERVAL_MS};
	}
	array_sort(fresh, count, sizeof(*fresh), by_uid);
	free(rechecks->candidates);
	rechecks->candidates = fresh;
	rechecks->count = count;
	rechecks->edited_at = is_new_policy ? now : rechecks->edited_at;
	rechecks->policy_number = policy_number;
	rechecks->listed.is_new = false;
}

void recheck_note_job(struct agent *agent, uid_t uid)
{
	struct candidate *candidate = find(&agent->rechecks, uid);

	if (candidate)
		*candidate = (struct candidate){uid, 0, FIRST_INTERVAL_MS};
	scheduler_trigger(agent, TRIGGER_RECHECK_POSSIBLE);
}

static struct candidate *earliest(const struct rechecks *rechecks)
{
	struct candidate *first = rechecks->count ? rechecks->candidates : NULL;

	for (size_t i = 1; i < rechecks->count; i++)
		if (rechecks->candidates[i].due < first->due)
			first = &rechecks->candidates[i];
	return first;
}

/* The policy is done once all whom its edit made due have been asked about. */
static void follow_policy(struct agent *agent, struct task *task, const struct candidate *next)
{
	const int64_t edited_at = agent->rechecks.edited_at;
	const bool all_were_asked = !enrollments_count(agent, true) && members_are_settled(agent) &&
	                            (!next || next->due > edited_at);

	if (all_were_asked || clock_ms() - edited_at >= POLICY_TIMEOUT_MS)
		agent->policy->stage = STAGE_DONE;
	else
		task->again_ms = LOOK_AGAIN_MS;
}

void recheck_next(struct agent *agent, struct task *task)
{
	if (agent->rechecks.listed.is_new)
		list_candidates(&agent->rechecks, agent->policy->number);

	struct candidate *next = earliest(&agent->rechecks);
	const int64_t now = clock_ms();

	if (agent->policy->stage == STAGE_PUBLISHED)
		follow_policy(agent, task, next);
	if (!next || enrollments_count(agent, true) >= MOST_AT_ONCE)
		return;
	task->again_ms = MIN(task->again_ms, MIN(next->due - now, LAST_INTERVAL_MS));
	if (next->due > now)
		return;
	enrollments_add(agent, &(struct miss){.wait_id = WAIT_ID_RECHECK, .uid = next->uid});
	/* Mode=shadow logs what it would do, once for each policy. */
	next->due = policy_ref_enforces(agent->policy) ? now + next->interval : NEVER;
	next->interval = MIN(2 * next->interval, LAST_INTERVAL_MS);
	task->rest_ms = GAP_MS;
}
