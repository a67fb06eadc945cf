/* Plans that close, block and open associations. */
#include "common/access/membership.h"
#include "common/base/text.h"
#include "common/site/account_tree.h"
#include "common/state/ownership.h"
#include "tests/unit/plan_kit.h"

#define SITE                                                                                       \
	"ClusterName=c1 UserCap=cpu=64 MaxJobsPerUser=50 MaxSubmitJobsPerUser=500 MaxWall=600\n"
#define CLASS_UNTIL(day)                                                                           \
	"GroupName=cs Account=cs Until=" day "\n"                                                  \
	"AccountName=cs UserCap=cpu=4 MaxJobsPerUser=2 MaxWall=30 QOS=high DefaultQOS=high "       \
	"GrpTRES=cpu=40 Until=" day "\n"
#define CLASS CLASS_UNTIL("2027-05-31")
#define CLASS_ENDED CLASS_UNTIL("2027-01-14")

static void enroll(struct world *world, const char *user, const char *account, const char *group)
{
	struct grant_record record = {0};

	world_add_user(world, user, account);
	text_copy(record.user, sizeof(record.user), user);
	text_copy(record.account, sizeof(record.account), account);
	text_copy(record.group, sizeof(record.group), group);
	grant_record_put(world->owned, &record);
}

static struct site_assoc in_force(struct world *world, const char *user, const char *account)
{
	struct site_assoc *assocs = site_assocs_in_force(world->database);
	const struct site_assoc assoc =
		assocs[world_assoc(world, user, account) - world->database->assocs];

	free(assocs);
	return assoc;
}

static void assert_class_limits(struct world *world, const char *user)
{
	const struct site_assoc assoc = in_force(world, user, "cs");

	assert_int_equal(tres_set_get(assoc.grp_tres, TRES_ID_CPU), 4);
	assert_int_equal(assoc.max_jobs, 2);
	assert_int_equal(assoc.max_wall, 30);
	assert_string_equal(assoc.qos, "high");
}

static void begin_class(struct world *world, const char *policy)
{
	world_add_account(world, "cs", "root");
	enroll(world, "stu", "cs", "cs");
	world_add_user(world, "old", "cs");
	world_apply(world, policy);
}

static void a_class_that_ends_keeps_its_limits_and_closes_recorded_assocs_only(void **state)
{
	struct world *world = *state;

	begin_class(world, SITE CLASS);
	world_apply(world, SITE CLASS_ENDED);
	assert_class_limits(world, "stu");
	assert_class_limits(world, "old");
	assert_int_equal(world_cap(world, NULL, "cs", TRES_ID_CPU), 40);
	assert_int_equal(world_assoc(world, "stu", "cs")->grp_submit_jobs, 0);
	assert_int_equal(world_assoc(world, "stu", "cs")->grp_jobs, COUNT_UNSET);
	assert_int_equal(world_assoc(world, "old", "cs")->grp_submit_jobs, COUNT_UNSET);
}

static void a_closed_assoc_keeps_what_it_inherited_when_its_account_moves_on(void **state)
{
	struct world *world = *state;

	begin_class(world, SITE CLASS);
	world_apply(world, SITE);
	assert_class_limits(world, "stu");
	assert_int_equal(world_cap(world, "old", "cs", TRES_ID_CPU), 64);
	assert_int_equal(in_force(world, "old", "cs").max_jobs, 50);

	/* Once it is open, nothing of that is left. */
	grant_record_drop(world->owned, world_assoc(world, "stu", "cs"));
	world_apply(world, SITE);
	for (struct setting value = VALUE_START;
	     value_next((struct holder){.assoc = world_assoc(world, "stu", "cs")}, &value);)
		assert_int_equal(value.field, FIELD_GRP_TRES);
	assert_int_equal(world_cap(world, "stu", "cs", TRES_ID_CPU), 64);
}

static void a_line_that_returns_does_not_open_an_assoc_by_itself(void **state)
{
	struct world *world = *state;

	begin_class(world, SITE CLASS);
	world_apply(world, SITE CLASS_ENDED);
	world_apply(world, SITE CLASS);
	assert_int_equal(world_assoc(world, "stu", "cs")->grp_submit_jobs, 0);
}

static void an_account_that_loses_its_guests_goes_on_following_the_policy(void **state)
{
	struct world *world = *state;

	begin_class(world,
	            SITE "GroupName=cs Account=cs Until=2027-05-31\nAccountName=cs GrpJobs=5\n");
	world_apply(world,
	            "ClusterName=c1 UserCap=cpu=99\nGroupName=cs Account=cs Until=2027-01-14\n");
	assert_int_equal(world_cap(world, "old", "cs", TRES_ID_CPU), 99);
	assert_int_equal(world_assoc(world, NULL, "cs")->grp_jobs, COUNT_UNSET);
}

static void the_default_leaves_a_closed_assoc_but_not_a_blocked_one(void **state)
{
	struct world *world = *state;

	begin_class(world, SITE CLASS);
	world_add_account(world, "lab", "root");
	world_add_user(world, "stu", "lab");
	world_assoc(world, "stu", "cs")->is_default = true;
	world_apply(world, SITE CLASS "AccountName=cs Blocked=why\n");
	assert_false(world_assoc(world, "stu", "lab")->is_default);
	world_apply(world, SITE CLASS_ENDED);
	assert_true(world_assoc(world, "stu", "lab")->is_default);
}

/* As commit does, up to a crash: some values are only intended, and some never read back. */
static void carry_out_in_part(struct world *world, uint64_t *seed)
{
	const struct plan *plan = world_plan(world);

	plan_update_records(plan, world->owned);
	for (size_t i = 0; i < plan->changes.count; i++) {
		const struct change *change = &plan->changes.items[i];
		const uint32_t stage = random_below(seed, 4);

		if (stage >= 1)
			ownership_intend(world->owned, change->holder, &change->before,
			                 &change->after, change->original);
		if (stage >= 2)
			world_write(world, change);
		if (stage >= 3)
			ownership_settle(world->owned, change->holder, &change->after);
	}
}

static char *describe(const struct world *world)
{
	struct names lines = {0};

	for (size_t i = 0; i < world->database->assoc_count; i++) {
		const struct holder holder = {.assoc = &world->database->assocs[i]};

		for (struct setting value = VALUE_START; value_next(holder, &value);)
			names_add_line(&lines, "%s %s=%s %s", holder_label(holder).text,
			               value_name(&value, &world->database->tres).text,
			               value_label(&value).text,
			               ownership_covers(world->owned, holder, &value) ? "ours"
			                                                              : "by hand");
	}

	char *text = names_join(&lines, "\n");

	names_clear(&lines);
	return text;
}

static void set_by_hand(struct world *world, const char *user, uint64_t *seed)
{
	static const struct setting values[] = {
		{.field = FIELD_GRP_JOBS},
		{.field = FIELD_GRP_SUBMIT_JOBS},
		{.field = FIELD_MAX_SUBMIT_JOBS},
		{.field = FIELD_GRP_TRES_RUN_MINS, .tres_id = TRES_ID_NODE},
		{.field = FIELD_MAX_TRES_PER_NODE, .tres_id = TRES_ID_CPU}};

	for (size_t i = 0; i < COUNT_OF(values); i++) {
		struct setting value = values[i];

		value.number = UINT64_C(7) * random_below(seed, 3);
		if (random_below(seed, 2))
			value_put_assoc(world->database, world_assoc(world, user, "lab"), &value);
	}
}

static void block_and_lift(struct world *world, uint64_t seed)
{
	static const char *const bases[] = {
		"", SITE, "UserName=ada MaxSubmitJobsPerUser=0\nAccountName=lab GrpJobs=0\n",
		"UserName=ada MaxSubmitJobsPerUser=9\nAccountName=lab GrpJobs=3 "
		"GrpSubmitJobs=30\n"};
	const char *base = bases[random_below(&seed, COUNT_OF(bases))];

	world_add_account(world, "lab", "root");
	world_add_user(world, "ada", "lab");
	world_qos(world, "long")->flags = random_below(&seed, 2) ? "UsageFactorSafe" : NULL;
	set_by_hand(world, "ada", &seed);
	set_by_hand(world, NULL, &seed);
	world_apply(world, base);

	char *before = describe(world);

	for (int round = 0; round < 8; round++) {
		const bool user = random_below(&seed, 2), account = random_below(&seed, 2);
		char *policy = must_format("%s%s%s", base, user ? "UserName=ada Blocked=x\n" : "",
		                           account ? "AccountName=lab Blocked=x\n" : "");

		world_set_policy(world, policy);
		carry_out_in_part(world, &seed);
		if (random_below(&seed, 2)) {
			world_apply(world, policy);
			assert_true(!user || !world_assoc(world, "ada", "lab")->grp_jobs);
			assert_true(!account || !world_assoc(world, NULL, "lab")->grp_submit_jobs);
		}
		free(policy);
	}
	world_apply(world, base);

	char *after = describe(world);

	assert_string_equal(after, before);
	free(after);
	free(before);
}

static void lifting_a_block_restores_each_value_and_its_owner_whatever_crashes(void **state)
{
	for (uint64_t seed = 1; seed <= 500; seed++) {
		world_enter(state);
		block_and_lift(*state, seed);
		world_leave(state);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(a_class_that_ends_keeps_its_limits_and_closes_recorded_assocs_only),
		WORLD_TEST(a_closed_assoc_keeps_what_it_inherited_when_its_account_moves_on),
		WORLD_TEST(a_line_that_returns_does_not_open_an_assoc_by_itself),
		WORLD_TEST(an_account_that_loses_its_guests_goes_on_following_the_policy),
		WORLD_TEST(the_default_leaves_a_closed_assoc_but_not_a_blocked_one),
		cmocka_unit_test(
			lifting_a_block_restores_each_value_and_its_owner_whatever_crashes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
