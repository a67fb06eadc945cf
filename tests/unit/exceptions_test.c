/* Which exception QOS the planner gives, what the cluster's QOS leaves out, and the reach that
 * remains. */
#include "common/base/text.h"
#include "common/plan/exception_advice.h"
#include "common/site/exception_name.h"
#include "common/site/qos.h"
#include "tests/unit/plan_kit.h"

#define CAP "ClusterName=c1 UserCap=cpu=32"
#define POOL "PartitionName=amd UserCap=cpu=16"
#define ADAS "steward-c1.user-ada.normal"
#define ADAS_IN_POOL "steward-c1.amd.user-ada.normal"

static const struct jobs no_jobs;

static struct world *site_with_hook(void **state)
{
	struct world *world = *state;

	world->cluster->config.job_submit_plugins = "lua,steward";
	world->cluster->config.enforces_limits = true;
	world->jobs = &no_jobs;
	world_add_account(world, "bio", "root");
	world_add_account(world, "chem", "root");
	world_add_user(world, "ada", "bio");
	world_add_user(world, "bob", "bio");
	world_add_user(world, "bob", "chem");
	return world;
}

static const char *entries(const struct world *world, const char *user, const char *account)
{
	const char *list = world_assoc(world, user, account)->exception_qos;

	return list ? list : "";
}

static uint64_t cpus_of(const struct world *world, const char *qos)
{
	return tres_set_get(world_qos(world, qos)->max_tres_per_user, TRES_ID_CPU);
}

static void limit_cpus(struct world *world, const char *qos, uint64_t amount)
{
	value_put_qos(world->database, world_qos(world, qos),
	              &(struct setting){FIELD_MAX_TRES_PER_USER, TRES_ID_CPU, .number = amount});
}

static void name_in_partitions(struct world *world, const char *regular, const char *amd)
{
	world->cluster->partitions[0].qos = regular;
	world->cluster->partitions[1].qos = amd;
}

static struct world *site_that_names_the_qos(void **state)
{
	struct world *world = site_with_hook(state);

	name_in_partitions(world, "steward-c1", "steward-c1");
	return world;
}

static void assert_lines(struct names *lines, const char *part)
{
	if (*part)
		assert_says(lines, part);
	else if (lines->count)
		fail_msg("%s", lines->items[0]);
	names_clear(lines);
}

/* An empty part stands for none. */
static void assert_reach(const struct world *world, const char *problem, const char *note)
{
	struct names problems = {0}, notes = {0};

	plan_advise_reach(world->plan, world->view, world->cluster, 5, &problems, &notes);
	assert_lines(&problems, problem);
	assert_lines(&notes, note);
}

static void assert_foretold(struct world *world, const char *policy, const char *part)
{
	struct names lines = {0};

	world_set_policy(world, policy);
	plan_advise_exceptions(world_plan(world), world->view, world->cluster, 5, &lines);
	assert_lines(&lines, part);
}

static void several_associations_need_the_partitions_qos_and_no_copy(void **state)
{
	struct world *world = site_with_hook(state);

	world_assoc(world, "bob", "bio")->qos = "+high";
	world_apply(world, CAP);
	assert_int_equal(cpus_of(world, "steward-c1"), 32);
	assert_reach(world, "bob (cpu=64 with a cap of 32). Only a partition's QOS", "");
	name_in_partitions(world, "steward-c1", NULL);
	world_apply(world, CAP);
	assert_reach(world, "PartitionName=DEFAULT QOS=steward-c1", "");
	name_in_partitions(world, "steward-c1", "steward-c1");
	world_apply(world, CAP);
	assert_reach(world, "", "");
	assert_string_equal(entries(world, "bob", "bio"), "");
	assert_null(world_assoc(world, "bob", "bio")->default_qos);
	assert_int_equal(world->database->qos_count, 4);
}

static void the_clusters_qos_is_kept_only_where_it_is_of_use(void **state)
{
	struct world *world = site_with_hook(state);

	world_apply(world, "ClusterName=c1 MaxWall=1h");
	world_apply(world, CAP " CapScope=association");
	assert_reach(world, "", "bob (cpu=64 with a cap of 32). Under CapScope=association");
	world_apply(world, CAP " CapQOS=no");
	assert_reach(world, "Under CapQOS=no", "");
	assert_int_equal(world->database->qos_count, 3);
	world_apply(world, "AccountName=bio MaxJobsPerUser=3");
	assert_non_null(world_qos(world, "steward-c1"));
}

static void a_cap_on_the_cluster_needs_a_copy_only_under_its_qos(void **state)
{
	static const char policy[] =
		CAP "\nUserName=ada UserCap=cpu=48\nUserName=bob UserCap=cpu=8";
	struct world *world = site_with_hook(state);

	assert_foretold(world, policy, "will run in " ADAS ", once slurm.conf names steward-c1");
	assert_foretold(world, policy, "With CapScope=association instead");
	world_apply(world, policy);
	assert_int_equal(world->database->qos_count, 4);
	name_in_partitions(world, "steward-c1", "steward-c1");
	assert_foretold(world, policy, ADAS ". They can then use up to cpu=48.");
	world_apply(world, policy);
	assert_foretold(world, policy, "");
	assert_int_equal(cpus_of(world, entries(world, "ada", "bio")), 48);
	assert_int_equal(cpus_of(world, entries(world, "bob", "chem")), 8);
	assert_string_equal(world_qos(world, ADAS)->flags, "OverPartQOS");
	assert_reach(world, "", "");
}

static void one_association_holds_a_lower_cap_by_itself(void **state)
{
	struct world *world = site_that_names_the_qos(state);

	world_apply(world, CAP " MaxJobsPerUser=9\nUserName=ada UserCap=cpu=4 MaxJobsPerUser=2");
	assert_string_equal(entries(world, "ada", "bio"), "");
	assert_int_equal(world_assoc(world, "ada", "bio")->grp_jobs, 2);
	assert_reach(world, "", "");
}

static void a_value_set_by_hand_raises_nothing(void **state)
{
	struct world *world = site_that_names_the_qos(state);

	world_set_cap(world, "ada", "bio", TRES_ID_CPU, 100);
	assert_foretold(world, CAP, "This line keeps it: UserName=ada UserCap=cpu=100");
	world_apply(world, CAP);
	assert_string_equal(entries(world, "ada", "bio"), "");
	assert_int_equal(cpus_of(world, "steward-c1"), 32);
	world_apply(world, CAP "\nUserName=ada UserCap=cpu=48");
	assert_int_equal(cpus_of(world, ADAS), 48);
}

static void a_line_keeps_its_qos_when_its_values_change(void **state)
{
	struct world *world = site_that_names_the_qos(state);

	world_apply(world, CAP "\nAccountName=chem UserCap=cpu=48");
	world_apply(world, CAP ",mem=1G MaxJobsPerUser=9\nAccountName=chem UserCap=cpu=64");
	assert_string_equal(entries(world, "bob", "bio"), "steward-c1.acct-chem.normal");
	assert_int_equal(cpus_of(world, "steward-c1.acct-chem.normal"), 64);
	assert_int_equal(world_qos(world, "steward-c1.acct-chem.normal")->max_jobs_per_user,
	                 COUNT_UNSET);
}

static void totals_from_two_lines_get_a_qos_of_their_own(void **state)
{
	struct world *world = site_that_names_the_qos(state);

	world_add_user(world, "cy", "chem");
	world_apply(world, CAP ",gres/gpu=1\nAccountName=chem UserCap=cpu=48\n"
	                       "AccountName=bio UserCap=gres/gpu=4");

	const struct site_qos *mixed = world_qos(world, entries(world, "bob", "bio"));
	const struct site_qos *usual = world_qos(world, entries(world, "cy", "chem"));

	assert_int_equal(tres_set_get(mixed->max_tres_per_user, TRES_ID_GPU), 4);
	assert_int_equal(tres_set_get(mixed->max_tres_per_user, TRES_ID_CPU), 48);
	assert_int_equal(tres_set_get(usual->max_tres_per_user, TRES_ID_GPU), AMOUNT_UNSET);
}

static void an_unlimited_association_uses_up_no_cap_of_the_others(void **state)
{
	struct world *world = site_that_names_the_qos(state);

	world_apply(world, CAP "\nAccountName=chem UserCap=cpu=unlimited");
	assert_int_equal(cpus_of(world, entries(world, "bob", "chem")), COUNT_LARGEST);
	assert_int_equal(cpus_of(world, entries(world, "bob", "bio")), 32);
	assert_reach(world, "", "");
}

static void an_exception_ends_by_losing_its_values(void **state)
{
	struct world *world = site_with_hook(state);

	name_in_partitions(world, NULL, "steward-c1-amd");
	world_qos(world, "normal")->priority = 7;
	limit_cpus(world, "normal", 100);
	world_apply(world, POOL "\nUserName=ada Pool=amd UserCap=cpu=24");
	assert_int_equal(cpus_of(world, ADAS_IN_POOL), 24);
	assert_reach(world, "",
	             "ada (cpu=40 with a cap of 24 in pool amd). Slurm counts an exception");
	world_apply(world, POOL);
	assert_true(qos_same_values(world_qos(world, ADAS_IN_POOL), world_qos(world, "normal")));
	assert_string_equal(entries(world, "ada", "bio"), ADAS_IN_POOL);
}

static void a_lower_copy_gets_its_flag_once_older_jobs_leave_room(void **state)
{
	static const char policy[] = POOL "\nUserName=ada Pool=amd UserCap=cpu=6";
	struct world *world = site_with_hook(state);
	struct job job = {.assoc_id = world_assoc(world, "ada", "bio")->id,
	                  .task_count = 1,
	                  .phase = JOB_PHASE_RUNNING,
	                  .partitions = "amd",
	                  .qos = "normal"};
	const struct {
		uint64_t cpus;
		bool has_flag;
	} steps[] = {{16, false}, {11, false}, {10, true}, {16, true}};

	name_in_partitions(world, NULL, "steward-c1-amd");
	world->jobs = &(struct jobs){&job, 1};
	for (size_t i = 0; i < COUNT_OF(steps); i++) {
		job.allocated = site_intern_tres(
			world->database, &(struct tres_amount){TRES_ID_CPU, steps[i].cpus}, 1);
		world_apply(world, policy);
		assert_int_equal(qos_is_over_partition(world_qos(world, ADAS_IN_POOL)),
		                 steps[i].has_flag);
		assert_foretold(world, policy,
		                steps[i].has_flag ? "" : "have shrunk, cpu=16 holds");
	}
}

static void draining_a_partition_ends_no_exception(void **state)
{
	struct world *world = site_with_hook(state);

	name_in_partitions(world, NULL, "steward-c1-amd");
	world_apply(world, POOL "\nUserName=ada Pool=amd UserCap=cpu=24");
	world->cluster->partitions[1].takes_jobs = false;
	assert_int_equal(world_plan(world)->changes.count, 0);
}

static void jobs_that_wait_in_another_copy_delay_no_lower_line(void **state)
{
	struct world *world = site_with_hook(state);
	struct job job = {.assoc_id = world_assoc(world, "ada", "bio")->id,
	                  .task_count = 16,
	                  .partitions = "amd",
	                  .qos = "steward-c1.amd.user-ada.high",
	                  .requested = site_intern_tres(world->database,
	                                                &(struct tres_amount){TRES_ID_CPU, 1}, 1)};

	name_in_partitions(world, NULL, "steward-c1-amd");
	world_assoc(world, "ada", "bio")->qos = "+high";
	world->jobs = &(struct jobs){&job, 1};
	world_apply(world, POOL "\nUserName=ada Pool=amd UserCap=cpu=2");
	assert_true(qos_is_over_partition(world_qos(world, ADAS_IN_POOL)));
}

static void a_lower_line_that_ends_before_its_flag_loses_its_values(void **state)
{
	struct world *world = site_that_names_the_qos(state);

	world->jobs = NULL;
	world_apply(world, CAP "\nUserName=bob UserCap=cpu=8,gres/gpu=1");
	assert_false(qos_is_over_partition(world_qos(world, "steward-c1.user-bob.normal")));
	world_apply(world, CAP);
	assert_null(world_qos(world, "steward-c1.user-bob.normal")->max_tres_per_user);
}

static void a_raise_on_the_cluster_serves_the_pools_that_have_its_value(void **state)
{
	struct world *world = site_with_hook(state);

	name_in_partitions(world, "steward-c1", "steward-c1-amd");
	world_apply(world,
	            CAP "\nPartitionName=amd UserCap=gres/gpu=1\nUserName=ada UserCap=cpu=48");
	assert_int_equal(cpus_of(world, "steward-c1-amd"), 32);
	assert_string_equal(entries(world, "ada", "bio"), ADAS);
	assert_reach(world, "", "bob (cpu=64 with a cap of 32). They have several associations");
}

static void the_clusters_qos_gives_way_where_a_raise_cannot_be_copied(void **state)
{
	struct world *world = site_that_names_the_qos(state);

	world_qos(world, "high")->preempt = "normal";
	qos_relate(world->database);
	world_apply(world, CAP "\nUserName=ada UserCap=cpu=48");
	assert_int_equal(cpus_of(world, "steward-c1"), 48);
	assert_int_equal(world->database->qos_count, 4);
	assert_says(&world->plan->warnings, "its jobs can be preempted");
	assert_reach(world, "", "bob (cpu=48 with a cap of 32)");
}

static void a_line_in_a_pool_cannot_hold_for_a_qos_that_cannot_be_copied(void **state)
{
	static const char policy[] = POOL "\nUserName=ada Pool=amd UserCap=cpu=24";
	struct world *world = site_with_hook(state);

	name_in_partitions(world, NULL, "steward-c1-amd");
	world_qos(world, "normal")->max_jobs_per_account = 5;
	world_apply(world, policy);
	assert_reach(world, "p.conf:2 cannot hold for QOS normal", "");
	world_assoc(world, "ada", "bio")->qos = "+high";
	world_qos(world, "high")->max_submit_jobs_per_user = 5000;
	world_apply(world, policy);
	assert_string_equal(entries(world, "ada", "bio"), "steward-c1.amd.user-ada.high");
	assert_reach(world, "", "count several users together");
}

static void a_tighter_job_qos_is_cured_by_its_flag(void **state)
{
	static const char policy[] = CAP " MaxJobsPerUser=3";
	struct world *world = site_that_names_the_qos(state);

	world_assoc(world, "bob", "bio")->qos = "+high";
	world_qos(world, "high")->max_jobs_per_user = 1;
	limit_cpus(world, "high", 64);
	world_apply(world, policy);
	assert_int_equal(world_qos(world, "steward-c1")->max_jobs_per_user, COUNT_UNSET);
	assert_int_equal(cpus_of(world, "steward-c1"), 32);
	assert_reach(world,
	             "cpu=64 in place of the 32 of steward-c1. Give QOS high Flags=OverPartQOS",
	             "");
	world_qos(world, "high")->flags = "OverPartQOS";
	world_apply(world, policy);
	assert_int_equal(world_qos(world, "steward-c1")->max_jobs_per_user, 3);
	assert_reach(world, "", "is counted apart");
}

static void a_pause_changes_no_plan_and_no_reach(void **state)
{
	struct world *world = site_with_hook(state);

	world_qos(world, "long")->max_jobs_per_user = 0;
	world_assoc(world, "bob", "chem")->qos = "long";
	world_apply(world, CAP " MaxJobsPerUser=3\nPartitionName=amd MaxJobsPerUser=2");
	assert_int_equal(world_qos(world, "steward-c1")->max_jobs_per_user, 3);
	assert_int_equal(world_qos(world, "steward-c1-amd")->max_jobs_per_user, 2);
	name_in_partitions(world, NULL, "steward-c1-amd");
	assert_reach(world, "", "");
}

static void a_job_count_is_repeated_or_else_not_replaced(void **state)
{
	struct world *world = site_with_hook(state);

	world_assoc(world, "bob", "bio")->max_jobs = 0;
	world_apply(world, CAP " MaxJobsPerUser=5");
	assert_int_equal(world_assoc(world, "bob", "bio")->grp_jobs, 0);
	assert_int_equal(world_assoc(world, "bob", "chem")->grp_jobs, COUNT_UNSET);
	name_in_partitions(world, "steward-c1", "steward-c1");
	world_assoc(world, "bob", "bio")->max_jobs = COUNT_UNSET;
	world_apply(world, CAP " MaxJobsPerUser=5");
	assert_int_equal(world_assoc(world, "bob", "bio")->grp_jobs, 5);
	world_apply(world, CAP);
	assert_int_equal(world_assoc(world, "bob", "bio")->grp_jobs, COUNT_UNSET);

	world_assoc(world, "bob", "bio")->max_jobs = 1;
	world_assoc(world, "bob", "bio")->grp_jobs = 3;
	world_apply(world, CAP " MaxJobsPerUser=5");
	assert_int_equal(world_qos(world, "steward-c1")->max_jobs_per_user, COUNT_UNSET);
	assert_reach(world, "", "bob (MaxJobs=6 with a cap of 5)");
}

static void the_reach_of_one_association_includes_what_overrides_it(void **state)
{
	struct world *world = site_with_hook(state);

	world_assoc(world, "ada", "bio")->qos = "+high";
	world_qos(world, "high")->limit_factor = "2";
	world_apply(world, CAP " CapScope=association");
	assert_reach(world, "", "ada (cpu=64 with a cap of 32)");
	value_put_qos(world->database, world_qos(world, "high"),
	              &(struct setting){FIELD_GRP_TRES, TRES_ID_CPU, .number = 120});
	world_apply(world, CAP);
	assert_reach(world, "ada (cpu=152 with a cap of 32)", "");
	name_in_partitions(world, "steward-c1", "steward-c1");
	assert_reach(world, "", "");
}

static void an_only_qos_stays_the_default_beside_the_entry(void **state)
{
	struct world *world = site_that_names_the_qos(state);

	world_assoc(world, NULL, "root")->qos = "long";
	world_apply(world, CAP "\nUserName=ada UserCap=cpu=48");
	assert_string_equal(world_assoc(world, "ada", "bio")->default_qos, "long");
	assert_null(world_assoc(world, "bob", "bio")->default_qos);
	world_assoc(world, "ada", "bio")->exception_qos = NULL;
	world_apply(world, CAP);
	assert_null(world_assoc(world, "ada", "bio")->default_qos);
}

static void a_copy_of_format_1_keeps_its_values_while_it_is_listed(void **state)
{
	struct world *world = site_with_hook(state);
	struct site_qos copy = qos_copy(world_qos(world, "normal"), "steward-c1.normal");

	world_write(world, &(struct change){CHANGE_ADD, .holder.qos = &copy});
	limit_cpus(world, copy.name, 32);
	world_assoc(world, "bob", "bio")->exception_qos = copy.name;
	world_apply(world, CAP);
	assert_int_equal(cpus_of(world, copy.name), 32);
	world_assoc(world, "bob", "bio")->exception_qos = NULL;
	world_apply(world, CAP);
	assert_int_equal(cpus_of(world, copy.name), AMOUNT_UNSET);
}

static void an_accounts_total_in_several_copies_is_noted_once(void **state)
{
	struct world *world = site_with_hook(state);

	name_in_partitions(world, NULL, "steward-c1-amd");
	world_assoc(world, NULL, "bio")->qos = "+high,+long";
	world_apply(
		world,
		"PartitionName=amd AccountCap=cpu=8\nAccountName=bio Pool=amd AccountCap=cpu=9");
	assert_reach(world, "", "p.conf:2: account bio can pass its AccountCap cpu in pool amd");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(several_associations_need_the_partitions_qos_and_no_copy),
		WORLD_TEST(the_clusters_qos_is_kept_only_where_it_is_of_use),
		WORLD_TEST(a_cap_on_the_cluster_needs_a_copy_only_under_its_qos),
		WORLD_TEST(one_association_holds_a_lower_cap_by_itself),
		WORLD_TEST(a_value_set_by_hand_raises_nothing),
		WORLD_TEST(a_line_keeps_its_qos_when_its_values_change),
		WORLD_TEST(totals_from_two_lines_get_a_qos_of_their_own),
		WORLD_TEST(an_unlimited_association_uses_up_no_cap_of_the_others),
		WORLD_TEST(an_exception_ends_by_losing_its_values),
		WORLD_TEST(a_lower_copy_gets_its_flag_once_older_jobs_leave_room),
		WORLD_TEST(draining_a_partition_ends_no_exception),
		WORLD_TEST(jobs_that_wait_in_another_copy_delay_no_lower_line),
		WORLD_TEST(a_lower_line_that_ends_before_its_flag_loses_its_values),
		WORLD_TEST(a_raise_on_the_cluster_serves_the_pools_that_have_its_value),
		WORLD_TEST(the_clusters_qos_gives_way_where_a_raise_cannot_be_copied),
		WORLD_TEST(a_line_in_a_pool_cannot_hold_for_a_qos_that_cannot_be_copied),
		WORLD_TEST(a_tighter_job_qos_is_cured_by_its_flag),
		WORLD_TEST(a_pause_changes_no_plan_and_no_reach),
		WORLD_TEST(a_job_count_is_repeated_or_else_not_replaced),
		WORLD_TEST(the_reach_of_one_association_includes_what_overrides_it),
		WORLD_TEST(an_only_qos_stays_the_default_beside_the_entry),
		WORLD_TEST(a_copy_of_format_1_keeps_its_values_while_it_is_listed),
		WORLD_TEST(an_accounts_total_in_several_copies_is_noted_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
