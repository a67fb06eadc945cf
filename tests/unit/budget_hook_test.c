/* What the hook says about a job that a budget does not cover. */
#include "common/base/moment.h"
#include "common/budget/balances.h"
#include "tests/unit/hook_kit.h"

#define JOB(...) ((struct job_request){.uid = ADA, .size.has_time_limit = true, __VA_ARGS__})

static struct balances *balances;

/* On 15 March 2027, the first budget has spent and booked so many hours. */
static void stage_budgets(struct stage *stage, const char *policy, uint64_t spent, uint64_t booked)
{
	time_t now = 0;

	assert_true(moment_parse("2027-03-15", 0, &now));
	stage->site->config.enforces_safe = true;
	stage->site->config.priority_type = "priority/multifactor";
	stage_policy(stage, policy);

	struct view *view = view_create(stage->policy, "c1", day_of(now));

	balances_destroy(balances);
	balances = balances_list(view, stage->site, stage->site, now);
	balances->items->spent = spent * 60;
	balances->items->booked = booked * 60;
	balances_mark(balances, stage->site);
	view_destroy(view);
}

static int enter(void **state)
{
	stage_enter(state);
	stage_member(*state, "ada", ADA, "lab", NULL)->qos = "fast,normal";
	return 0;
}

static int leave(void **state)
{
	balances_destroy(balances);
	balances = NULL;
	return stage_leave(state);
}

static enum action action_for(struct stage *stage, uint32_t hours, const char *qos)
{
	return stage_submit(stage, JOB(.qos = qos, .size.tasks = 10, .size.minutes = hours * 60))
	        ->action;
}

static void a_job_starts_waits_or_is_refused_by_what_is_left(void **state)
{
	struct stage *stage = *state;

	stage_budgets(stage, "AccountName=lab Budget=cpu=100h/month", 50, 20);
	assert_int_equal(action_for(stage, 3, NULL), ACTION_PASS);
	assert_int_equal(action_for(stage, 5, NULL), ACTION_ADVISE);
	assert_contains(stage->verdict.message, "until 2027-04-01, unless running jobs end early");
	assert_int_equal(action_for(stage, 10, NULL), ACTION_ADVISE);
	assert_string_equal(stage->verdict.message,
	                    "this job waits until 2027-04-01: 10 CPUs for 10:00:00 need 100 cpu "
	                    "hours, but the budget of account lab has 30 of 100 cpu hours left "
	                    "until 2027-03-31 (running jobs have booked 20). To start sooner, ask "
	                    "for 03:00:00 or less (-t), or for 3 or fewer.");
	assert_int_equal(action_for(stage, 11, NULL), ACTION_REFUSE_OVERSIZE);
	stage->freshness = FRESHNESS_STALE;
	assert_int_equal(action_for(stage, 11, NULL), ACTION_PASS);
}

static void the_next_period_has_its_own_amount(void **state)
{
	stage_budgets(*state,
	              "AccountName=lab Budget=cpu=100h/month\nAccountName=lab "
	              "Budget=cpu=200h/month From=2027-04-01",
	              0, 0);
	assert_int_equal(action_for(*state, 20, NULL), ACTION_ADVISE);
	stage_budgets(*state,
	              "AccountName=lab Budget=cpu=100h/month\nAccountName=lab "
	              "Budget=cpu=200h/month Until=2027-03-31",
	              90, 0);
	assert_int_equal(action_for(*state, 11, NULL), ACTION_PASS);
	assert_int_equal(action_for(*state, 12, NULL), ACTION_REFUSE_OVERSIZE);
}

static void the_date_and_the_advice_hold_for_all_of_a_jobs_budgets(void **state)
{
	struct stage *stage = *state;

	stage_budgets(stage,
	              "AccountName=lab Budget=cpu=100h/month\nUserName=ada UserBudget=cpu=50h/week",
	              80, 0);
	balances->items[1].spent = 20 * 60;
	assert_int_equal(action_for(stage, 4, NULL), ACTION_ADVISE);
	assert_contains(stage->verdict.message, "waits until 2027-04-01");
	assert_contains(stage->verdict.message, "ask for 02:00:00 or less");
	assert_int_equal(action_for(stage, 6, NULL), ACTION_REFUSE_OVERSIZE);
	assert_contains(stage->verdict.message, "the budget of user ada");
	assert_contains(stage->verdict.message, "Ask for 02:00:00 or less");
	assert_int_equal(action_for(stage, 2, NULL), ACTION_PASS);
}

static void a_qos_scales_the_cost_or_replaces_the_budget(void **state)
{
	struct stage *stage = *state;

	stage_budgets(stage, "AccountName=lab Budget=cpu=100h/month", 0, 0);
	stage_qos(stage, "fast")->usage_factor = "0.5";
	assert_int_equal(action_for(stage, 20, "fast"), ACTION_REFUSE_OVERSIZE);
	stage_qos(stage, "fast")->flags = "UsageFactorSafe";
	assert_int_equal(action_for(stage, 20, "fast"), ACTION_PASS);
	assert_int_equal(action_for(stage, 21, "fast"), ACTION_REFUSE_OVERSIZE);
	stage_qos(stage, "fast")->grp_tres_mins =
		site_intern_tres(stage->site, &(struct tres_amount){TRES_ID_CPU, 1000000}, 1);
	assert_int_equal(action_for(stage, 21, "fast"), ACTION_PASS);
}

static void private_data_keeps_what_is_left_out_of_the_message(void **state)
{
	struct stage *stage = *state;

	stage->site->config.hides_usage = true;
	stage_budgets(stage, "AccountName=lab Budget=cpu=100h/month", 63, 0);
	assert_int_equal(action_for(stage, 11, NULL), ACTION_REFUSE_OVERSIZE);
	assert_contains(stage->verdict.message, "PrivateData hides what is left");
	assert_null(strstr(stage->verdict.message, "37"));
	assert_null(strstr(stage->verdict.message, "(-t)"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_job_starts_waits_or_is_refused_by_what_is_left,
	                                        enter, leave),
		cmocka_unit_test_setup_teardown(the_next_period_has_its_own_amount, enter, leave),
		cmocka_unit_test_setup_teardown(
			the_date_and_the_advice_hold_for_all_of_a_jobs_budgets, enter, leave),
		cmocka_unit_test_setup_teardown(a_qos_scales_the_cost_or_replaces_the_budget, enter,
	                                        leave),
		cmocka_unit_test_setup_teardown(private_data_keeps_what_is_left_out_of_the_message,
	                                        enter, leave),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
