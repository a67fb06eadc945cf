/* What the name service's answers make of a recorded grant. */
#include "common/access/membership.h"

#include <stdio.h>

#include "common/base/text.h"
#include "common/state/ownership.h"
#include "tests/unit/plan_kit.h"

enum { MINUTE = 60, HOUR = 3600, START = 1000000 };

#define LAB "GroupName=lab Account=lab\n"

/* The first group is the primary. NULL is no such user, and "" no answer. */
static struct member_answer *answer_of(const char *groups)
{
	struct member_answer *answer = must_alloc(1, sizeof(*answer));
	struct identity *who = &answer->identity;

	answer->lookup = !groups ? MEMBER_UNKNOWN : *groups ? MEMBER_FOUND : MEMBER_NO_ANSWER;
	who->name = must_strdup("ada");
	who->uid = 2001;
	for (struct span item; text_next_item(&groups, &item);)
		names_add_line(&who->groups, "%.*s", SPAN_ARGS(item));
	who->primary_group = who->groups.count ? must_strdup(who->groups.items[0]) : NULL;
	return answer;
}

static struct grant_record granted(struct world *world, const char *policy, const char *groups)
{
	struct member_answer *answer = answer_of(groups);
	struct grant_record record;

	world_set_policy(world, policy);
	assert_true(membership_begin(world->view, &answer->identity,
	                             &(struct site_assoc){.account = "lab"}, &record));
	member_answer_destroy(answer);
	return record;
}

/* True if the doubt then counts. */
static bool hear(const struct world *world, struct grant_record *record, const char *groups,
                 time_t when)
{
	struct member_answer *answer = answer_of(groups);

	membership_follow(record, world->view, answer, START + when);
	member_answer_destroy(answer);
	return membership_is_overdue(record, world->view, START + when);
}

static void a_doubt_counts_only_after_an_unbroken_hour(void **state)
{
	struct world *world = *state;
	static const char *const faults[] = {"ada", NULL}, *const breaks[] = {"ada,lab", ""};

	for (size_t i = 0; i < 4; i++) {
		struct grant_record record = granted(world, LAB, "ada,lab");

		for (time_t at = 0; at <= 10 * MINUTE; at += MINUTE)
			assert_false(hear(world, &record, faults[i % 2], at));
		assert_false(hear(world, &record, breaks[i / 2], 11 * MINUTE));
		assert_int_equal(record.state, GRANT_HOLDS);
		for (time_t at = HOUR; at <= 2 * HOUR; at += 15 * MINUTE)
			assert_false(hear(world, &record, faults[i % 2], at));
		assert_true(hear(world, &record, faults[i % 2], 2 * HOUR + 1));
	}
}

static void two_answers_far_apart_are_not_enough(void **state)
{
	struct grant_record record = granted(*state, LAB, "ada,lab");

	assert_false(hear(*state, &record, "ada", 0));
	assert_false(hear(*state, &record, "ada", 24 * HOUR));
}

static void a_line_for_another_group_takes_the_grant_over(void **state)
{
	struct world *world = *state;
	struct grant_record stays = granted(world, LAB, "ada,lab"), goes = stays;

	world_set_policy(world, "GroupName=new Account=lab\n");
	assert_true(membership_needs_look(world->view, &stays));
	hear(world, &stays, "ada,lab,new", 0);
	assert_string_equal(stays.group, "new");
	assert_false(membership_needs_look(world->view, &stays));
	hear(world, &goes, "ada", 0);
	assert_int_equal(goes.state, GRANT_DOUBTED);
	hear(world, &goes, "ada,lab", 1);
	assert_int_equal(goes.state, GRANT_LAPSED);
}

static void a_line_for_one_partition_does_not_hold_an_assoc_for_all(void **state)
{
	struct world *world = *state;
	struct grant_record record = granted(world, LAB, "lab");

	world_set_policy(world, "GroupName=lab Account=lab Partition=amd\n");
	assert_int_equal(membership_line(world->view, &record), LINE_IS_MISSING);
	world_set_policy(world, "GroupName=DEFAULT Account=%g Parent=elsewhere\n");
	strcpy(record.partition, "amd");
	assert_int_equal(membership_line(world->view, &record), LINE_GRANTS);
}

static void only_someone_who_may_be_enrolled_returns(void **state)
{
	struct world *world = *state;
	struct grant_record record = granted(world, LAB "DenyUsers=ada\n", "lab");

	membership_lapse(&record, LAPSE_NO_LOGIN, START);
	hear(world, &record, "lab", 0);
	assert_int_equal(record.state, GRANT_LAPSED);
	world_set_policy(world, LAB);
	hear(world, &record, "lab", 0);
	assert_int_equal(record.state, GRANT_HOLDS);
	assert_true(record.wants_default);
}

static bool are_many(struct world *world, size_t users, size_t doubted, const char *groups)
{
	struct store *owned = ownership_create("state");

	for (size_t i = 0; i < users; i++) {
		struct grant_record record = granted(world, LAB, "ada,lab");

		snprintf(record.user, sizeof(record.user), "u%zu", i);
		if (i < doubted)
			hear(world, &record, groups, 0);
		grant_record_put(owned, &record);
	}

	const struct doubts doubts = doubts_count(owned, world->view, START);

	store_destroy(owned);
	assert_int_equal(doubts.users, users);
	assert_int_equal(doubts.doubted, doubted);
	return doubts_are_many(&doubts);
}

static void doubts_are_many_by_number_or_by_share(void **state)
{
	assert_false(are_many(*state, 1, 1, NULL));
	assert_true(are_many(*state, 2, 2, NULL));
	assert_true(are_many(*state, 2, 2, "ada"));
	assert_false(are_many(*state, 2, 2, "ada,staff"));
	assert_true(are_many(*state, 9, 5, "ada"));
	assert_false(are_many(*state, 10, 5, "ada"));
	assert_false(are_many(*state, 1000, 20, NULL));
	assert_true(are_many(*state, 1000, 21, "ada,staff"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(a_doubt_counts_only_after_an_unbroken_hour),
		WORLD_TEST(two_answers_far_apart_are_not_enough),
		WORLD_TEST(a_line_for_another_group_takes_the_grant_over),
		WORLD_TEST(a_line_for_one_partition_does_not_hold_an_assoc_for_all),
		WORLD_TEST(only_someone_who_may_be_enrolled_returns),
		WORLD_TEST(doubts_are_many_by_number_or_by_share),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
