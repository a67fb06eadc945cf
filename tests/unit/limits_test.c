/* Values and inheritance, by example and against a plain model. */
#include "common/policy/inheritance.h"

#include "common/base/text.h"
#include "tests/unit/plan_kit.h"

static struct limits *limits_of(struct world *world, const char *policy)
{
	world_set_policy(world, policy);
	return limits_create(world->view, world->cluster, world->database);
}

static void caps_come_in_slurms_units(void **state)
{
	static const struct {
		const char *cap;
		uint32_t tres_id;
		uint64_t amount;
	} cases[] = {
		{"cpu=32", TRES_ID_CPU, 32},
		{"cpu=0", TRES_ID_CPU, 0},
		{"core=8", TRES_ID_CPU, 16},
		{"cpu=25%", TRES_ID_CPU, 32},
		{"cpu=10%", TRES_ID_CPU, 12},
		{"cpu=0.01%", TRES_ID_CPU, 1},
		{"cpu=unlimited", TRES_ID_CPU, AMOUNT_UNSET},
		{"mem=2G", TRES_ID_MEM, 2048},
		{"mem=50%", TRES_ID_MEM, 131072},
		{"node=50%", TRES_ID_NODE, 2},
		{"billing=10%", TRES_ID_BILLING, 20},
		{"gres/gpu=25%", TRES_ID_GPU, 2},
		{"gres/gpu:a100=50%", TRES_ID_A100, 1},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char *policy = must_format("ClusterName=c1 UserCap=%s", cases[i].cap);
		struct limits *limits = limits_of(*state, policy);
		const struct setting cap = limits_get(limits_for(limits, "ada", "root", NULL),
		                                      FIELD_MAX_TRES_PER_USER, cases[i].tres_id);

		assert_int_equal(cap.number, cases[i].amount);
		assert_non_null(cap.origin);
		assert_int_equal(limits_problems(limits)->count, 0);
		limits_destroy(limits);
		free(policy);
	}
}

static void job_counts_follow_the_nodes(void **state)
{
	struct node_shape shapes[] = {{.count = 100, .cpus = 64, .cores = 32},
	                              {.count = 20, .cpus = 8, .cores = 8}};
	const struct node_shapes nodes = {shapes, 2}, none = {0};
	const struct limit_rule per_node = {.kind = QUANTITY_PER_NODE, .number = 1024};
	const struct limit_rule per_core = {.kind = QUANTITY_PER_CORE, .number = 2};
	const struct limit_rule per_cpu = {.kind = QUANTITY_PER_CPU, .number = 1};
	const struct limit_rule huge = {.kind = QUANTITY_PER_CPU, .number = INT32_MAX};

	(void)state;
	assert_int_equal(limits_count(&per_node, &nodes).number, 122880);
	assert_int_equal(limits_count(&per_core, &nodes).number, 6720);
	assert_int_equal(limits_count(&per_cpu, &nodes).number, 6560);
	assert_int_equal(limits_count(&huge, &nodes).number, COUNT_LARGEST);
	assert_int_equal(limits_count(&per_node, &none).number, 1024);
}

static void rules_that_cannot_hold_are_named(void **state)
{
	struct world *world = *state;

	*ARRAY_ADD(world->cluster->nodes.items, world->cluster->nodes.count) =
		(struct node_shape){.count = 1, .cpus = 8, .cores = 8};

	struct limits *limits = limits_of(world, "ClusterName=c1 UserCap=gres/fpga=1\n"
	                                         "AccountName=root UserCap=core=4\n"
	                                         "AccountName=elsewhere UserCap=gres/tpu=1\n"
	                                         "UserName=stranger UserCap=core=1\n");

	assert_int_equal(limits_problems(limits)->count, 2);
	assert_says(limits_problems(limits), "p.conf:1: cluster c1 does not track gres/fpga");
	assert_says(limits_problems(limits), "AccountingStorageTRES=gres/fpga");
	assert_int_equal(limits_errors(limits)->count, 1);
	assert_says(limits_errors(limits), "p.conf:2: core=");
	limits_destroy(limits);
}

static void a_future_account_inherits_from_where_it_will_be(void **state)
{
	struct world *world = *state;

	world_add_account(world, "science", "root");

	struct limits *limits = limits_of(world, "ClusterName=c1 UserCap=cpu=8\n"
	                                         "AccountName=science UserCap=cpu=16\n");

	assert_int_equal(limits_for(limits, "ada", "new", NULL)->caps[0].number, 8);
	assert_int_equal(limits_for(limits, "ada", "new", "science")->caps[0].number, 16);
	assert_ptr_equal(limits_for(limits, "ada", "science", NULL),
	                 limits_for(limits, "bob", "Science", NULL));
	assert_int_equal(limits_for(limits, "root", "science", NULL)->cap_count, 0);
	limits_destroy(limits);
}

enum { ACCOUNTS = 6, USERS = 3, KEYS = 4, RANKS = 4, UNLIMITED = 9 };
enum { DEFAULT_CLUSTER = ACCOUNTS + USERS, THIS_CLUSTER, SUBJECTS };

/* What each line sets, by subject, rank and key; 0 is nothing. Account 0 is root. */
struct model {
	unsigned parent[ACCOUNTS];
	unsigned value[SUBJECTS][RANKS][KEYS], line[SUBJECTS][RANKS][KEYS];
	unsigned line_count;
};

static const char *const account_names[] = {"root", "a1", "a2", "a3", "a4", "a5"};
static const char *const user_names[] = {"u0", "u1", "u2"};

static void print_line(FILE *out, unsigned subject, const char *scope, unsigned key, unsigned value)
{
	static const char *const keys[] = {"UserCap=cpu", "UserCap=gres/gpu", "MaxJobsPerUser",
	                                   "MaxSubmitJobsPerUser"};

	if (subject < ACCOUNTS)
		fprintf(out, "AccountName=%s", account_names[subject]);
	else if (subject < DEFAULT_CLUSTER)
		fprintf(out, "UserName=%s", user_names[subject - ACCOUNTS]);
	else
		fprintf(out, "ClusterName=%s", subject == THIS_CLUSTER ? "c1" : "DEFAULT");
	fprintf(out, " %s %s=", scope, keys[key]);
	if (value == UNLIMITED)
		fputs("unlimited\n", out);
	else
		fprintf(out, "%u\n", value);
}

static void add_random_line(struct model *model, uint64_t *seed, FILE *out)
{
	static const char *const scopes[RANKS] = {"", "Cluster=c1,c3", "Until=2027-01-15",
	                                          "Cluster=c1 From=2027-01-15"};
	const unsigned subject = random_below(seed, SUBJECTS), key = random_below(seed, KEYS);
	const unsigned rank = random_below(seed, RANKS) & (subject < DEFAULT_CLUSTER ? 3 : 2);
	const unsigned value = 1 + random_below(seed, UNLIMITED);

	if (model->value[subject][rank][key])
		return;
	print_line(out, subject, scopes[rank], key, value);
	model->value[subject][rank][key] = value;
	model->line[subject][rank][key] = ++model->line_count;
}

static char *random_policy(struct model *model, uint64_t *seed)
{
	char *text;
	size_t size;
	FILE *out = must_have(open_memstream(&text, &size));

	for (unsigned lines = random_below(seed, 40); lines; lines--)
		add_random_line(model, seed, out);
	fputs("ClusterName=c2 UserCap=cpu=99\n"
	      "UserName=u0 Cluster=c2 Until=2027-01-20 MaxJobsPerUser=99\n"
	      "UserName=u1 Cluster=c9 UserCap=cpu=99\n",
	      out);
	fclose(out);
	return text;
}

static bool model_has(const struct model *model, unsigned subject, unsigned key, unsigned found[2])
{
	for (unsigned rank = RANKS; rank--;) {
		found[0] = model->value[subject][rank][key];
		found[1] = model->line[subject][rank][key];
		if (found[0])
			return true;
	}
	return false;
}

static void assert_as_in_model(const struct model *model, unsigned user, unsigned account,
                               unsigned key, struct setting limit)
{
	unsigned found[2];
	bool set = model_has(model, ACCOUNTS + user, key, found);

	for (; !set && account; account = model->parent[account])
		set = model_has(model, account, key, found);
	set = set || model_has(model, 0, key, found) ||
	      model_has(model, THIS_CLUSTER, key, found) ||
	      model_has(model, DEFAULT_CLUSTER, key, found);
	assert_int_equal(limit.number, set && found[0] != UNLIMITED ? found[0] : AMOUNT_UNSET);
	assert_int_equal(limit.origin ? limit.origin->line : 0, found[1]);
}

static void check_random_site(struct world *world, uint64_t seed)
{
	struct model model = {0};

	for (unsigned i = 1; i < ACCOUNTS; i++) {
		model.parent[i] = random_below(&seed, i);
		world_add_account(world, account_names[i], account_names[model.parent[i]]);
	}

	char *policy = random_policy(&model, &seed);
	struct limits *limits = limits_of(world, policy);

	for (unsigned i = 0; i < 30; i++) {
		const unsigned user = random_below(&seed, USERS),
			       account = random_below(&seed, ACCOUNTS);
		const struct user_limits *got =
			limits_for(limits, user_names[user], account_names[account], NULL);

		assert_as_in_model(&model, user, account, 0,
		                   limits_get(got, FIELD_MAX_TRES_PER_USER, TRES_ID_CPU));
		assert_as_in_model(&model, user, account, 1,
		                   limits_get(got, FIELD_MAX_TRES_PER_USER, TRES_ID_GPU));
		assert_as_in_model(&model, user, account, 2,
		                   limits_get(got, FIELD_MAX_JOBS_PER_USER, 0));
		assert_as_in_model(&model, user, account, 3,
		                   limits_get(got, FIELD_MAX_SUBMIT_JOBS_PER_USER, 0));
	}
	limits_destroy(limits);
	free(policy);
}

static void inheritance_agrees_with_a_plain_model(void **state)
{
	for (uint64_t seed = 1; seed <= 500; seed++) {
		world_enter(state);
		check_random_site(*state, seed);
		world_leave(state);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(caps_come_in_slurms_units),
		cmocka_unit_test(job_counts_follow_the_nodes),
		WORLD_TEST(rules_that_cannot_hold_are_named),
		WORLD_TEST(a_future_account_inherits_from_where_it_will_be),
		cmocka_unit_test(inheritance_agrees_with_a_plain_model),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
