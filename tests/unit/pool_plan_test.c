/* Seeded random pools, held against a plain model of who gets which value. */
#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/site/qos.h"
#include "tests/unit/plan_kit.h"

enum { ROUNDS = 300, ACCOUNTS = 4, USERS = 4 };

static const char *const accounts[ACCOUNTS] = {"a0", "a1", "a2", "a3"};
static const char *const users[USERS] = {"u0", "u1", "u2", "u3"};

/* A cap of 0 stands for no line, and a parent of ACCOUNTS for root. */
struct model {
	unsigned pool, by_account[ACCOUNTS], by_user[USERS], parent[ACCOUNTS];
	bool member[USERS][ACCOUNTS];
	char policy[1024];
};

static unsigned random_cap(uint64_t *seed)
{
	return random_below(seed, 3) ? 0 : 4 + 4 * random_below(seed, 4);
}

static struct model build_random_site(struct world *world, uint64_t seed)
{
	struct model model = {.pool = 8, .policy = "PartitionName=amd UserCap=cpu=8\n"};

	world->cluster->config.job_submit_plugins = "steward";
	world->cluster->config.enforces_limits = true;
	for (unsigned i = 0; i < ACCOUNTS; i++) {
		const unsigned parent = random_below(&seed, i + 1);

		model.parent[i] = parent == i ? ACCOUNTS : parent;
		world_add_account(world, accounts[i], parent == i ? "root" : accounts[parent]);
		if ((model.by_account[i] = random_cap(&seed)))
			text_append(model.policy, sizeof(model.policy),
			            "AccountName=%s Pool=amd UserCap=cpu=%u\n", accounts[i],
			            model.by_account[i]);
	}
	for (unsigned i = 0; i < USERS; i++) {
		for (unsigned j = 0; j < ACCOUNTS; j++)
			if ((model.member[i][j] = i == j || !random_below(&seed, 4)))
				world_add_user(world, users[i], accounts[j]);
		if ((model.by_user[i] = random_cap(&seed)))
			text_append(model.policy, sizeof(model.policy),
			            "UserName=%s Pool=amd UserCap=cpu=%u\n", users[i],
			            model.by_user[i]);
	}
	return model;
}

static unsigned inherited(const struct model *model, unsigned account)
{
	while (account < ACCOUNTS && !model->by_account[account])
		account = model->parent[account];
	return account < ACCOUNTS ? model->by_account[account] : model->pool;
}

static unsigned cap_in_model(const struct model *model, unsigned user)
{
	unsigned largest = 0;

	for (unsigned i = 0; i < ACCOUNTS; i++)
		if (model->member[user][i] && inherited(model, i) > largest)
			largest = inherited(model, i);
	return model->by_user[user] ? model->by_user[user] : largest;
}

static uint64_t cpus_of(const struct world *world, const char *qos)
{
	return tres_set_get(world_qos(world, qos)->max_tres_per_user, TRES_ID_CPU);
}

/* Returns how many associations have an exception QOS. */
static size_t assert_as_in_model(const struct world *world, const struct model *model)
{
	size_t exceptions = 0;

	assert_int_equal(cpus_of(world, "steward-c1-amd"), model->pool);
	for (unsigned i = 0; i < USERS * ACCOUNTS; i++) {
		if (!model->member[i / ACCOUNTS][i % ACCOUNTS])
			continue;

		const struct site_assoc *assoc =
			world_assoc(world, users[i / ACCOUNTS], accounts[i % ACCOUNTS]);
		const unsigned cap = cap_in_model(model, i / ACCOUNTS);
		const char *copies = assoc->exception_qos ? assoc->exception_qos : "";

		/* An association's limit would count the other partition too. */
		assert_int_equal(tres_set_get(assoc->grp_tres, TRES_ID_CPU), AMOUNT_UNSET);
		if ((*copies != '\0') != (cap != model->pool))
			fail_msg("%s in %s has \"%s\" for a cap of %u under:\n%s", assoc->user,
			         assoc->account, copies, cap, model->policy);
		exceptions += *copies != '\0';
		for (struct span name; text_next_item(&copies, &name);) {
			char *copy = must_format("%.*s", SPAN_ARGS(name));

			assert_int_equal(cpus_of(world, copy), cap);
			free(copy);
		}
	}
	return exceptions;
}

static void each_user_gets_the_largest_inherited_value(void **state)
{
	size_t exceptions = 0;

	for (uint64_t seed = 1; seed <= ROUNDS; seed++) {
		world_enter(state);

		struct world *world = *state;
		const struct model model = build_random_site(world, seed);

		world_apply(world, model.policy);
		world->cluster->partitions[1].qos = "steward-c1-amd";
		world_apply(world, model.policy);
		exceptions += assert_as_in_model(world, &model);

		/* slurm.conf still names the QOS, so it must stay. */
		world_apply(world, "");
		assert_int_equal(cpus_of(world, "steward-c1-amd"), AMOUNT_UNSET);
		world_leave(state);
	}
	assert_true(exceptions > ROUNDS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_user_gets_the_largest_inherited_value),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
