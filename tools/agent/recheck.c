#include "tools/agent/recheck.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "tools/agent/agent.h"

enum {
	GAP_MS = 20, /* between any two, to spare the name service */
	MOST_AT_ONCE = 4,
	LOOK_AGAIN_MS = 100,
	FIRST_INTERVAL_MS = 1000,
	LAST_INTERVAL_MS = 30 * 60 * 1000,
	PATIENCE_MS = 5000, /* after which a policy counts as applied, however many are left */
};

struct candidate {
	uid_t uid;
	int64_t due, interval;
};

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

/* Whoever has just been enrolled was looked up a moment ago, but perhaps before they had groups. */
static void list_candidates(struct rechecks *rechecks, uint64_t policy_number)
{
	struct candidate *fresh = must_alloc(rechecks->to_recheck_count, sizeof(*fresh));
	const bool is_new_policy = policy_number != rechecks->policy_number;
	const int64_t now = clock_ms();

	for (size_t i = 0; i < rechecks->to_recheck_count; i++) {
		const uid_t uid = rechecks->to_recheck[i];
		const struct candidate *old = find(rechecks, uid);

		if (is_new_policy)
			fresh[i] = (struct candidate){uid, now,
			                              old ? old->interval : LAST_INTERVAL_MS};
		else
			fresh[i] = old ? *old
			               : (struct candidate){uid, now + FIRST_INTERVAL_MS,
			                                    FIRST_INTERVAL_MS};
	}
	array_sort(fresh, rechecks->to_recheck_count, sizeof(*fresh), by_uid);
	free(rechecks->candidates);
	rechecks->candidates = fresh;
	rechecks->count = rechecks->to_recheck_count;
	rechecks->edited_at = is_new_policy ? now : rechecks->edited_at;
	rechecks->policy_number = policy_number;
	rechecks->has_new_list = false;
}

void recheck_note_job(struct agent *agent, uid_t uid)
{
	struct candidate *candidate = find(&agent->rechecks, uid);

	if (candidate)
		*candidate = (struct candidate){uid, 0, FIRST_INTERVAL_MS};
	timer_set(agent, TASK_RECHECK, 0);
}

static struct candidate *earliest(const struct rechecks *rechecks)
{
	struct candidate *first = rechecks->count ? rechecks->candidates : NULL;

	for (size_t i = 1; i < rechecks->count; i++)
		if (rechecks->candidates[i].due < first->due)
			first = &rechecks->candidates[i];
	return first;
}

bool recheck_next(struct agent *agent, struct task *task)
{
	const struct timer *build = &agent->scheduler.timers[TASK_BUILD_SNAPSHOT];
	struct rechecks *rechecks = &agent->rechecks;
	struct policy_ref *policy = agent->policy;
	const size_t under_way = enrollments_count(agent, true);
	const int64_t now = clock_ms();

	/* The list must be that of the policy in force. */
	if (!controller_current_checksum(agent) || build->running || build->due <= now)
		return false;
	if (rechecks->has_new_list)
		list_candidates(rechecks, policy->number);

	struct candidate *next = earliest(rechecks);

	timer_clear(agent, task->kind);
	if (policy->stage == STAGE_PUBLISHED && (now - rechecks->edited_at >= PATIENCE_MS ||
	                                         (!under_way && members_are_settled(agent) &&
	                                          (!next || next->due > rechecks->edited_at))))
		policy->stage = STAGE_DONE;
	else if (policy->stage == STAGE_PUBLISHED)
		timer_set(agent, task->kind,
		          MIN(rechecks->edited_at + PATIENCE_MS - now, LOOK_AGAIN_MS));
	if (!next || under_way >= MOST_AT_ONCE)
		return false;
	timer_set(agent, task->kind, next->due > now ? MIN(next->due - now, LAST_INTERVAL_MS) : 0);
	if (next->due > now)
		return false;
	enrollments_add(agent, &(struct miss){.wait_id = WAIT_ID_RECHECK, .uid = next->uid});
	/* What would be done is logged once for each policy. */
	next->due = policy->view->settings.mode == MODE_SHADOW ? INT64_MAX : now + next->interval;
	next->interval = MIN(2 * next->interval, LAST_INTERVAL_MS);
	timer_rest(agent, task->kind, GAP_MS);
	return false;
}
