/* The hook's verdicts on associations that have lapsed or are blocked. */
#include "tests/unit/hook_kit.h"

static struct site_assoc *ada_in_two(struct stage *stage)
{
	stage_member(stage, "ada", ADA, "lab", NULL);
	return stage_member(stage, "ada", ADA, "class", NULL);
}

static void a_block_refuses_at_any_freshness_and_on_any_partition(void **state)
{
	struct stage *stage = *state;

	ada_in_two(stage);
	stage_policy(stage, "Contact=help\nUserName=ada Blocked=why\nGroupName=DEFAULT Account=%g "
	                    "Parent=root\n");
	for (int is_stale = 0; is_stale <= 1; is_stale++) {
		const struct job_request requests[] = {{ADA, .account = NULL},
		                                       {ADA, .account = "CLASS"},
		                                       {ADA, .partitions = "made-just-now"}};

		stage->freshness = is_stale ? FRESHNESS_STALE : FRESHNESS_LIVE;
		for (size_t i = 0; i < COUNT_OF(requests); i++) {
			assert_int_equal(stage_submit(stage, requests[i])->action,
			                 ACTION_REFUSE_CLOSED);
			assert_string_equal(stage->verdict.message,
			                    "user ada is blocked: why. Ask help.");
		}
	}
}

static void the_choice_passes_over_a_blocked_account(void **state)
{
	struct stage *stage = *state;

	ada_in_two(stage);
	stage_policy(stage, "AccountName=lab Blocked=why\n");
	assert_string_equal(stage_submit(stage, (struct job_request){.uid = ADA})->account,
	                    "class");
	assert_contains(stage_submit(stage, (struct job_request){ADA, .account = "lab"})->message,
	                "You can use: class.");
}

static void a_lapsed_account_asks_the_agent_only_if_a_line_could_open_it(void **state)
{
	struct stage *stage = *state;
	const struct job_request request = {ADA, .account = "class"};

	ada_in_two(stage)->access.closed_for = "gone";
	assert_int_equal(stage_submit(stage, request)->action, ACTION_REFUSE_CLOSED);
	stage_policy(stage, "GroupName=class Account=class\n");
	assert_int_equal(stage_submit(stage, request)->action, ACTION_ASK_AGENT);
	assert_true(stage->verdict.is_closed);
	stage->freshness = FRESHNESS_STALE;
	assert_int_equal(stage_submit(stage, request)->action, ACTION_REFUSE_CLOSED);
}

static void only_an_admin_moves_a_job_into_a_closed_account(void **state)
{
	struct stage *stage = *state;
	struct job_request request = {ADA, .account = "class", .sets_account = true};

	ada_in_two(stage)->access.closed_for = "gone";
	assert_int_equal(stage_update(stage, request)->action, ACTION_REFUSE_CLOSED);
	request.is_by_admin = true;
	assert_int_equal(stage_update(stage, request)->action, ACTION_PASS);
}

static void another_gid_matters_only_without_an_account(void **state)
{
	struct stage *stage = *state;

	stage_member(stage, "ada", ADA, "lab", NULL)->access =
		(struct assoc_access){.is_granted = true, .gid = 500};
	assert_false(stage_submit(stage, (struct job_request){ADA, .gid = 500})->has_new_gid);
	assert_true(stage_submit(stage, (struct job_request){ADA, .gid = 501})->has_new_gid);
	assert_false(
		stage_submit(stage, (struct job_request){ADA, 501, .account = "lab"})->has_new_gid);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STAGE_TEST(a_block_refuses_at_any_freshness_and_on_any_partition),
		STAGE_TEST(the_choice_passes_over_a_blocked_account),
		STAGE_TEST(a_lapsed_account_asks_the_agent_only_if_a_line_could_open_it),
		STAGE_TEST(only_an_admin_moves_a_job_into_a_closed_account),
		STAGE_TEST(another_gid_matters_only_without_an_account),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
