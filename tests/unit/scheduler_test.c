/* The scheduler with a schedule of the test's own. The test is the clock and the workers. */
#include "tests/unit/kit.h"

#include "common/base/clock.h"
#include "tools/agent/agent.h"

static int64_t now;
static unsigned conditions_met;
static struct task_type types[TASK_COUNT];
static struct agent agent;
static int finished;

int64_t clock_ms(void)
{
	return now;
}

static unsigned conditions(struct agent *asked)
{
	(void)asked;
	return conditions_met;
}

static const struct consequence consequences[] = {
	{TRIGGER_NEW_POLICY, .task = TASK_APPLY_POLICY, .ends_rest = true},
	{TRIGGER_NEW_POLICY, .task = TASK_BUILD_SNAPSHOT},
	{TRIGGER_PLAN_OUTDATED, .task = TASK_APPLY_POLICY},
	{TRIGGER_SNAPSHOT_REJECTED, .task = TASK_BUILD_SNAPSHOT, .delay_ms = 3000},
	{TRIGGER_ASSOCS_READ, .task = TASK_BUILD_SNAPSHOT},
	{TRIGGER_ASSOCS_CHANGED, .task = TASK_READ_ALL_USERS},
	{TRIGGER_REQUEST_ADVANCED, .task = TASK_ENROLL},
	{TRIGGER_AUDIT_EVENT, .task = TASK_WRITE_AUDIT},
	{TRIGGER_NEWS_FOR_HOOK, .task = TASK_HEARTBEAT},
};
static const struct schedule schedule = {types, consequences, COUNT_OF(consequences), conditions};

static int open_agent(void **state)
{
	(void)state;
	now = 1000000;
	conditions_met = 0;
	finished = 0;
	memset(types, 0, sizeof(types));
	types[TASK_APPLY_POLICY].place = ON_DBD_WORKER;
	types[TASK_ENROLL].place = BETWEEN_BATCHES;
	agent = (struct agent){.health.log = &agent.link};
	scheduler_open(&agent.scheduler, &schedule);
	return 0;
}

/* What the worker is given now, or NULL. */
static struct task *take(const struct channel *worker)
{
	scheduler_start_tasks(&agent, 0);
	return channel_take(worker, 0);
}

static struct task *take_ctld(void)
{
	return take(&agent.scheduler.ctld_worker);
}

static struct task *take_dbd(void)
{
	return take(&agent.scheduler.dbd_worker);
}

static void end(struct task *task, enum task_kind expected, bool ok)
{
	assert_non_null(task);
	assert_int_equal(task->kind, expected);
	task->ok = ok;
	task_return(task);
	scheduler_finish_tasks(&agent);
}

static int wait_ms(void)
{
	return scheduler_start_tasks(&agent, INT32_MAX);
}

static void a_trigger_starts_what_follows_from_it_once(void **state)
{
	(void)state;
	assert_null(take_ctld());
	scheduler_trigger(&agent, TRIGGER_NEW_POLICY);
	scheduler_trigger(&agent, TRIGGER_NEW_POLICY);
	end(take_ctld(), TASK_BUILD_SNAPSHOT, true);
	end(take_dbd(), TASK_APPLY_POLICY, true);
	assert_null(take_ctld());
	assert_null(take_dbd());
	assert_int_equal(wait_ms(), INT32_MAX);
}

static void a_trigger_during_the_run_is_not_lost(void **state)
{
	(void)state;
	scheduler_trigger(&agent, TRIGGER_ASSOCS_READ);

	struct task *first = take_ctld();

	scheduler_trigger(&agent, TRIGGER_ASSOCS_READ);
	assert_null(take_ctld());
	end(first, TASK_BUILD_SNAPSHOT, true);
	assert_true(scheduler_is_due(&agent, TASK_BUILD_SNAPSHOT));
	end(take_ctld(), TASK_BUILD_SNAPSHOT, true);
	assert_false(scheduler_is_due(&agent, TASK_BUILD_SNAPSHOT));
}

static void a_later_trigger_never_puts_a_task_off(void **state)
{
	(void)state;
	scheduler_trigger(&agent, TRIGGER_SNAPSHOT_REJECTED);
	now += 1000;
	scheduler_trigger(&agent, TRIGGER_SNAPSHOT_REJECTED);
	assert_int_equal(wait_ms(), 2000);
	assert_false(scheduler_is_due(&agent, TASK_BUILD_SNAPSHOT));
	scheduler_trigger(&agent, TRIGGER_ASSOCS_READ);
	end(take_ctld(), TASK_BUILD_SNAPSHOT, true);
}

static void a_task_stays_due_until_it_has_all_that_it_needs(void **state)
{
	(void)state;
	types[TASK_BUILD_SNAPSHOT] = (struct task_type){.needs = 1 | 4, .priority = 1};
	conditions_met = 1 | 2;
	scheduler_trigger(&agent, TRIGGER_ASSOCS_READ);
	scheduler_trigger(&agent, TRIGGER_ASSOCS_CHANGED);
	end(take_ctld(), TASK_READ_ALL_USERS, true);
	assert_int_equal(wait_ms(), INT32_MAX); /* the loop does not spin meanwhile */
	assert_null(take_ctld());
	conditions_met = 1 | 4;
	end(take_ctld(), TASK_BUILD_SNAPSHOT, true);
}

static void priority_goes_first_and_then_age_whatever_the_kinds(void **state)
{
	static const enum trigger triggers[] = {TRIGGER_ASSOCS_READ, TRIGGER_ASSOCS_CHANGED};
	static const enum task_kind kinds[] = {TASK_BUILD_SNAPSHOT, TASK_READ_ALL_USERS};

	(void)state;
	for (int older = 0; older < 2; older++) {
		for (int newer_wins = 0; newer_wins < 2; newer_wins++) {
			types[kinds[older]].priority = 0;
			types[kinds[!older]].priority = newer_wins;
			scheduler_trigger(&agent, triggers[older]);
			now++;
			scheduler_trigger(&agent, triggers[!older]);
			end(take_ctld(), kinds[older ^ newer_wins], true);
			end(take_ctld(), kinds[!(older ^ newer_wins)], true);
		}
	}
}

static void an_enrollment_interrupts_a_plan_and_not_the_reverse(void **state)
{
	(void)state;
	scheduler_trigger(&agent, TRIGGER_PLAN_OUTDATED);

	struct task *plan = take_dbd();

	scheduler_trigger(&agent, TRIGGER_REQUEST_ADVANCED);

	struct task *enrollment = take_dbd();

	end(plan, TASK_APPLY_POLICY, true);
	scheduler_trigger(&agent, TRIGGER_PLAN_OUTDATED);
	assert_null(take_dbd());
	end(enrollment, TASK_ENROLL, true);
	end(take_dbd(), TASK_APPLY_POLICY, true);
}

static void a_routine_task_counts_from_the_end_of_its_run(void **state)
{
	(void)state;
	types[TASK_POLL_POLICY] = (struct task_type){.every_ms = 200, .first_ms = 50};
	scheduler_open(&agent.scheduler, &schedule);
	assert_int_equal(wait_ms(), 50);
	now += 50;

	struct task *task = take_ctld();

	now += 5000;
	end(task, TASK_POLL_POLICY, false);
	assert_int_equal(wait_ms(), 200);
}

static void a_failure_is_retried_after_a_rest_that_only_some_triggers_end(void **state)
{
	(void)state;
	types[TASK_APPLY_POLICY].retry_ms = 2000;
	types[TASK_BUILD_SNAPSHOT].needs = 1;
	scheduler_trigger(&agent, TRIGGER_PLAN_OUTDATED);
	end(take_dbd(), TASK_APPLY_POLICY, false);
	assert_true(scheduler_is_due(&agent, TASK_APPLY_POLICY));
	scheduler_trigger(&agent, TRIGGER_PLAN_OUTDATED);
	assert_int_equal(wait_ms(), 2000);
	now += 2000;
	end(take_dbd(), TASK_APPLY_POLICY, false);
	scheduler_trigger(&agent, TRIGGER_NEW_POLICY);
	end(take_dbd(), TASK_APPLY_POLICY, true);
	assert_int_equal(wait_ms(), INT32_MAX);
}

static void a_task_that_stopped_rests_briefly_unless_it_was_cancelled(void **state)
{
	(void)state;
	types[TASK_APPLY_POLICY].retry_ms = 2000;
	scheduler_trigger(&agent, TRIGGER_NEW_POLICY);

	struct task *build = take_ctld(), *plan = take_dbd();

	plan->stopped = true;
	end(plan, TASK_APPLY_POLICY, true);
	assert_int_equal(wait_ms(), 100);
	now += 100;
	plan = take_dbd();
	scheduler_cancel_writes(&agent);
	assert_false(build->is_cancelled);
	plan->stopped = plan->is_cancelled;
	end(plan, TASK_APPLY_POLICY, true);
	end(take_dbd(), TASK_APPLY_POLICY, true);
	end(build, TASK_BUILD_SNAPSHOT, true);
}

static void a_slow_task_rests_in_proportion_but_ten_minutes_at_most(void **state)
{
	static const int took_ms[] = {30, 3600000}, rest_ms[] = {600, 600000};

	(void)state;
	types[TASK_BUILD_SNAPSHOT].rest_factor = 20;
	scheduler_trigger(&agent, TRIGGER_ASSOCS_READ);
	for (size_t i = 0; i < COUNT_OF(took_ms); i++) {
		struct task *task = take_ctld();

		now += took_ms[i];
		end(task, TASK_BUILD_SNAPSHOT, true);
		scheduler_trigger(&agent, TRIGGER_ASSOCS_READ);
		assert_int_equal(wait_ms(), rest_ms[i]);
		now += rest_ms[i];
	}
}

static bool find_no_work(struct agent *asked, struct task *task)
{
	(void)asked;
	task->again_ms = 70;
	return false;
}

static void a_task_without_work_reaches_no_worker_and_may_ask_for_another_turn(void **state)
{
	(void)state;
	types[TASK_BUILD_SNAPSHOT].prepare = find_no_work;
	scheduler_trigger(&agent, TRIGGER_ASSOCS_READ);
	assert_null(take_ctld());
	assert_int_equal(wait_ms(), 70);
}

static bool report_problem(struct task *task)
{
	task_report(task, PROBLEM_AUDIT, "the disk is full");
	return false;
}

static void note_news(struct agent *asked, struct task *task)
{
	assert_false(task->ok);
	scheduler_trigger(asked, TRIGGER_NEWS_FOR_HOOK);
}

static void count(struct agent *asked, struct task *task)
{
	(void)asked, (void)task;
	finished++;
}

static void a_thread_brings_back_its_problems_and_the_loop_does_what_follows(void **state)
{
	(void)state;
	types[TASK_WRITE_AUDIT] =
		(struct task_type){ON_OWN_THREAD, .run = report_problem, .finish = note_news};
	types[TASK_HEARTBEAT] = (struct task_type){IN_LOOP, .finish = count};
	scheduler_trigger(&agent, TRIGGER_AUDIT_EVENT);
	scheduler_start_tasks(&agent, 0);
	end(channel_take(&agent.scheduler.finished, 30000), TASK_WRITE_AUDIT, false);
	assert_true(health_has(&agent.health, PROBLEM_AUDIT));
	scheduler_start_tasks(&agent, 0);
	assert_int_equal(finished, 1);
	names_clear(&agent.health.lines[PROBLEM_AUDIT]);
	free(agent.link.frames[0].payload);
	free(agent.link.frames);
}

#define TEST(name) cmocka_unit_test_setup(name, open_agent)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_trigger_starts_what_follows_from_it_once),
		TEST(a_trigger_during_the_run_is_not_lost),
		TEST(a_later_trigger_never_puts_a_task_off),
		TEST(a_task_stays_due_until_it_has_all_that_it_needs),
		TEST(priority_goes_first_and_then_age_whatever_the_kinds),
		TEST(an_enrollment_interrupts_a_plan_and_not_the_reverse),
		TEST(a_routine_task_counts_from_the_end_of_its_run),
		TEST(a_failure_is_retried_after_a_rest_that_only_some_triggers_end),
		TEST(a_task_that_stopped_rests_briefly_unless_it_was_cancelled),
		TEST(a_slow_task_rests_in_proportion_but_ten_minutes_at_most),
		TEST(a_task_without_work_reaches_no_worker_and_may_ask_for_another_turn),
		TEST(a_thread_brings_back_its_problems_and_the_loop_does_what_follows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
