/* The planner, by example: the tree, job counts, QOS, shares and advice. */
#include "common/base/text.h"
#include "common/plan/advice.h"
#include "common/plan/stale.h"
#include "common/policy/inheritance.h"
#include "tests/unit/plan_kit.h"

static void add_people(struct world *world)
{
	world_add_account(world, "bio", "root");
	world_add_account(world, "chem", "root");
	world_add_user(world, "ada", "bio");
	world_add_user(world, "bob", "bio");
	world_add_user(world, "bob", "chem");
}

static void assert_error(struct world *world, const char *policy, const char *part)
{
	world_set_policy(world, policy);
	assert_says(&world_plan(world)->errors, part);
	assert_says(&world->plan->problems, part);
}

static void parents_are_made_first(void **state)
{
	struct world *world = *state;

	world_apply(world,
	            "AccountName=a Parent=m\nAccountName=m Parent=z\nAccountName=z Parent=root");
	assert_string_equal(world_assoc(world, NULL, "a")->parent, "m");
	world_apply(world,
	            "AccountName=z Parent=m\nAccountName=m Parent=a\nAccountName=a Parent=root");
	assert_string_equal(world_assoc(world, NULL, "z")->parent, "m");
	world_apply(world, "");
	assert_string_equal(world_assoc(world, NULL, "z")->parent, "m");
}

static void a_moved_account_returns_and_a_hand_move_stays(void **state)
{
	struct world *world = *state;

	add_people(world);
	world_add_account(world, "lab", "bio");
	world_apply(world, "AccountName=lab Parent=root\nAccountName=bio Parent=lab");
	world_apply(world, "");
	assert_string_equal(world_assoc(world, NULL, "lab")->parent, "bio");
	assert_string_equal(world_assoc(world, NULL, "bio")->parent, "root");

	world_apply(world, "AccountName=lab Parent=bio");
	world_assoc(world, NULL, "lab")->parent = "chem";
	world_apply(world, "AccountName=lab Parent=bio");
	assert_string_equal(world_assoc(world, NULL, "lab")->parent, "chem");
	assert_int_equal(world->plan->kept.count, 1);
	world->options.adopt = true;
	world_apply(world, "AccountName=lab Parent=bio");
	assert_string_equal(world_assoc(world, NULL, "lab")->parent, "bio");
}

static void faults_in_the_tree_are_errors(void **state)
{
	struct world *world = *state;

	add_people(world);
	world_add_account(world, "lab", "bio");
	assert_error(world, "AccountName=x Parent=nowhere", "p.conf:1: the parent nowhere");
	assert_error(world, "\nAccountName=bio Parent=lab", "p.conf:2: Parent=lab makes a cycle");
	assert_error(world, "AccountName=bio QOS+=gold", "unknown QOS gold");
	assert_error(world, "UserName=bob DefaultQOS=gold", "unknown QOS gold");
	assert_int_equal(world->plan->errors.count, 1);
	assert_error(world, "AccountName=bio DefaultQOS=high", "Add QOS+=high");
	world_apply(world, "AccountName=elsewhere QOS=gold\nUserName=stranger DefaultQOS=gold");
	assert_int_equal(world->plan->problems.count, 0);
}

static void a_line_with_an_error_leaves_its_values_and_what_is_inherited(void **state)
{
	struct world *world = *state;

	add_people(world);
	world_add_account(world, "lab", "bio");
	world_add_user(world, "lea", "lab");
	world_apply(world, "AccountName=bio UserCap=cpu=8\nAccountName=lab QOS+=high");
	world_set_policy(world, "AccountName=bio UserCap=cpu=6 Parent=lab\n"
	                        "AccountName=lab QOS+=hihg\n"
	                        "AccountName=x Parent=nowhere\nAccountName=y Parent=x");

	const struct plan *plan = world_plan(world);

	assert_int_equal(plan->errors.count, 3);
	assert_int_equal(plan->changes.count, 3);
	for (size_t i = 0; i < plan->changes.count; i++)
		assert_int_equal(plan->changes.items[i].after.number, 6);
	assert_int_equal(plan->update_count, 0);
}

static void job_counts_are_written_once_and_inherited(void **state)
{
	struct world *world = *state;

	add_people(world);
	world_apply(world,
	            "ClusterName=c1 MaxJobsPerUser=100 GrpSubmitJobs=2/core\n"
	            "AccountName=chem MaxJobsPerUser=5\nUserName=ada MaxJobsPerUser=unlimited");
	assert_int_equal(world_assoc(world, NULL, "root")->max_jobs, 100);
	assert_int_equal(world_assoc(world, NULL, "root")->grp_submit_jobs, 128);
	assert_int_equal(world_assoc(world, NULL, "bio")->max_jobs, COUNT_UNSET);
	assert_int_equal(world_assoc(world, NULL, "chem")->max_jobs, 5);
	assert_int_equal(world_assoc(world, "bob", "bio")->max_jobs, COUNT_UNSET);
	assert_int_equal(world_assoc(world, "ada", "bio")->max_jobs, COUNT_LARGEST);
	assert_int_equal(world_assoc(world, "root", "root")->max_jobs, COUNT_LARGEST);
}

static void a_count_set_by_hand_is_not_written_over_from_below(void **state)
{
	struct world *world = *state;

	add_people(world);
	world_assoc(world, NULL, "bio")->max_submit_jobs = 0;
	world_assoc(world, NULL, "root")->max_submit_jobs = 100;
	world_set_policy(world, "ClusterName=c1 MaxSubmitJobsPerUser=100 CapQOS=no");
	assert_int_equal(world_plan(world)->changes.count, 0);
	assert_int_equal(world->plan->kept.count, 2);
}

static void qos_lists_are_set_and_put_back(void **state)
{
	struct world *world = *state;

	add_people(world);
	world_apply(world,
	            "AccountName=root QOS+=long\nAccountName=bio QOS=normal,high DefaultQOS=high\n"
	            "AccountName=chem QOS+=high QOS-=long\nUserName=bob DefaultQOS=long");
	assert_string_equal(world_assoc(world, NULL, "root")->qos, "long,normal");
	assert_string_equal(world_assoc(world, NULL, "bio")->qos, "high,normal");
	assert_string_equal(world_assoc(world, NULL, "bio")->default_qos, "high");
	assert_string_equal(world_assoc(world, NULL, "chem")->qos, "+high,-long");
	assert_null(world_assoc(world, "bob", "bio")->default_qos);
	assert_says(&world->plan->problems,
	            "DefaultQOS=long is not among the QOS of user bob in bio");
	world_apply(world, "AccountName=bio QOS=high,long");
	assert_says(&world->plan->warnings, "names no QOS gets normal");
	world_apply(world, "");
	assert_string_equal(world_assoc(world, NULL, "root")->qos, "normal");
	assert_null(world_assoc(world, NULL, "bio")->qos);
	assert_int_equal(store_entries(world->owned)->count, 0);
}

static uint64_t qos_cap(const struct world *world, const char *name)
{
	return tres_set_get(world_qos(world, name)->max_tres_per_user, TRES_ID_CPU);
}

static void cap_qos_is_below_nobodys_cap(void **state)
{
	struct world *world = *state;

	add_people(world);
	world_apply(world, "ClusterName=c1 CapQOS=yes UserCap=cpu=32\nUserName=ada UserCap=cpu=48\n"
	                   "PartitionName=amd GrpJobs=10/node\nPartitionName=elsewhere GrpJobs=1");
	assert_int_equal(qos_cap(world, "steward-c1"), 48);
	assert_int_equal(qos_cap(world, "steward-c1-amd"), 48);
	assert_int_equal(world_qos(world, "steward-c1-amd")->grp_jobs, 10);
	assert_int_equal(world->database->qos_count, 5);

	world_set_cap(world, "bob", "chem", TRES_ID_CPU, 64);
	world_apply(world, "ClusterName=c1 CapQOS=yes UserCap=cpu=32");
	assert_int_equal(qos_cap(world, "steward-c1-amd"), 64);
	assert_int_equal(world_qos(world, "steward-c1-amd")->grp_jobs, COUNT_UNSET);

	world_apply(world,
	            "ClusterName=c1 CapQOS=yes UserCap=cpu=32\nUserName=ada UserCap=cpu=unlimited");
	assert_int_equal(qos_cap(world, "steward-c1"), AMOUNT_UNSET);
	assert_says(&world->plan->warnings, "user ada in bio has no cap");
}

static void investments_raise_shares_while_they_serve(void **state)
{
	static const char policy[] =
		"AccountName=science Parent=root\nAccountName=arts Parent=root\n"
		"AccountName=physics Parent=science Fairshare=5\nAccountName=bio Parent=science\n"
		"AccountName=music Parent=arts\nAccountName=dance Parent=arts Fairshare=40\n"
		"InvestmentName=a Account=physics Amount=29000 Until=2027-01-15\n"
		"InvestmentName=b Account=physics Amount=1 Until=2027-01-16\n"
		"InvestmentName=c Account=dance Amount=2000\n";
	struct world *world = *state;

	world_apply(world, policy);
	assert_int_equal(world_assoc(world, NULL, "physics")->shares, 30);
	assert_int_equal(world_assoc(world, NULL, "science")->shares, 31);
	assert_int_equal(world_assoc(world, NULL, "dance")->shares, 40);
	assert_int_equal(world_assoc(world, NULL, "arts")->shares, 41);
	assert_int_equal(world_assoc(world, NULL, "root")->shares, COUNT_UNSET);
	world->day++;
	world_assoc(world, NULL, "bio")->shares = 7;
	world_apply(world, policy);
	assert_int_equal(world_assoc(world, NULL, "physics")->shares, 5);
	assert_int_equal(world_assoc(world, NULL, "science")->shares, 12);
	world_apply(world, "AccountName=physics Parent=science");
	assert_int_equal(world_assoc(world, NULL, "science")->shares, COUNT_UNSET);
}

static void removals_are_counted(void **state)
{
	struct world *world = *state;

	add_people(world);
	world_apply(world, "ClusterName=c1 UserCap=cpu=8,node=1");
	world_set_policy(world, "ClusterName=c1 UserCap=cpu=4");
	assert_int_equal(plan_count_removals(world_plan(world)), 4); /* steward-c1 too */
}

static void queue_sizes_and_overriding_qos_get_advice(void **state)
{
	struct world *world = *state;
	struct names advice = {0};

	world_set_policy(world, "ClusterName=c1 MaxJobsPerUser=1000 UserCap=cpu=8");
	advise_queue_sizes(world->view, world->cluster, &advice);
	world_qos(world, "high")->max_jobs_per_user = 5;
	advise_overriding_qos(world->view, world->cluster, world->database, &advice);
	assert_int_equal(advice.count, 0);

	world_assoc(world, "root", "root")->qos = "+high";
	value_put_qos(world->database, world_qos(world, "normal"),
	              &(struct setting){FIELD_GRP_TRES, TRES_ID_CPU, .number = 100});
	advise_overriding_qos(world->view, world->cluster, world->database, &advice);
	assert_says(&advice, "QOS high sets MaxJobsPerUser");
	assert_says(&advice, "QOS normal sets GrpTRES=cpu");

	world_set_policy(
		world, "ClusterName=c1 MaxJobsPerUser=10000\nPartitionName=amd GrpJobs=20000/node");
	advise_queue_sizes(world->view, world->cluster, &advice);
	assert_says(&advice, "MaxJobCount=20000");
	assert_says(&advice, "MaxArraySize=10001");
	names_clear(&advice);
}

/* Gives the holders of the next repeats, as one line. */
static void assert_repeats(struct world *world, const struct site *in_force,
                           struct stale_history *history, const char *expected)
{
	const struct stale stale = stale_find(world->database, in_force, NULL, history);
	char holders[256] = "";

	for (size_t i = 0; i < stale.repeats.count; i++)
		text_append(holders, sizeof(holders), "%s;",
		            holder_label(stale.repeats.items[i].holder).text);
	assert_int_equal(stale.count, 2);
	assert_string_equal(holders, expected);
	free(stale.repeats.items);
}

static void stale_assocs_are_repeated_through_their_parent_then_singly_then_never(void **state)
{
	struct world *world = *state;
	struct site *in_force = site_create("c1");
	struct stale_history history = {0};

	add_people(world);
	for (size_t i = 0; i < world->database->assoc_count; i++) {
		struct site_assoc assoc = world->database->assocs[i];

		assoc.qos = "normal";
		site_add_assoc(in_force, &assoc);
	}
	site_sort(in_force);
	site_take_qos(in_force, world->database);
	assert_int_equal(stale_find(world->database, in_force, NULL, NULL).count, 0);
	world_assoc(world, NULL, "bio")->max_jobs = 5;
	assert_repeats(world, in_force, &history, "account bio;");
	assert_repeats(world, in_force, &history, "user ada in bio;user bob in bio;");
	assert_repeats(world, in_force, &history, "");
	map_clear(&history.repeated, NULL);
	site_destroy(in_force);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(parents_are_made_first),
		WORLD_TEST(a_moved_account_returns_and_a_hand_move_stays),
		WORLD_TEST(faults_in_the_tree_are_errors),
		WORLD_TEST(a_line_with_an_error_leaves_its_values_and_what_is_inherited),
		WORLD_TEST(job_counts_are_written_once_and_inherited),
		WORLD_TEST(a_count_set_by_hand_is_not_written_over_from_below),
		WORLD_TEST(qos_lists_are_set_and_put_back),
		WORLD_TEST(cap_qos_is_below_nobodys_cap),
		WORLD_TEST(investments_raise_shares_while_they_serve),
		WORLD_TEST(removals_are_counted),
		WORLD_TEST(queue_sizes_and_overriding_qos_get_advice),
		WORLD_TEST(stale_assocs_are_repeated_through_their_parent_then_singly_then_never),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
