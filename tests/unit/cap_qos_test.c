/* Which cap QOS the planner gives, what it leaves out, and the reach that remains. */
#include "common/base/text.h"
#include "common/site/cap_qos_name.h"
#include "common/site/qos.h"
#include "tests/unit/plan_kit.h"

#define CAP "ClusterName=c1 UserCap=cpu=32"

static struct world *site_with_hook(void **state)
{
	struct world *world = *state;

	world->cluster->config.job_submit_plugins = "lua,steward";
	world->cluster->config.enforces_limits = true;
	world_add_account(world, "bio", "root");
	world_add_account(world, "chem", "root");
	world_add_user(world, "ada", "bio");
	world_add_user(world, "bob", "bio");
	world_add_user(world, "bob", "chem");
	return world;
}

static const char *entries(const struct world *world, const char *user, const char *account)
{
	const char *list = world_row(world, user, account)->cap_qos;

	return list ? list : "";
}

static uint64_t cpus_of(const struct world *world, const char *qos)
{
	return tres_set_get(world_qos(world, qos)->max_tres_per_user, TRES_ID_CPU);
}

static void limit_cpus(struct world *world, const char *qos, uint64_t amount)
{
	value_put_qos(world->database, world_qos(world, qos),
	              &(struct setting){FIELD_MAX_TRES_PER_USER, TRES_ID_CPU, amount, NULL});
}

static void name_in_partitions(struct world *world, const char *regular, const char *amd)
{
	world->cluster->partitions[0].qos = regular;
	world->cluster->partitions[1].qos = amd;
}

/* An empty part stands for nobody. */
static void assert_reach(const struct world *world, const char *part)
{
	struct names advice = {0};

	plan_advise_reach(world->plan, world->view, world->cluster, REACH_EVERYWHERE, 5, &advice);
	if (*part)
		assert_says(&advice, part);
	else if (advice.count)
		fail_msg("%s", advice.items[0]);
	names_clear(&advice);
}

static void only_a_user_with_several_associations_gets_one(void **state)
{
	struct world *world = site_with_hook(state);

	world_set_policy(world, CAP);
	world_plan(world);
	assert_reach(world, "");
	world_apply(world, CAP);
	assert_string_equal(entries(world, "ada", "bio"), "");
	assert_string_equal(entries(world, "bob", "bio"), "steward-c1.normal");
	assert_string_equal(entries(world, "bob", "chem"), "steward-c1.normal");
	assert_int_equal(cpus_of(world, "steward-c1.normal"), 32);
	assert_false(qos_is_over_partition(world_qos(world, "steward-c1.normal")));
	assert_reach(world, "");
}

static void none_is_planned_where_it_would_do_nothing(void **state)
{
	struct world *world = site_with_hook(state);

	world_apply(world, CAP " CapScope=association");
	assert_reach(world, "bob (cpu=64 with a cap of 32). Under CapScope=association");
	world->cluster->config.job_submit_plugins = "lua";
	world_apply(world, CAP);
	assert_reach(world, "JobSubmitPlugins=steward");
	assert_int_equal(world->database->qos_count, 3);
}

static void a_line_keeps_its_qos_when_its_values_change(void **state)
{
	struct world *world = site_with_hook(state);

	world_add_user(world, "cy", "bio");
	world_add_user(world, "cy", "chem");
	world_apply(world, CAP "\nAccountName=chem UserCap=cpu=48");
	assert_string_equal(entries(world, "cy", "bio"), "steward-c1.acct-chem.normal");
	world_apply(world, CAP ",mem=1G MaxJobsPerUser=9\nAccountName=chem UserCap=cpu=64");
	assert_string_equal(entries(world, "bob", "bio"), "steward-c1.acct-chem.normal");
	assert_int_equal(world->database->qos_count, 4);
	assert_int_equal(cpus_of(world, "steward-c1.acct-chem.normal"), 64);
	assert_int_equal(world_qos(world, "steward-c1.acct-chem.normal")->max_jobs_per_user, 9);
}

static void totals_from_two_lines_get_a_qos_of_their_own(void **state)
{
	struct world *world = site_with_hook(state);

	world_add_user(world, "cy", "root");
	world_add_user(world, "cy", "chem");
	world_apply(world, CAP ",gres/gpu=1\nAccountName=chem UserCap=cpu=48\n"
	                       "AccountName=bio UserCap=gres/gpu=4");

	const struct site_qos *mixed = world_qos(world, entries(world, "bob", "bio"));
	const struct site_qos *usual = world_qos(world, entries(world, "cy", "chem"));

	assert_int_equal(tres_set_get(mixed->max_tres_per_user, TRES_ID_GPU), 4);
	assert_int_equal(tres_set_get(mixed->max_tres_per_user, TRES_ID_CPU), 48);
	assert_int_equal(tres_set_get(usual->max_tres_per_user, TRES_ID_GPU), 1);
}

static void an_unlimited_association_stands_outside(void **state)
{
	struct world *world = site_with_hook(state);

	world_add_user(world, "bob", "root");
	world_apply(world, CAP "\nAccountName=chem UserCap=cpu=unlimited");
	assert_string_equal(entries(world, "bob", "chem"), "");
	assert_string_equal(entries(world, "bob", "root"), "steward-c1.normal");
	assert_reach(world, "");
	/* Now all three share a cap on memory, and one QOS cannot carry both. */
	world_apply(world, CAP ",mem=1G\nAccountName=chem UserCap=cpu=unlimited");
	assert_reach(world, "bob (cpu=64 with a cap of 32). No one QOS fits");
}

static void a_qos_that_a_copy_would_differ_from_is_left_alone(void **state)
{
	struct world *world = site_with_hook(state);
	struct site_qos *normal = world_qos(world, "normal");

	world_qos(world, "high")->preempt = "normal";
	world_apply(world, CAP);
	assert_reach(world, "can be preempted");
	world_qos(world, "high")->preempt = NULL;
	world->cluster->config.preempts_within_qos = true;
	world_apply(world, CAP);
	assert_reach(world, "can be preempted");
	world->cluster->config.preempts_within_qos = false;
	normal->max_jobs_per_account = 5;
	world_apply(world, CAP);
	assert_reach(world, "count several users together");
	normal->max_jobs_per_account = COUNT_UNSET;
	normal->flags = "Relative";
	world_apply(world, CAP);
	assert_reach(world, "are relative");
	normal->flags = NULL;
	world->cluster->partitions[1].deny_qos = "high,normal";
	world_apply(world, CAP);
	assert_reach(world, "DenyQos names it. Set CapQOS=yes");
	assert_int_equal(world->database->qos_count, 3);
}

static void a_limit_for_each_user_is_never_counted_twice(void **state)
{
	struct world *world = site_with_hook(state);

	limit_cpus(world, "normal", 40);
	world_add_user(world, "bob", "root");
	world_apply(world, CAP "\nAccountName=chem UserCap=cpu=unlimited");
	assert_string_equal(entries(world, "bob", "bio"), "");
	assert_reach(world, "bob (cpu=40 with a cap of 32)");
}

static void a_job_count_is_repeated_or_else_not_replaced(void **state)
{
	struct world *world = site_with_hook(state);

	world_row(world, "bob", "bio")->max_jobs = 0;
	world_apply(world, CAP " MaxJobsPerUser=5");
	assert_int_equal(world_row(world, "bob", "bio")->grp_jobs, 0);
	assert_int_equal(world_row(world, "bob", "chem")->grp_jobs, 5);
	assert_int_equal(world_row(world, "ada", "bio")->grp_jobs, COUNT_UNSET);
	world_row(world, "bob", "bio")->max_jobs = COUNT_UNSET;
	world_apply(world, CAP " MaxJobsPerUser=5");
	assert_int_equal(world_row(world, "bob", "bio")->grp_jobs, 5);
	world_apply(world, CAP);
	assert_int_equal(world_row(world, "bob", "bio")->grp_jobs, COUNT_UNSET);

	world_row(world, "bob", "bio")->max_jobs = 1;
	world_row(world, "bob", "bio")->grp_jobs = 3;
	world_apply(world, CAP " MaxJobsPerUser=5");
	assert_int_equal(world_row(world, "bob", "bio")->grp_jobs, 3);
	assert_reach(world, "bob (MaxJobs=6 with a cap of 5)");
}

static void one_association_keeps_its_job_count_over_two_qos(void **state)
{
	struct world *world = site_with_hook(state);

	name_in_partitions(world, "steward-c1", "steward-c1");
	world_row(world, "ada", "bio")->qos = "+high";
	limit_cpus(world, "high", 4);
	world_apply(world, CAP " CapQOS=yes\nAccountName=root MaxJobsPerUser=5");
	assert_int_equal(world_qos(world, entries(world, "ada", "bio"))->max_jobs_per_user, 5);
	assert_reach(world, "");
}

static void the_partitions_qos_needs_copies_only_for_exceptions(void **state)
{
	struct world *world = site_with_hook(state);

	name_in_partitions(world, "steward-c1", "steward-c1");
	world_apply(world, CAP " CapQOS=yes\nUserName=ada UserCap=cpu=48");
	assert_int_equal(cpus_of(world, "steward-c1"), 32);
	assert_string_equal(entries(world, "bob", "bio"), "");
	assert_int_equal(cpus_of(world, entries(world, "ada", "bio")), 48);
	assert_string_equal(world_qos(world, "steward-c1.user-ada.normal")->flags, "OverPartQOS");
	assert_reach(world, "");

	world_qos(world, "high")->preempt = "normal";
	world_apply(world, CAP " CapQOS=yes\nUserName=ada UserCap=cpu=48");
	assert_int_equal(cpus_of(world, "steward-c1"), 48);
	assert_reach(world, "bob (cpu=48 with a cap of 32)");
}

static void a_copy_goes_before_the_sites_partition_qos_only_if_that_cancels_nothing(void **state)
{
	struct world *world = site_with_hook(state);

	name_in_partitions(world, NULL, "long");
	limit_cpus(world, "long", 100);
	world_apply(world, CAP);
	assert_true(qos_is_over_partition(world_qos(world, "steward-c1.normal")));
	assert_reach(world, "");

	world_qos(world, "long")->max_wall = world_qos(world, "normal")->max_wall = 4;
	world_apply(world, CAP);
	assert_false(qos_is_over_partition(world_qos(world, "steward-c1.normal")));
	world_qos(world, "long")->max_wall = COUNT_UNSET;
	world_qos(world, "long")->min_prio_threshold = 8;
	limit_cpus(world, "long", 4);
	world_apply(world, CAP);
	assert_false(qos_is_over_partition(world_qos(world, "steward-c1.normal")));
	assert_reach(world, "bob (cpu=36 with a cap of 32). On partition amd");
}

static void the_reach_of_one_association_includes_what_overrides_it(void **state)
{
	struct world *world = site_with_hook(state);

	world_row(world, "ada", "bio")->qos = "+high";
	world_qos(world, "high")->limit_factor = "2";
	world_apply(world, CAP);
	assert_reach(world, "ada (cpu=64 with a cap of 32). QOS high sets LimitFactor");
	value_put_qos(world->database, world_qos(world, "high"),
	              &(struct setting){FIELD_GRP_TRES, TRES_ID_CPU, 120, NULL});
	world_apply(world, CAP);
	assert_reach(world, "ada (cpu=152 with a cap of 32). QOS high sets GrpTRES");
}

static void an_only_qos_stays_the_default_beside_the_entry(void **state)
{
	struct world *world = site_with_hook(state);

	world_row(world, NULL, "root")->qos = "long";
	world_apply(world, CAP);
	assert_string_equal(world_row(world, "bob", "bio")->default_qos, "long");
	assert_null(world_row(world, "ada", "bio")->default_qos);
	world_row(world, "bob", "bio")->cap_qos = NULL;
	world_apply(world, CAP " CapScope=association");
	assert_null(world_row(world, "bob", "bio")->default_qos);
}

static void random_name(uint64_t *seed, char *name, size_t most)
{
	const size_t length = 1 + random_below(seed, (uint32_t)most);

	for (size_t i = 0; i < length; i++)
		name[i] = "aaab.-@"[random_below(seed, 7)];
	name[length] = '\0';
}

static void names_fit_differ_and_give_their_original_back(void **state)
{
	struct map seen = {0};
	uint64_t seed = 1;

	(void)state;
	for (int round = 0; round < 3000; round++) {
		char cluster[32], subject[64], original[43], parts[160];

		random_name(&seed, cluster, sizeof(cluster) - 1);
		random_name(&seed, subject, sizeof(subject) - 1);
		random_name(&seed, original, sizeof(original) - 1);
		snprintf(parts, sizeof(parts), "%s %s %s", cluster, subject, original);

		const struct qos_name name = cap_qos_name(cluster, subject, 0, original);
		struct map_entry *entry = map_add(&seen, name.text);
		struct site *site = site_create(cluster);

		assert_true(!entry->pointer || strcmp(entry->pointer, parts) == 0);
		free(entry->pointer);
		entry->pointer = must_strdup(parts);
		ARRAY_ADD(site->qos, site->qos_count)->name = original;
		ARRAY_ADD(site->qos, site->qos_count)->name = name.text;
		cap_qos_recognize(site);
		assert_false(site->qos[0].is_cap);
		assert_true(site->qos[1].is_cap);
		assert_ptr_equal(site->qos[1].original, original);
		site->cluster = "other";
		cap_qos_recognize(site);
		assert_false(site->qos[1].is_cap);
		site_destroy(site);
	}
	map_clear(&seen, free);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(only_a_user_with_several_associations_gets_one),
		WORLD_TEST(none_is_planned_where_it_would_do_nothing),
		WORLD_TEST(a_line_keeps_its_qos_when_its_values_change),
		WORLD_TEST(totals_from_two_lines_get_a_qos_of_their_own),
		WORLD_TEST(an_unlimited_association_stands_outside),
		WORLD_TEST(a_qos_that_a_copy_would_differ_from_is_left_alone),
		WORLD_TEST(a_limit_for_each_user_is_never_counted_twice),
		WORLD_TEST(a_job_count_is_repeated_or_else_not_replaced),
		WORLD_TEST(one_association_keeps_its_job_count_over_two_qos),
		WORLD_TEST(the_partitions_qos_needs_copies_only_for_exceptions),
		WORLD_TEST(a_copy_goes_before_the_sites_partition_qos_only_if_that_cancels_nothing),
		WORLD_TEST(the_reach_of_one_association_includes_what_overrides_it),
		WORLD_TEST(an_only_qos_stays_the_default_beside_the_entry),
		cmocka_unit_test(names_fit_differ_and_give_their_original_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
