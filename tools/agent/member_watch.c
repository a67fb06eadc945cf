#include "tools/agent/member_watch.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/base/clock.h"
#include "common/state/ownership.h"
#include "tools/agent/agent.h"
#include "tools/nss/identity.h"

enum {
	/* So a user is closed within LapseAfter and two rounds of their leaving. */
	ROUNDS_PER_LAPSE = 4,
	LONGEST_ROUND_MS = 30 * 60 * 1000,
	MOST_PER_STEP = 50,
	GAP_MS = 20,
	URGENT_GAP_MS = 5,
};

struct member {
	char *user;
	struct names keys;            /* of their entries in the record of ownership */
	bool is_urgent;               /* a new policy may close or open their association */
	uint64_t place;               /* in the round's order */
	struct member_answer *answer; /* during a step */
};

static int64_t round_ms(const struct view *view)
{
	return MIN(view->settings.lapse_after * INT64_C(1000) / ROUNDS_PER_LAPSE, LONGEST_ROUND_MS);
}

static int by_turn(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return a->is_urgent != b->is_urgent ? COMPARE(b->is_urgent, a->is_urgent)
	                                    : COMPARE(a->place, b->place);
}

static void forget_members(struct member_watch *watch)
{
	for (size_t i = 0; i < watch->count; i++) {
		free(watch->members[i].user);
		names_clear(&watch->members[i].keys);
	}
	watch->count = watch->urgent_count = watch->next = 0;
}

/* The order stays from round to round. It is shuffled for each policy and each start of the agent,
 * or frequent edits and restarts would keep the same users from their turn. */
static void begin_round(struct member_watch *watch, const struct policy_ref *policy)
{
	const bool is_new_policy = policy->number != watch->policy_number;
	struct map indexes = {0};
	struct grant_record record;

	forget_members(watch);
	watch->round_began = clock_ms();
	watch->policy_number = policy->number;
	if (is_new_policy)
		watch->seed =
			hash_bytes(HASH_SEED, &watch->round_began, sizeof(watch->round_began));
	for (const struct map_entry *entry = NULL;
	     (entry = map_next(store_entries(watch->owned), entry));) {
		if (!grant_record_parse(entry, &record))
			continue;

		struct map_entry *index = map_add(&indexes, record.user);

		if (!index->number) {
			*ARRAY_ADD(watch->members, watch->count) = (struct member){
				must_strdup(record.user),
				.place = hash_bytes(watch->seed, record.user, strlen(record.user))};
			index->number = watch->count;
		}

		struct member *member = &watch->members[index->number - 1];

		names_add(&member->keys, entry->key);
		if (is_new_policy && !member->is_urgent &&
		    membership_needs_look(policy->view, &record)) {
			member->is_urgent = true;
			watch->urgent_count++;
		}
	}
	map_clear(&indexes, NULL);
	array_sort(watch->members, watch->count, sizeof(*watch->members), by_turn);
}

/* How many should have had their turn by now. */
static size_t count_due(const struct member_watch *watch, const struct view *view)
{
	const int64_t elapsed = MIN(clock_ms() - watch->round_began, round_ms(view));
	const size_t by_clock = 1 + watch->count * (size_t)elapsed / (size_t)round_ms(view);

	return MIN(MAX(by_clock, watch->urgent_count), watch->count);
}

static bool find_record(const struct member_watch *watch, const char *key,
                        struct grant_record *record)
{
	const struct map_entry *entry = map_find(store_entries(watch->owned), key);

	return entry && grant_record_parse(entry, record);
}

static void ask(const struct member_watch *watch, struct member *member)
{
	struct grant_record record;

	member->answer = member_look_up(member->user, NULL);
	for (size_t i = 0; i < member->keys.count; i++)
		if (find_record(watch, member->keys.items[i], &record))
			member_cross_check(member->answer, &record);
}

/* Records the name service's answer. True if the user's membership was or is now in doubt. */
static bool follow(const struct member_watch *watch, const struct member *member, struct task *task)
{
	const struct identity *who = &member->answer->identity;
	bool has_doubt = false, has_new_gid = false;
	struct grant_record record;

	for (size_t i = 0; i < member->keys.count; i++) {
		if (!find_record(watch, member->keys.items[i], &record))
			continue;

		const enum grant_state before = record.state;

		membership_follow(&record, task->policy->view, member->answer, time(NULL));
		grant_record_put(watch->owned, &record);
		/* The planner keeps an urgent member's limits until this answer is in. */
		task->members.needs_plan |=
			member->is_urgent ||
			(before == GRANT_LAPSED) != (record.state == GRANT_LAPSED);
		has_doubt |= before == GRANT_DOUBTED || record.state == GRANT_DOUBTED;
		has_new_gid |= member->answer->lookup == MEMBER_FOUND && record.gid != who->gid;
	}
	if (has_new_gid)
		*ARRAY_ADD(task->members.moved, task->members.moved_count) = who->uid;
	return has_doubt;
}

/* Only for a member who has just been asked about. As the name service recovers from an outage, the
 * doubts that are left become few, and those users would be closed on an old answer. */
static void lapse_overdue(const struct member_watch *watch, const struct member *member,
                          struct task *task)
{
	struct grant_record record;

	for (size_t i = 0; i < member->keys.count; i++) {
		if (!find_record(watch, member->keys.items[i], &record) ||
		    !membership_is_overdue(&record, task->policy->view, time(NULL)))
			continue;
		membership_lapse(&record, record.cause, time(NULL));
		grant_record_put(watch->owned, &record);
		task->members.needs_plan = true;
	}
}

/* Closes overdue members of this step. True if it does not, since so many are in doubt that the
 * name service may be at fault. */
static bool judge_doubts(const struct member_watch *watch, size_t first, struct task *task)
{
	const struct view *view = task->policy->view;
	const struct doubts doubts = doubts_count(watch->owned, view, time(NULL));
	const bool waits = doubts_are_many(&doubts);

	for (size_t i = first; !waits && i < watch->next; i++)
		lapse_overdue(watch, &watch->members[i], task);
	task_report(
		task, PROBLEM_MEMBERS,
		waits && doubts.overdue && view->settings.lapsed == LAPSED_CLOSE
			? "the name service says that %zu users have left their groups or have no "
			  "login. That is many at once, so none is closed. If it is true, see "
			  "\"steward plan\", then run \"steward apply\""
			: NULL,
		doubts.doubted);
	return waits;
}

bool check_members(struct task *task)
{
	struct member_watch *watch = task->members.watch;
	const struct view *view = task->policy->view;

	if (!watch->owned)
		watch->owned = ownership_create(task->config->state_folder);
	if (!store_refresh(watch->owned, &task->err))
		return false;
	if (watch->policy_number != task->policy->number ||
	    (watch->next == watch->count && clock_ms() - watch->round_began >= round_ms(view)))
		begin_round(watch, task->policy);

	const size_t first = watch->next, due = count_due(watch, view);
	bool has_doubts = watch->doubts_are_many;

	for (; watch->next < MIN(due, first + MOST_PER_STEP); watch->next++) {
		clock_sleep_ms(watch->members[watch->next].is_urgent ? URGENT_GAP_MS : GAP_MS);
		ask(watch, &watch->members[watch->next]);
	}
	task->members.is_behind = watch->next < due;

	/* Read again, since the name service may have taken any time. */
	bool ok = store_refresh(watch->owned, &task->err);

	for (size_t i = first; ok && i < watch->next; i++)
		has_doubts |= follow(watch, &watch->members[i], task);
	if (ok && has_doubts)
		watch->doubts_are_many = judge_doubts(watch, first, task);
	/* What a full disk loses here, the next round finds again. */
	ok = ok && store_commit(watch->owned, &task->err);
	for (size_t i = first; i < watch->next; i++)
		member_answer_destroy(watch->members[i].answer);
	return ok;
}

bool prepare_check_members(struct agent *agent, struct task *task)
{
	task->members.watch = &agent->member_watch;
	return true;
}

void finish_check_members(struct agent *agent, struct task *task)
{
	const struct member_watch *watch = task->members.watch;

	if (task->ok && task->members.needs_plan) {
		agent->member_progress.awaits_plan = true;
		scheduler_trigger(agent, TRIGGER_PLAN_OUTDATED);
	}
	if (!task->ok || watch->next >= watch->urgent_count)
		agent->member_progress.policy_number = task->policy->number;
	for (size_t i = 0; policy_ref_enforces(agent->policy) && i < task->members.moved_count; i++)
		enrollments_add(agent, &(struct miss){.wait_id = WAIT_ID_RECHECK,
		                                      .uid = task->members.moved[i]});
	free(task->members.moved);
	task->again_ms =
		task->members.is_behind ? 0 : MIN(task->again_ms, round_ms(task->policy->view) / 4);
}

bool members_are_settled(struct agent *agent)
{
	struct member_progress *progress = &agent->member_progress;

	progress->awaits_plan &= scheduler_is_due(agent, TASK_APPLY_POLICY) ||
	                         scheduler_is_due(agent, TASK_READ_ALL_USERS);
	return !policy_ref_is_on(agent->policy) ||
	       (progress->policy_number == agent->policy->number && !progress->awaits_plan);
}
