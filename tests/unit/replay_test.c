/* Replay's arithmetic, on histories that are written by hand or drawn from a seed. */
#include <sys/param.h>

#include "common/base/text.h"
#include "common/replay/above.h"
#include "common/replay/budgets.h"
#include "common/replay/peaks.h"
#include "common/replay/planned_site.h"
#include "tests/unit/plan_kit.h"

/* The tests give times in seconds after SINCE. */
enum { SINCE = 1800000000, SPAN = 10000, MOST_RUNS = 200 };

static struct job_run runs[MOST_RUNS];
static size_t run_count;
static struct history *history;
static struct replayed_limits limits;
static struct plan *plan;

static int enter(void **state)
{
	world_enter(state);
	world_add_account(*state, "physics", "root");
	world_add_account(*state, "biology", "root");
	world_add_user(*state, "ada", "physics");
	world_add_user(*state, "ada", "biology");
	world_add_user(*state, "bob", "physics");
	run_count = 0;
	return 0;
}

static int leave(void **state)
{
	replayed_limits_clear(&limits);
	plan_destroy(plan);
	history_destroy(history);
	plan = NULL;
	history = NULL;
	return world_leave(state);
}

/* Submitted as it starts. Ids count from 1. */
static struct job_run *ran(struct world *world, const char *user, const char *account,
                           const char *partition, uint64_t cpus, int start, int end)
{
	const struct tres_amount amounts[] = {{TRES_ID_CPU, cpus}, {TRES_ID_NODE, 1}};
	const struct tres_set *tres = site_intern_tres(world->database, amounts, COUNT_OF(amounts));

	runs[run_count] = (struct job_run){
		.cluster = "c1",
		.job_id = (uint32_t)run_count + 1,
		.task_count = 1,
		.user = user,
		.account = account,
		.partitions = partition,
		.qos = "normal",
		.submit_time = SINCE + start,
		.start_time = SINCE + start,
		.end_time = SINCE + end,
		.time_limit = 60,
		.requested = tres,
		.allocated = tres,
	};
	return &runs[run_count++];
}

static void make_history(void)
{
	history_destroy(history);
	history = history_create("c1", SINCE, SINCE + SPAN);
	history_add(history, (struct job_runs){runs, run_count});
}

static void replay(struct world *world, const char *policy)
{
	make_history();
	world_set_policy(world, policy);
	plan = planned_site_make(world->cluster, world->database, world->view, world->owned,
	                         history);
	assert_int_equal(plan->errors.count, 0);
	limits = limits_replay(history, world->view, world->cluster);
}

/* A line for each who was above: key, user, account, limit, peak, seconds, CPU-seconds, refused
 * ids. */
static void assert_above(const char *expected)
{
	char text[2048] = "";

	for (size_t i = 0; i < limits.count; i++) {
		for (size_t k = 0; k < limits.items[i].above_count; k++) {
			const struct replayed_counter *above = limits.items[i].above[k];

			text_append(text, sizeof(text), "%s %s/%s %lu peak=%lu %lus %.0f",
			            limits.items[i].key, above->user ? above->user : "",
			            above->account ? above->account : "", above->limit.value,
			            above->peak, above->seconds_above, above->cpu_seconds_above);
			for (size_t n = 0; n < above->refused_count; n++)
				text_append(text, sizeof(text), " #%u", above->refused[n]);
			text_append(text, sizeof(text), "\n");
		}
	}
	assert_string_equal(text, expected);
}

static void a_cap_counts_all_accounts_and_is_reported_once(void **state)
{
	ran(*state, "ada", "physics", "regular", 6, 0, 100);
	ran(*state, "ada", "biology", "amd", 6, 50, 200);
	ran(*state, "bob", "physics", "regular", 12, -50, 10);
	replay(*state, "ClusterName=c1 UserCap=cpu=8\n");
	assert_above("UserCap ada/ 8 peak=12 50s 200\n"
	             "UserCap bob/ 8 peak=12 10s 40 #3\n");
	assert_int_equal(history->cpu_seconds, 600 + 900 + 120);
}

static void a_job_that_starts_as_another_ends_does_not_overlap_it(void **state)
{
	ran(*state, "bob", "physics", "regular", 8, 0, 100);
	ran(*state, "bob", "physics", "regular", 8, 100, 100);
	ran(*state, "bob", "physics", "regular", 8, 100, 200);
	replay(*state, "ClusterName=c1 UserCap=cpu=8 MaxJobsPerUser=1 MaxSubmitJobsPerUser=1\n");
	assert_above("");
	assert_true(limits.items[0].holds_a_job);
}

static void by_association_each_account_counts_apart(void **state)
{
	ran(*state, "ada", "physics", "regular", 6, 0, 100);
	ran(*state, "ada", "biology", "regular", 6, 0, 100);
	ran(*state, "ada", "biology", "regular", 6, 0, 10);
	replay(*state, "ClusterName=c1 UserCap=cpu=8 CapScope=association\n");
	assert_above("UserCap ada/biology 8 peak=12 10s 40\n");
}

static void a_pool_counts_its_partitions_and_an_exception_its_own_value(void **state)
{
	for (int i = 0; i < 3; i++) {
		ran(*state, "ada", i ? "physics" : "biology", "amd", 4, 0, 100);
		ran(*state, "bob", "physics", "amd", 4, 0, 100);
		ran(*state, "bob", "physics", "regular", 4, 0, 100);
	}
	replay(*state, "PoolName=small Partition=amd UserCap=cpu=4\n"
	               "UserName=ada Pool=small UserCap=cpu=10\n"
	               "UserName=bob Pool=small UserCap=cpu=100 Until=2026-12-31\n");
	assert_above("UserCap bob/ 4 peak=12 100s 800\n"
	             "UserCap ada/ 10 peak=12 100s 200\n");
}

static void a_raise_on_the_cluster_holds_over_all_accounts(void **state)
{
	ran(*state, "ada", "physics", "regular", 10, 0, 100);
	ran(*state, "ada", "biology", "regular", 10, 0, 10);
	replay(*state, "ClusterName=c1 UserCap=cpu=8\nUserName=ada UserCap=cpu=16\n");
	assert_above("UserCap ada/ 16 peak=20 10s 40\n");
}

static void a_lower_value_holds_at_once_and_over_all_accounts(void **state)
{
	ran(*state, "ada", "physics", "amd", 3, 0, 100);
	ran(*state, "ada", "biology", "amd", 3, 0, 10);
	replay(*state, "PoolName=small Partition=amd UserCap=cpu=8\nUserName=ada Pool=small "
	               "UserCap=cpu=4\n");
	assert_above("UserCap ada/ 4 peak=6 10s 20\n");
}

static void totals_of_accounts_count_all_below_them(void **state)
{
	ran(*state, "ada", "physics", "regular", 6, 0, 100);
	ran(*state, "bob", "physics", "regular", 6, 0, 20);
	ran(*state, "ada", "biology", "regular", 6, 0, 10);
	replay(*state, "ClusterName=c1 AccountCap=cpu=10\nClusterName=c1 GrpJobs=2\n");
	assert_above("AccountCap /physics 10 peak=12 20s 40\n"
	             "GrpJobs /root 2 peak=3 10s 60\n");
}

static void what_is_gone_or_was_set_by_hand_gets_the_policys_value(void **state)
{
	world_set_cap(*state, "bob", "physics", TRES_ID_CPU, 100);
	ran(*state, "bob", "physics", "regular", 10, 0, 20);
	ran(*state, "eve", "closed", "retired", 10, 0, 10);
	replay(*state, "ClusterName=c1 UserCap=cpu=8 CapScope=association\n");
	assert_above("UserCap bob/physics 8 peak=10 20s 40 #1\n"
	             "UserCap eve/closed 8 peak=10 10s 20 #2\n");
}

static void a_full_queue_refuses_an_array_whole_and_no_requeued_job(void **state)
{
	ran(*state, "bob", "physics", "regular", 1, 1, 30)->is_continued = true;
	for (int i = 0; i < 3; i++) {
		struct job_run *task = ran(*state, "bob", "physics", "regular", 1, 10 + i, 50);

		task->array_id = 4;
		task->submit_time = SINCE + 10;
	}
	ran(*state, "bob", "physics", "regular", 1, 30, 50)->job_id = 1;
	ran(*state, "bob", "physics", "regular", 1, 50, 60);
	replay(*state, "ClusterName=c1 MaxSubmitJobsPerUser=3 CapScope=association\n");
	assert_above("MaxSubmitJobsPerUser bob/physics 3 peak=4 40s 39 #4\n");
	assert_int_equal(history->job_count, 5);
}

static void a_job_without_a_time_limit_is_judged_by_how_long_it_ran(void **state)
{
	ran(*state, "bob", "physics", "regular", 2, 0, 100);
	ran(*state, "bob", "physics", "regular", 2, 0, 100)->time_limit = COUNT_UNSET;
	ran(*state, "bob", "physics", "regular", 2, 1000, 7000)->time_limit = COUNT_UNSET;
	replay(*state, "ClusterName=c1 MaxWall=30\n");
	assert_above("MaxWall bob/physics 30 peak=100 6100s 12200 #1\n");
}

static void booked_time_shrinks_as_the_jobs_run(void **state)
{
	/* 240 CPU-minutes are booked at first, and 200 are left after ten minutes. */
	ran(*state, "bob", "physics", "regular", 2, 0, 3000);
	ran(*state, "bob", "physics", "regular", 2, 0, 3000);
	replay(*state, "AccountName=physics GrpTRESRunMins=cpu=200\n");
	assert_above("GrpTRESRunMins /physics 200 peak=240 600s 218\n");
}

static void hours_above_both_an_association_and_a_qos_count_once(void **state)
{
	ran(*state, "ada", "physics", "regular", 6, 0, 100);
	ran(*state, "ada", "physics", "regular", 6, 0, 100);
	ran(*state, "ada", "physics", "amd", 1, 200, 300);
	ran(*state, "ada", "biology", "regular", 1, 200, 300);
	replay(*state, "ClusterName=c1 UserCap=cpu=8\nPoolName=small Partition=amd MaxWall=600\n");
	assert_int_equal(limits.items[0].above_count, 2);
	assert_int_equal((int)limits.items[0].cpu_seconds_above, 400);
}

static void a_budget_runs_out_by_the_jobs_of_each_period_on_all_its_clusters(void **state)
{
	enum { WEEK = 7 * 24 * 3600 };
	struct world *world = *state;
	const time_t monday = period_of(&(struct budget_rule){.period = PERIOD_WEEK}, SINCE).from;
	const int at = (int)(monday - SINCE);

	/* Only the last 600 s of the first job are in the week, and the second costs half. */
	ran(world, "bob", "physics", "regular", 2, at - 5000, at + 600);
	ran(world, "ada", "physics", "regular", 4, at + 1000, at + 3000)->suspended_seconds = 1000;
	ran(world, "ada", "physics", "regular", 1, at + 1000, at + 3000)->cluster = "c2";
	ran(world, "ada", "physics", "regular", 1, at + WEEK, at + WEEK + 3599);
	ran(world, "ada", "biology", "regular", 9, at, at + 1000)->cluster = "c2";
	world_set_policy(world, "AccountName=physics Budget=cpu=1h/week\n"
	                        "AccountName=biology Cluster=c1 Budget=cpu=1h/week\n");

	struct replayed_budgets *budgets = replayed_budgets_create(
		world->view, world->database, monday + 5000, monday + WEEK + 5000);

	assert_int_equal(budgets->earliest, monday);
	for (size_t i = 0; i < run_count; i++)
		replayed_budgets_add(budgets, &runs[i], world->database);
	replayed_budgets_finish(budgets);
	assert_int_equal(budgets->period_count, 2);
	assert_int_equal((int)budgets->periods[0].spent, 1200 + 4000 + 2000);
	assert_int_equal(budgets->periods[0].ran_out, monday + 1000 + 2400 / 3);
	assert_int_equal(budgets->periods[1].dates.from, monday + WEEK);
	assert_int_equal((int)budgets->periods[1].spent, 3599);
	assert_int_equal(budgets->periods[1].ran_out, 0);
	replayed_budgets_destroy(budgets);
}

/* Second by second, as the plainest count would have it. */
static uint64_t held_at(const char *user, time_t time, bool queued)
{
	uint64_t held = 0;

	for (size_t i = 0; i < run_count; i++) {
		const time_t from = queued ? runs[i].submit_time : runs[i].start_time;

		if (runs[i].user == user && from && from <= time &&
		    (!runs[i].end_time || time < runs[i].end_time))
			held += queued ? 1 : tres_set_used(runs[i].allocated, TRES_ID_CPU);
	}
	return held;
}

static void peaks_and_the_chart_agree_with_a_count_of_each_second(void **state)
{
	static const char *const users[] = {"ada", "bob", "eve"};
	struct world *world = *state;

	for (uint64_t seed = 1, round = 0; round < 20; round++) {
		uint64_t cpu_seconds = 0, above_16 = 0, most_cpus = 0, most_queued = 0;

		for (run_count = 0; run_count < 40;) {
			const int start = (int)random_below(&seed, 300) - 20;
			struct job_run *run = ran(world, users[random_below(&seed, 3)], "physics",
			                          "amd", 1 + random_below(&seed, 12), start,
			                          MAX(start, 0) + 1 + (int)random_below(&seed, 90));

			run->submit_time -= random_below(&seed, 40);
			run->start_time *= random_below(&seed, 8) > 0;
			run->end_time *= random_below(&seed, 20) > 0;
		}
		for (time_t time = SINCE; time < SINCE + SPAN; time++) {
			for (size_t i = 0; i < COUNT_OF(users); i++) {
				const uint64_t cpus = held_at(users[i], time, false);

				cpu_seconds += cpus;
				above_16 += cpus - MIN(cpus, 16);
				most_cpus = MAX(most_cpus, cpus);
				most_queued = MAX(most_queued, held_at(users[i], time, true));
			}
		}
		make_history();

		struct areas areas =
			areas_measure(history, &(struct pools){0}, &world->cluster->tres);
		const struct area *amd = &areas.items[1];

		assert_int_equal(areas.count, 2);
		assert_int_equal(history->cpu_seconds, cpu_seconds);
		assert_int_equal(amd->cpu_seconds, cpu_seconds);
		assert_int_equal(peaks_percentile(&amd->peaks[PEAK_CPUS], 100), most_cpus);
		assert_int_equal(peaks_percentile(&amd->peaks[PEAK_QUEUED], 100), most_queued);
		assert_int_equal(
			(uint64_t)(peaks_cpu_seconds_above(&amd->peaks[PEAK_CPUS], 4) + 0.5),
			above_16);
		areas_clear(&areas);
	}
}

static void a_percentile_is_the_peak_of_one_of_the_users(void **state)
{
	uint64_t values[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 100};
	const struct peaks peaks = {.of_users = values, .user_count = COUNT_OF(values)};

	(void)state;
	assert_int_equal(peaks_percentile(&peaks, 0.1), 1);
	assert_int_equal(peaks_percentile(&peaks, 50), 5);
	assert_int_equal(peaks_percentile(&peaks, 90), 9);
	assert_int_equal(peaks_percentile(&peaks, 90.1), 100);
	assert_int_equal(peaks_users_above(&peaks, 8), 2);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, enter, leave)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_cap_counts_all_accounts_and_is_reported_once),
		TEST(a_job_that_starts_as_another_ends_does_not_overlap_it),
		TEST(by_association_each_account_counts_apart),
		TEST(a_pool_counts_its_partitions_and_an_exception_its_own_value),
		TEST(a_raise_on_the_cluster_holds_over_all_accounts),
		TEST(a_lower_value_holds_at_once_and_over_all_accounts),
		TEST(totals_of_accounts_count_all_below_them),
		TEST(what_is_gone_or_was_set_by_hand_gets_the_policys_value),
		TEST(a_full_queue_refuses_an_array_whole_and_no_requeued_job),
		TEST(a_job_without_a_time_limit_is_judged_by_how_long_it_ran),
		TEST(booked_time_shrinks_as_the_jobs_run),
		TEST(hours_above_both_an_association_and_a_qos_count_once),
		TEST(a_budget_runs_out_by_the_jobs_of_each_period_on_all_its_clusters),
		TEST(peaks_and_the_chart_agree_with_a_count_of_each_second),
		cmocka_unit_test(a_percentile_is_the_peak_of_one_of_the_users),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
