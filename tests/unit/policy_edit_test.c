/* A mistake in an edit loosens nothing. */
#include <ctype.h>
#include <glob.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/policy/edit.h"
#include "tests/unit/plan_kit.h"

#ifndef SOURCE_FOLDER
#define SOURCE_FOLDER "."
#endif

static struct policy *parse(const char *text)
{
	struct names errors = {0};
	struct policy *policy = policy_parse("p.conf", text, strlen(text), &errors);

	names_clear(&errors);
	return policy;
}

/* What slurmctld shows once it has the database. */
static struct site running_site(const struct world *world)
{
	struct site site = *world->database;

	site.tres = world->cluster->tres;
	site.nodes = world->cluster->nodes;
	site.config = world->cluster->config;
	site.partitions = world->cluster->partitions;
	site.partition_count = world->cluster->partition_count;
	return site;
}

/* Whether neither the agent nor a verb would take the edit. */
static bool is_refused(const struct world *world, const char *before, const char *after)
{
	struct policy *old = parse(before), *new = parse(after);
	const struct site site = running_site(world);
	struct names faults = {0};

	assert_non_null(old);
	if (new)
		edit_find_misspellings(old, new, &site, &faults);

	const bool refused = !new || faults.count;

	names_clear(&faults);
	policy_destroy(new);
	policy_destroy(old);
	return refused;
}

static size_t freed_users(const struct world *world, const char *before, const char *after)
{
	struct policy *old = parse(before), *new = parse(after);
	struct view *old_view = view_create(old, "c1", world->day);
	struct view *new_view = view_create(new, "c1", world->day);
	const struct site site = running_site(world);
	const size_t count = edit_count_freed_users(old_view, new_view, &site);

	view_destroy(new_view);
	view_destroy(old_view);
	policy_destroy(new);
	policy_destroy(old);
	return count;
}

static void add_partition(struct world *world, const char *name, const char *qos)
{
	struct site *cluster = world->cluster;

	if (!site_find_partition(cluster, name))
		*ARRAY_ADD(cluster->partitions, cluster->partition_count) = (struct site_partition){
			.name = site_intern(cluster, name), .takes_jobs = true};
	cluster->partitions[site_find_partition(cluster, name) - cluster->partitions].qos =
		site_intern(cluster, qos);
}

/* The first change of the latest plan that loosens a limit, or NULL. */
static const struct change *find_loosening(const struct plan *plan)
{
	for (size_t i = 0; i < plan->changes.count; i++) {
		const struct change *change = &plan->changes.items[i];

		if (change->kind == CHANGE_SET && field_is_limit(change->after.field) &&
		    field_is_tighter(change->after.field, change->before.number,
		                     change->after.number))
			return change;
	}
	return NULL;
}

/* A site with all that the policy names, and a user in each account. */
static void build_site_for(struct world *world, const char *policy)
{
	world_set_policy(world, policy);

	const struct view *view = world->view;

	for (size_t i = 0; i < view->partitions.count; i++) {
		char *qos = must_format("steward-c1-%s", view->partitions.items[i].name);

		add_partition(world, view->partitions.items[i].name, qos);
		free(qos);
	}
	for (size_t i = 0; i < view->pools.count; i++) {
		const char *rest = view->pools.items[i].partitions.text;
		char *qos = must_format("steward-c1-%s", view->pools.items[i].name);

		for (struct span item; text_next_item(&rest, &item);) {
			char *name = must_format("%.*s", SPAN_ARGS(item));

			add_partition(world, name, qos);
			free(name);
		}
		free(qos);
	}
	world_add_account(world, "lab", "root");
	world_add_user(world, "someone", "lab");
	for (size_t i = 0; i < view->users.count; i++)
		world_add_user(world, view->users.items[i].name, "lab");
	for (size_t i = 0; i < view->accounts.count; i++) {
		const char *account = view->accounts.items[i].name;

		if (!site_find_account(world->database, account))
			world_add_account(world, account, "root");
		world_add_user(world, account, account);
	}
	for (int round = 0; round < 3; round++) {
		world_plan(world);
		world_carry_out(world);
	}
}

/* Doubles a letter of each word in turn, keys and comments too. Returns how many edits got past the
 * parser and the check of edits. */
static size_t misspell_each_word(struct world *world, const char *path, const char *policy)
{
	size_t planned = 0;

	for (const char *at = policy; *at; at++) {
		if (!isalpha((unsigned char)*at) || isalpha((unsigned char)at[1]))
			continue;

		char *edited = must_format("%.*s%s", (int)(at + 1 - policy), policy, at);

		if (!is_refused(world, policy, edited)) {
			world_set_policy(world, edited);

			const struct change *change = find_loosening(world_plan(world));

			if (change)
				fail_msg("%s: a slip before \"%.30s\" loosens %s of %s", path, at,
				         field_name(change->after.field),
				         holder_label(change->holder).text);
			planned++;
		}
		free(edited);
	}
	return planned;
}

static void no_misspelling_in_an_example_loosens_a_limit(void **state)
{
	glob_t examples;
	size_t size;

	assert_int_equal(glob(SOURCE_FOLDER "/contrib/examples/*.conf", 0, NULL, &examples), 0);
	for (size_t i = 0; i < examples.gl_pathc; i++) {
		char *policy = file_read(examples.gl_pathv[i], 1 << 20, &size, &(struct error){""});

		world_leave(state);
		world_enter(state);
		build_site_for(*state, policy);
		assert_true(misspell_each_word(*state, examples.gl_pathv[i], policy) > 0);
		free(policy);
	}
	globfree(&examples);
}

static void a_deliberate_edit_is_no_misspelling(void **state)
{
	struct world *world = *state;

	world_add_account(world, "cs26", "root");
	world_add_account(world, "bio", "root");
	world_add_account(world, "biol", "root");
	assert_true(is_refused(world, "AccountName=bio MaxWall=1h", "AccountName=boi MaxWall=1h"));
	assert_false(
		is_refused(world, "AccountName=bio MaxWall=1h", "AccountName=biol MaxWall=1h"));
	assert_false(
		is_refused(world, "AccountName=bio MaxWall=1h", "AccountName=ocean MaxWall=1h"));
	assert_false(
		is_refused(world, "AccountName=cs26 Parent=root", "AccountName=cs27 Parent=root"));
	assert_false(is_refused(world, "AccountName=bio MaxWall=1h", "AccountName=geo MaxWall=1h"));
	assert_false(
		is_refused(world, "AccountName=bio MaxWall=1h", "AccountName=bios Parent=root"));
	assert_false(is_refused(world, "ClusterName=c1 MaxWall=1h", "ClusterName=c2 MaxWall=1h"));
	assert_true(is_refused(world, "ClusterName=c1 MaxWall=1h", "ClusterName=c11 MaxWall=1h"));
	assert_false(is_refused(world, "AccountName=bio MaxWall=1h",
	                        "AccountName=bio MaxWall=1h\nAccountName=boi Parent=root"));
}

static void a_name_that_is_gone_takes_no_limit_away(void **state)
{
	static const char *const edits[][2] = {
		{"PoolName=shared Partition=regular UserCap=cpu=8",
	         "PoolName=shared Partition=x UserCap=cpu=8"},
		{"PoolName=shared Partition=regular UserCap=cpu=8",
	         "PoolName=all Partition=regular UserCap=cpu=8"},
		{"ClusterName=c1 UserCap=gres/gpu=2", "ClusterName=c1 UserCap=gres/nvidia=2"},
		{"QOSName=long GrpTRES=gres/gpu=2", "QOSName=long GrpTRES=gres/nvidia=2"},
	};

	for (size_t i = 0; i < COUNT_OF(edits); i++) {
		world_leave(state);
		world_enter(state);
		build_site_for(*state, edits[i][0]);
		world_set_policy(*state, edits[i][1]);
		assert_null(find_loosening(world_plan(*state)));
		world_set_policy(*state, "# nothing");
		assert_non_null(find_loosening(world_plan(*state)));
	}
}

static void users_are_counted_where_a_line_is_gone_and_not_where_it_is_raised(void **state)
{
	static const char policy[] =
		"ClusterName=c1 UserCap=cpu=64\nAccountName=bio UserCap=cpu=8\n";
	struct world *world = *state;

	world_add_account(world, "bio", "root");
	world_add_account(world, "art", "root");
	world_add_user(world, "ada", "bio");
	world_add_user(world, "ada", "art");
	world_add_user(world, "bob", "bio");
	world_add_user(world, "cy", "art");
	world_assoc(world, "cy", "art")->qos = "long,normal";
	assert_int_equal(freed_users(world, policy, "ClusterName=c1 UserCap=cpu=64"), 2);
	assert_int_equal(freed_users(world, policy, "ClusterName=c1 UserCap=cpu=4"), 0);
	assert_int_equal(
		freed_users(world, policy,
	                    "ClusterName=c1 UserCap=cpu=99\nAccountName=bio UserCap=cpu=99"),
		0);
	assert_int_equal(freed_users(world, "ClusterName=c1 UserCap=cpu=4", policy), 0);
	assert_int_equal(freed_users(world, "PartitionName=amd UserCap=cpu=8", "#"), 3);
	assert_int_equal(freed_users(world, "PartitionName=amd UserCap=cpu=8",
	                             "PoolName=x Partition=amd UserCap=cpu=9"),
	                 0);
	assert_int_equal(freed_users(world, "QOSName=long MaxWall=1h", "QOSName=long Priority=1"),
	                 1);
}

static void a_pool_without_nodes_goes_by_the_cluster(void **state)
{
	struct world *world = *state;

	add_partition(world, "new", NULL);
	world_apply(world, "PartitionName=new UserCap=cpu=50% GrpSubmitJobs=1/cpu");
	assert_int_equal(world_qos(world, "steward-c1-new")->grp_submit_jobs, 128);
	assert_int_equal(
		tres_set_used(world_qos(world, "steward-c1-new")->max_tres_per_user, TRES_ID_CPU),
		64);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(no_misspelling_in_an_example_loosens_a_limit),
		WORLD_TEST(a_deliberate_edit_is_no_misspelling),
		WORLD_TEST(a_name_that_is_gone_takes_no_limit_away),
		WORLD_TEST(users_are_counted_where_a_line_is_gone_and_not_where_it_is_raised),
		WORLD_TEST(a_pool_without_nodes_goes_by_the_cluster),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
