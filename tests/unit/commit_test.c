/* What commit() decides between its calls to the daemons. tests/e2e/faults_commit.bats and
 * faults_writes.bats have the calls. */
#include "common/plan/steps.h"

#include "common/base/text.h"
#include "common/state/ownership.h"
#include "tests/unit/plan_kit.h"

static struct steps steps;

/* The steps for a cap that goes from 8, which steward wrote, to 16, for ada and bob. */
static void plan_raise(struct world *world)
{
	world_add_user(world, "ada", "root");
	world_add_user(world, "bob", "root");
	world_apply(world, "ClusterName=c1 CapScope=association UserCap=cpu=8");
	world_set_policy(world, "ClusterName=c1 CapScope=association UserCap=cpu=16");
	steps = steps_of(&world_plan(world)->changes);
	assert_int_equal(steps.count, 2);
}

static int leave(void **state)
{
	free(steps.items);
	steps = (struct steps){0};
	return world_leave(state);
}

static bool owns_cap(const struct world *world, uint64_t cpus)
{
	return ownership_covers(world->owned,
	                        (struct holder){.assoc = world_assoc(world, "ada", "root")},
	                        &(struct setting){FIELD_GRP_TRES, TRES_ID_CPU, .number = cpus});
}

static void a_value_that_changed_since_the_plan_is_not_overwritten(void **state)
{
	struct world *world = *state;

	plan_raise(world);
	world_set_cap(world, "ada", "root", TRES_ID_CPU, 4);
	assert_false(step_is_as_planned(&steps.items[0], world->database, world->owned));
	assert_false(step_is_as_planned(&steps.items[0], world->database, NULL));
	assert_true(step_is_as_planned(&steps.items[1], world->database, world->owned));
}

static void an_association_that_was_made_anew_is_another(void **state)
{
	struct world *world = *state;

	plan_raise(world);
	world_assoc(world, "ada", "root")->id += 100;
	assert_false(step_is_as_planned(&steps.items[0], world->database, world->owned));
}

static void a_value_that_is_no_longer_on_record_is_overwritten_only_to_adopt(void **state)
{
	struct world *world = *state;
	struct store *empty = ownership_create("");

	plan_raise(world);
	assert_false(step_is_as_planned(&steps.items[0], world->database, empty));
	assert_true(step_is_as_planned(&steps.items[0], world->database, NULL));
	store_destroy(empty);
}

static void what_someone_else_has_added_is_not_added_again(void **state)
{
	struct world *world = *state;

	world_set_policy(world, "AccountName=bio Parent=root");
	steps = steps_of(&world_plan(world)->changes);
	assert_true(step_is_as_planned(steps.items, world->database, world->owned));
	world_add_account(world, "bio", "root");
	assert_false(step_is_as_planned(steps.items, world->database, world->owned));
}

static void both_values_are_stewards_until_the_new_one_is_read_back(void **state)
{
	struct world *world = *state;
	const struct step *step;
	struct error why;

	plan_raise(world);
	step = &steps.items[0];
	assert_false(owns_cap(world, 16));
	step_intend(step, world->owned);
	assert_true(owns_cap(world, 8) && owns_cap(world, 16));

	step_settle(step, world->database, world->owned);
	assert_true(owns_cap(world, 8) && owns_cap(world, 16));
	assert_false(step_was_stored(step, world->database, &why));
	assert_contains(why.text, "did not store GrpTRES");
	assert_contains(why.text, "user ada in root (p.conf:1)");

	world_write(world, step->changes);
	step_settle(step, world->database, world->owned);
	assert_true(!owns_cap(world, 8) && owns_cap(world, 16));
	assert_true(step_was_stored(step, world->database, &why));
}

static void an_addition_or_removal_counts_only_if_it_is_read_back(void **state)
{
	struct world *world = *state;
	const struct site_assoc ada = {.user = "ada", .account = "root"};
	struct change change = {CHANGE_ADD, {.assoc = &ada}, .after = value_unset(FIELD_PARENT, 0)};
	const struct step step = {&change, .count = 1};
	struct error why;

	assert_false(step_was_stored(&step, world->database, &why));
	assert_contains(why.text, "reported success, but did not add user ada");
	world_add_user(world, "ada", "root");
	assert_true(step_was_stored(&step, world->database, &why));
	change.kind = CHANGE_REMOVE;
	assert_false(step_was_stored(&step, world->database, &why));
	assert_contains(why.text, "did not remove user ada");
}

static void a_block_goes_first_and_equal_values_share_a_call(void **state)
{
	struct world *world = *state;
	char order[128] = "";

	world_add_account(world, "bio", "root");
	world_add_user(world, "ada", "bio");
	world_add_user(world, "bob", "bio");
	world_add_user(world, "cy", "bio");
	world_set_policy(world, "AccountName=bio UserCap=cpu=8 GrpTRES=cpu=64\n"
	                        "UserName=bob UserCap=cpu=9 Blocked=why\n");
	steps = steps_of(&world_plan(world)->changes);
	steps_sort(&steps);
	for (const struct step *step = steps.items; step < steps.items + steps.count; step++) {
		const struct site_assoc *assoc = step->changes->holder.assoc;

		if (assoc)
			text_append(order, sizeof(order), "%s%s%s",
			            step > steps.items && steps_share_call(step - 1, step) ? "+"
			                                                                   : " ",
			            assoc->user ? assoc->user : assoc->account,
			            step->changes->is_for_access ? ":0" : "");
	}
	assert_string_equal(order, " bob:0 bio ada+cy bob");
}

/* Each letter is a step that adds an association for the user of that name. */
static size_t half_of(const char *users)
{
	struct {
		char name[2];
		struct site_assoc assoc;
		struct change change;
		struct step step;
	} all[8] = {0};
	struct step *list[8];

	for (size_t i = 0; users[i]; i++) {
		all[i].name[0] = users[i];
		all[i].assoc.user = all[i].name;
		all[i].change = (struct change){CHANGE_ADD, .holder.assoc = &all[i].assoc};
		all[i].step = (struct step){&all[i].change, .count = 1};
		list[i] = &all[i].step;
		assert_true(step_may_be_refused_for_another(list[i]));
	}
	return steps_half(list, strlen(users));
}

static void a_refused_call_is_halved_between_users(void **state)
{
	(void)state;
	assert_int_equal(half_of("abcdef"), 3);
	assert_int_equal(half_of("abbbbc"), 5);
	assert_int_equal(half_of("abbbbb"), 1);
	assert_int_equal(half_of("aaA"), 3);
	assert_int_equal(half_of("a"), 1);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, world_enter, leave)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_value_that_changed_since_the_plan_is_not_overwritten),
		TEST(an_association_that_was_made_anew_is_another),
		TEST(a_value_that_is_no_longer_on_record_is_overwritten_only_to_adopt),
		TEST(what_someone_else_has_added_is_not_added_again),
		TEST(both_values_are_stewards_until_the_new_one_is_read_back),
		TEST(an_addition_or_removal_counts_only_if_it_is_read_back),
		TEST(a_block_goes_first_and_equal_values_share_a_call),
		TEST(a_refused_call_is_halved_between_users),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
