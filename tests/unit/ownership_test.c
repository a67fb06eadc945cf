/* Whose a value is: by example, and over random histories of edits, hand changes and crashes. */
#include "common/state/ownership.h"

#include <unistd.h>

#include "common/base/text.h"
#include "common/policy/inheritance.h"
#include "tests/unit/plan_kit.h"

#define CPU(user) world_cap(world, user, "root", TRES_ID_CPU)

static void each_tres_has_its_own_owner(void **state)
{
	struct world *world = *state;

	world_add_user(world, "ada", "root");
	world_add_user(world, "bob", "root");
	world_set_cap(world, "ada", "root", TRES_ID_CPU, 8);
	world_apply(world, "ClusterName=c1 UserCap=cpu=8,node=2");
	world_set_cap(world, "bob", "root", TRES_ID_NODE, 3);
	world_apply(world, "ClusterName=c1 UserCap=cpu=16,node=3");
	assert_int_equal(CPU("ada"), 8);
	assert_int_equal(CPU("bob"), 16);
	world_apply(world, "");
	assert_int_equal(CPU("ada"), 8);
	assert_int_equal(world_cap(world, "ada", "root", TRES_ID_NODE), AMOUNT_UNSET);
	assert_int_equal(CPU("bob"), AMOUNT_UNSET);
	assert_int_equal(world_cap(world, "bob", "root", TRES_ID_NODE), 3);
}

static void adopting_takes_only_what_a_line_speaks_of(void **state)
{
	struct world *world = *state;

	world_add_user(world, "ada", "root");
	world_add_user(world, "bob", "root");
	world_set_cap(world, "ada", "root", TRES_ID_CPU, 8);
	world_set_cap(world, "bob", "root", TRES_ID_CPU, 5);
	world_set_cap(world, "bob", "root", TRES_ID_NODE, 1);
	world->options.adopt = true;
	world_apply(world, "ClusterName=c1 UserCap=cpu=8");
	world->options.adopt = false;
	world_apply(world, "ClusterName=c1 UserCap=cpu=9");
	assert_int_equal(CPU("ada"), 9);
	assert_int_equal(CPU("bob"), 9);
	assert_int_equal(world_cap(world, "bob", "root", TRES_ID_NODE), 1);
}

static void a_lost_record_is_rebuilt_once(void **state)
{
	struct world *world = *state;
	struct error err;
	void *scratch;

	assert_int_equal(scratch_enter(&scratch), 0);
	world_add_user(world, "ada", "root");
	world_add_user(world, "bob", "root");
	world_set_cap(world, "bob", "root", TRES_ID_CPU, 5);
	world_apply(world, "ClusterName=c1 UserCap=cpu=8");
	assert_true(store_commit(world->owned, &err));
	assert_int_equal(unlink("state/owned"), 0);
	assert_true(store_refresh(world->owned, &err));

	world_apply(world, "");
	world_apply(world, "ClusterName=c1 UserCap=cpu=8");
	assert_says(&world->plan->problems, "apply --adopt");
	assert_says(&world->plan->problems, "user bob in root has GrpTRES cpu=5");
	world_apply(world, "ClusterName=c1 UserCap=cpu=5");
	world_apply(world, "ClusterName=c1 UserCap=cpu=6");
	assert_int_equal(CPU("ada"), 6);
	assert_int_equal(CPU("bob"), 5);
	assert_int_equal(scratch_leave(&scratch), 0);
}

/* Records the intent for its values, as a commit does before it adds the association. */
static struct site_assoc filled_assoc(struct world *world, const char *user)
{
	struct addition addition = {.assoc = site_assoc_blank()};

	addition.assoc.user = user;
	addition.assoc.account = "root";
	plan_destroy(world->plan);
	world->plan = plan_create(&(struct plan_input){world->view,
	                                               world->database,
	                                               world->cluster,
	                                               world->owned,
	                                               {.has_some_users = true},
	                                               &addition,
	                                               .addition_count = 1});

	const struct changes *changes = &world->plan->changes;

	assert_int_equal(changes->items[0].kind, CHANGE_ADD);
	for (const struct change *change = changes->items + 1;
	     change < changes->items + changes->count; change++)
		if (change->holder.assoc == changes->items[0].holder.assoc)
			ownership_intend(world->owned, change->holder, &change->before,
			                 &change->after, NULL);
	return *changes->items[0].holder.assoc;
}

static size_t records_to_write(const struct plan *plan)
{
	size_t count = 0;

	for (size_t i = 0; i < plan->update_count; i++)
		count += plan->updates[i].entry != NULL;
	return count;
}

static void a_new_assoc_is_born_as_the_plan_wants_it(void **state)
{
	struct world *world = *state;

	world_apply(world, "ClusterName=c1 UserCap=cpu=8 MaxJobsPerUser=5 UserFairshare=parent\n"
	                   "UserName=ada MaxJobsPerUser=unlimited QOS+=high DefaultQOS=high");

	const size_t before = store_entries(world->owned)->count;
	filled_assoc(world, "never-added");

	const struct site_assoc ada = filled_assoc(world, "ada");
	site_add_assoc(world->database, &ada);
	site_sort(world->database);
	assert_int_equal(world_plan(world)->changes.count, 0);
	assert_int_equal(world->plan->kept.count, 0);
	assert_int_equal(records_to_write(world->plan), 5);
	world_carry_out(world);
	assert_int_equal(records_to_write(world_plan(world)), 0);
	assert_int_equal(store_entries(world->owned)->count, before + 5);

	world_set_cap(world, "ada", "root", TRES_ID_NODE, 1);

	const struct site_assoc by_hand = ownership_hand_set(world->owned, world->database,
	                                                     world_assoc(world, "ada", "root"));

	assert_int_equal(tres_set_count(by_hand.grp_tres), 1);
	assert_int_equal(by_hand.grp_tres->items[0].id, TRES_ID_NODE);
	assert_int_equal(by_hand.shares, COUNT_UNSET);
}

enum { ACCOUNTS = 5, USERS = 3, ROWS = ACCOUNTS * (USERS + 1), SLOTS = 4 };

static const char *const accounts[ACCOUNTS] = {"root", "a1", "a2", "a3", "a4"};
static const char *const users[USERS + 1] = {"u0", "u1", "u2", NULL};
static const struct setting slots[SLOTS] = {
	{.field = FIELD_GRP_TRES, .tres_id = TRES_ID_CPU},
	{.field = FIELD_GRP_TRES, .tres_id = TRES_ID_GPU},
	{.field = FIELD_MAX_JOBS},
	{.field = FIELD_FAIRSHARE},
};

struct history {
	struct world *world;
	uint64_t seed;
	uint64_t by_hand[ROWS][SLOTS]; /* 0: not set by hand */
};

static struct site_assoc *assoc_at(const struct history *history, unsigned assoc)
{
	return world_assoc(history->world, users[assoc / ACCOUNTS], accounts[assoc % ACCOUNTS]);
}

static uint64_t value_at(const struct history *history, unsigned assoc, unsigned slot)
{
	const struct holder holder = {.assoc = assoc_at(history, assoc)};

	return value_read(holder, slots[slot].field, slots[slot].tres_id).number;
}

static void print_random_keys(FILE *out, uint64_t *seed)
{
	static const char *const caps[] = {"cpu=2", "cpu=3,gres/gpu=2", "gres/gpu=4",
	                                   "cpu=unlimited"};
	static const char *const counts[] = {"2", "3", "unlimited"};

	fprintf(out, " UserCap=%s", caps[random_below(seed, COUNT_OF(caps))]);
	if (random_below(seed, 2))
		fprintf(out, " MaxJobsPerUser=%s", counts[random_below(seed, COUNT_OF(counts))]);
	if (random_below(seed, 2))
		fprintf(out, " UserFairshare=%u", 1 + random_below(seed, 3));
	fputc('\n', out);
}

static void edit_policy(struct history *history)
{
	uint64_t *seed = &history->seed;
	const bool moves = random_below(seed, 2);
	char *text;
	size_t size;
	FILE *out = must_have(open_memstream(&text, &size));

	fprintf(out, "ClusterName=c%u CapQOS=%s", 1 + random_below(seed, 2), moves ? "yes" : "no");
	print_random_keys(out, seed);
	for (unsigned i = 1; i < ACCOUNTS; i++) {
		/* The site began the other way up. */
		if (moves)
			fprintf(out, "AccountName=%s Parent=%s\n", accounts[i],
			        accounts[(i + 1 + random_below(seed, ACCOUNTS - i)) % ACCOUNTS]);
		if (random_below(seed, 4) == 0)
			fprintf(out, "InvestmentName=i%u Account=%s Amount=2500\n", i, accounts[i]);
		if (random_below(seed, 3) == 0) {
			fprintf(out, "AccountName=%s QOS+=high", accounts[i]);
			print_random_keys(out, seed);
		}
	}
	fprintf(out, "UserName=%s", users[random_below(seed, USERS)]);
	print_random_keys(out, seed);
	fclose(out);
	world_set_policy(history->world, text);
	free(text);
}

/* Numbers are few, so that they often equal the policy's. Only a value that steward has written
 * there, or is just writing, cannot be told from its own. */
static void change_by_hand(struct history *history)
{
	const unsigned assoc = random_below(&history->seed, ROWS);
	const unsigned slot = random_below(&history->seed, SLOTS);
	struct setting value = slots[slot];

	value.number = 2 + random_below(&history->seed, 4);
	if (ownership_covers(history->world->owned,
	                     (struct holder){.assoc = assoc_at(history, assoc)}, &value))
		return;
	value_put_assoc(history->world->database, assoc_at(history, assoc), &value);
	history->by_hand[assoc][slot] = value.number;
}

/* The steps of a batch, of which only the first few happen. */
static void apply_until_crash(struct history *history)
{
	struct world *world = history->world;
	const struct changes *changes = &world_plan(world)->changes;
	size_t steps = random_below(&history->seed, 3 * changes->count + 1);

	assert_int_equal(world->plan->errors.count, 0);
	plan_update_records(world->plan, world->owned);
	for (size_t i = 0; steps && i < changes->count; i++, steps--)
		ownership_intend(world->owned, changes->items[i].holder, &changes->items[i].before,
		                 &changes->items[i].after, changes->items[i].original);
	for (size_t i = 0; steps && i < changes->count; i++, steps--)
		world_write(world, &changes->items[i]);
	for (size_t i = 0; steps && i < changes->count; i++, steps--)
		ownership_settle(world->owned, changes->items[i].holder, &changes->items[i].after);
}

/* What Slurm makes of the associations must be what the policy says, wherever no hand is in the
 * way. */
static void assert_policy_in_force(const struct history *history)
{
	const struct world *world = history->world;
	struct limits *limits = limits_create(world->view, world->cluster, world->database);

	for (unsigned i = 0; i < ACCOUNTS * USERS; i++) {
		const struct site_assoc *assoc = assoc_at(history, i), *source = assoc;
		const struct user_limits *wanted =
			limits_for(limits, assoc->user, assoc->account, NULL);
		unsigned at = i;

		if (!history->by_hand[i][0])
			assert_int_equal(
				value_at(history, i, 0),
				limits_get(wanted, FIELD_MAX_TRES_PER_USER, TRES_ID_CPU).number);
		while (source->max_jobs == COUNT_UNSET && site_parent(world->database, source)) {
			source = site_parent(world->database, source);
			at = ACCOUNTS * USERS +
			     (unsigned)(source - world->database->assocs + 1) % ACCOUNTS;
		}
		if (!history->by_hand[at][2])
			assert_int_equal(source->max_jobs >= COUNT_LARGEST ? AMOUNT_UNSET
			                                                   : source->max_jobs,
			                 limits_get(wanted, FIELD_MAX_JOBS_PER_USER, 0).number);
	}
	limits_destroy(limits);
}

static void apply_whole(struct history *history)
{
	struct world *world = history->world;

	world_plan(world);
	world_carry_out(world);
	assert_int_equal(world_plan(world)->changes.count, 0);
	plan_update_records(world->plan, world->owned);
	assert_int_equal(world_plan(world)->update_count, 0);
	assert_policy_in_force(history);
}

static void assert_hand_values_stand(const struct history *history, bool and_no_others)
{
	for (unsigned assoc = 0; assoc < ROWS; assoc++)
		for (unsigned slot = 0; slot < SLOTS; slot++)
			if (history->by_hand[assoc][slot])
				assert_int_equal(value_at(history, assoc, slot),
				                 history->by_hand[assoc][slot]);
			else if (and_no_others)
				assert_int_equal(value_at(history, assoc, slot), AMOUNT_UNSET);
}

static void live_through(struct history *history)
{
	static void (*const events[])(struct history *) = {
		edit_policy,       edit_policy,       change_by_hand, change_by_hand,
		apply_until_crash, apply_until_crash, apply_whole};
	struct world *world = history->world;

	for (unsigned i = 1; i < ACCOUNTS; i++)
		world_add_account(world, accounts[i], accounts[i - 1]);
	for (unsigned i = 0; i < ACCOUNTS * USERS; i++)
		world_add_user(world, users[i / ACCOUNTS], accounts[i % ACCOUNTS]);
	edit_policy(history);
	for (unsigned i = 0; i < 40; i++) {
		events[random_below(&history->seed, COUNT_OF(events))](history);
		assert_hand_values_stand(history, false);
	}
	world_apply(world, "");
	assert_hand_values_stand(history, true);
	for (unsigned i = 1; i < ACCOUNTS; i++)
		assert_string_equal(world_assoc(world, NULL, accounts[i])->parent, accounts[i - 1]);
	assert_int_equal(store_entries(world->owned)->count, 0);
}

static void no_history_loses_a_hand_value_or_leaves_one_of_stewards(void **state)
{
	for (uint64_t seed = 1; seed <= 300; seed++) {
		world_enter(state);
		live_through(&(struct history){.world = *state, .seed = seed});
		world_leave(state);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(each_tres_has_its_own_owner),
		WORLD_TEST(adopting_takes_only_what_a_line_speaks_of),
		WORLD_TEST(a_lost_record_is_rebuilt_once),
		WORLD_TEST(a_new_assoc_is_born_as_the_plan_wants_it),
		cmocka_unit_test(no_history_loses_a_hand_value_or_leaves_one_of_stewards),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
