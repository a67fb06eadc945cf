/* What the agent says when one of its workers does not come back. The test is the worker. */
#include "tests/unit/kit.h"

#include "common/base/clock.h"
#include "tools/agent/agent.h"

/* The problem that a task makes which began so long ago; PROBLEM_COUNT for none. */
static enum problem problem_after(enum task_place place, int64_t ms, bool reached_slurmdbd)
{
	static struct agent agent;
	struct task task = {.type = &(struct task_type){.place = place},
	                    .began_at = clock_ms() - ms};
	enum problem found = PROBLEM_COUNT;

	agent = (struct agent){.health.log = &agent.link,
	                       .controller.role = ROLE_ACTIVE,
	                       .database.blind_read_due = NEVER};
	task.progress_at = reached_slurmdbd ? task.began_at : 0;
	agent.scheduler.timers[TASK_APPLY_POLICY].running = &task;
	check_health(&agent, NULL);
	for (enum problem problem = 0; problem < PROBLEM_COUNT; problem++) {
		if (health_has(&agent.health, problem))
			found = problem;
		names_clear(&agent.health.lines[problem]);
	}
	while (agent.link.count)
		free(agent.link.frames[--agent.link.count].payload);
	free(agent.link.frames);
	return found;
}

static void a_call_to_slurmctld_that_hangs_shows_within_ten_seconds_on_either_worker(void **state)
{
	(void)state;
	assert_int_equal(problem_after(ON_CTLD_WORKER, 2000, false), PROBLEM_COUNT);
	assert_int_equal(problem_after(ON_CTLD_WORKER, 9000, false), PROBLEM_CALL_HANGS);
	assert_int_equal(problem_after(ON_DBD_WORKER, 9000, false), PROBLEM_CALL_HANGS);
	assert_int_equal(problem_after(BETWEEN_BATCHES, 9000, false), PROBLEM_CALL_HANGS);
}

static void a_long_write_has_more_time_and_is_then_slurmdbds_fault(void **state)
{
	(void)state;
	assert_int_equal(problem_after(ON_DBD_WORKER, 9000, true), PROBLEM_COUNT);
	assert_int_equal(problem_after(ON_DBD_WORKER, 21000, true), PROBLEM_STALL);
	assert_int_equal(problem_after(ON_OWN_THREAD, 60000, false), PROBLEM_COUNT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_call_to_slurmctld_that_hangs_shows_within_ten_seconds_on_either_worker),
		cmocka_unit_test(a_long_write_has_more_time_and_is_then_slurmdbds_fault),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
