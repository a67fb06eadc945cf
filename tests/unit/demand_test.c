#include "tests/unit/hook_kit.h"

#include <sys/param.h>

#include "plugins/decide/asked.h"
#include "plugins/decide/demand.h"

/* Rows of the stage's TRES. */
enum { CPU, MEM, NODE, BILLING, GPU, A100, LICENSE, TRES_COUNT };

#define SIZE(...) ((struct job_size){__VA_ARGS__})

static struct demand demand_on(struct stage *stage, const char *name, const struct job_size *size)
{
	const struct snapshot *snap = stage_snapshot(stage);
	const uint32_t row = snapshot_find(snap, TABLE_PARTITIONS, span_of(name));

	return demand_of(snap, snapshot_row(snap, TABLE_PARTITIONS, row), true, size);
}

static uint64_t least(struct stage *stage, const char *partition, uint32_t tres,
                      struct job_size size)
{
	const struct demand demand = demand_on(stage, partition, &size);

	return demand_least(&demand, tres).amount;
}

static void lists_are_read_in_every_spelling(void **state)
{
	static const struct {
		const char *list, *name;
		uint64_t count;
	} cases[] = {
		{"gres:gpu:2", "gpu", 2},
		{"gres/gpu:2", "gpu", 2},
		{"cpu=4,gres/gpu=2", "gpu", 2},
		{"gres/gpu", "gpu", 1},
		{"gres/gpu:a100", "gpu:a100", 1},
		{"gres/gpu:a100=3", "gpu", 3},
		{"gres/gpu:a100:1,gres/gpu:t4:2", "gpu", 3},
		{"gres/gpu:a100:1,gres/gpu:t4:2", "gpu:a100", 1},
		{"gres/gpu:4", "gpu:a100", 0},
		{"gres/gpu:2080ti", "gpu", 1},
		{"gres/gpu:1g.5gb:2", "gpu:1g.5gb", 2},
		{"gres/gpu:4,gres/gpu:1", "gpu", 1},
		{"gres/gpumem:9,gres/gpu:0", "gpu", 0},
		{"gres/gpu:+0", "gpu", 0},
		{"gres/gpu:", "gpu", 0},
		{"gres/scratch:2G", "scratch", UINT64_C(2) << 30},
		{"gres/gpu:99999999999999999999999T", "gpu", NEED_MOST},
		{NULL, "gpu", 0},
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		if (asked_gres(cases[i].list, cases[i].name) != cases[i].count)
			fail_msg("%s in case %zu", cases[i].name, i);
	assert_int_equal(asked_licenses("sim,cad:4;sim:2", "sim"), 3);
	assert_int_equal(asked_licenses("sim@db:2", "sim@db"), 2);
	assert_int_equal(asked_licenses("sim:4|cad:1", "sim"), 0);
}

static void cpus_follow_from_tasks_and_nodes(void **state)
{
	assert_int_equal(least(*state, "std", CPU, SIZE(0)), 1);
	assert_int_equal(least(*state, "std", CPU, SIZE(.no_nodes = true)), 0);
	assert_int_equal(least(*state, "std", CPU,
	                       SIZE(.nodes = 2, .tasks_per_node = 4, .cpus_per_task = 3)),
	                 24);
	assert_int_equal(
		least(*state, "std", CPU, SIZE(.nodes = 2, .tasks = 3, .tasks_per_node = 4)), 3);
	assert_int_equal(
		least(*state, "std", CPU, SIZE(.nodes = 2, .tasks = 64, .overcommit = true)), 2);
	assert_int_equal(least(*state, "std", NODE, SIZE(.tasks = 17)), 2);
	assert_int_equal(least(*state, "std", NODE, SIZE(.tasks = 3, .cpus_per_task = 9)), 3);
	assert_int_equal(least(*state, "std", NODE, SIZE(.tasks = 5, .tasks_per_node = 2)), 3);
}

static void whole_cores_and_nodes_are_those_that_could_take_the_job(void **state)
{
	struct stage *stage = *state;

	stage_nodes(stage, "big", 64, 2, 64000, 4);
	assert_int_equal(least(stage, "big", CPU, SIZE(.tasks = 3)), 4);
	assert_int_equal(least(stage, "big", CPU, SIZE(.tasks = 3, .threads_per_core = 1)), 6);
	stage_nodes(stage, "big", 8, 1, 8000, 0);
	assert_int_equal(least(stage, "big", CPU, SIZE(.tasks = 3)), 3);
	assert_int_equal(least(stage, "big", CPU, SIZE(.exclusive = true, .nodes = 2)), 16);
	assert_int_equal(least(stage, "big", CPU, SIZE(.exclusive = true, .cpus_per_task = 9)), 64);
	assert_int_equal(least(stage, "big", CPU, SIZE(.exclusive = true, .memory_per_node = 9000)),
	                 64);
	assert_int_equal(
		least(stage, "big", CPU, SIZE(.exclusive = true, .tres_per_job = "gres/gpu:1")),
		64);
	assert_int_equal(least(stage, "big", CPU, SIZE(.exclusive = true, .sets_core_spec = true)),
	                 1);
	assert_int_equal(least(stage, "big", CPU, SIZE(.exclusive = true, .nodes = 5)), 4 * 8 + 64);
	stage_partition(stage, "big")->exclusive = true;
	assert_int_equal(least(stage, "big", CPU, SIZE(0)), 8);
}

static void gpus_count_and_bring_cpus_and_memory(void **state)
{
	stage_nodes(*state, "gpu", 32, 1, 64000, 4);
	assert_int_equal(least(*state, "gpu", GPU, SIZE(.nodes = 3, .tres_per_node = "gres/gpu:2")),
	                 6);
	assert_int_equal(
		least(*state, "gpu", A100, SIZE(.tasks = 3, .tres_per_task = "gres/gpu:a100:1")),
		3);
	assert_int_equal(least(*state, "gpu", GPU, SIZE(.tres_per_socket = "gres/gpu:2")), 2);
	assert_int_equal(least(*state, "gpu", GPU, SIZE(.tasks = 6, .tasks_per_gpu = 2)), 3);
	assert_int_equal(least(*state, "gpu", NODE, SIZE(.tres_per_job = "gres/gpu:9")), 3);
	assert_int_equal(least(*state, "gpu", CPU,
	                       SIZE(.tres_per_job = "gres/gpu:2", .cpus_per_tres = "gres/gpu:5")),
	                 10);
	assert_int_equal(
		least(*state, "gpu", MEM,
	              SIZE(.tres_per_job = "gres/gpu:2", .memory_per_tres = "gres/gpu:700")),
		1400);
	assert_int_equal(least(*state, "gpu", MEM, SIZE(.tres_per_job = "gres/gpu:2")), 0);
}

static void memory_follows_the_request_or_the_partition(void **state)
{
	struct stage *stage = *state;

	assert_int_equal(least(stage, "std", MEM, SIZE(.tasks = 4)), 400);
	assert_int_equal(least(stage, "std", MEM, SIZE(.nodes = 2, .memory_per_node = 300)), 600);
	assert_int_equal(least(stage, "std", MEM, SIZE(.nodes = 2, .all_memory = true)), 32000);
	stage_partition(stage, "std")->max_memory = (struct memory_rule){500, true, true};
	assert_int_equal(least(stage, "std", CPU, SIZE(.memory_per_node = 2100)), 5);
	assert_int_equal(least(stage, "std", CPU, SIZE(.tasks = 2, .memory_per_cpu = 1100)), 6);
	assert_int_equal(least(stage, "std", MEM, SIZE(.tasks = 2, .memory_per_cpu = 1100)), 2200);
	stage->site->config.allocates_memory = false;
	assert_int_equal(least(stage, "std", MEM, SIZE(.memory_per_node = 300)), 0);
}

static void billing_follows_the_weights(void **state)
{
	struct stage *stage = *state;
	const struct job_size size = {.tasks = 3, .memory_per_node = 5120, .licenses = "sim:1"};

	assert_int_equal(least(stage, "std", BILLING, size), 3);
	stage_partition(stage, "std")->billing_weights = "CPU=1.5,Mem=0.5G,license/sim=0.25";
	assert_int_equal(least(stage, "std", BILLING, size), 7);
	stage->site->config.bills_largest = true;
	assert_int_equal(least(stage, "std", BILLING, size), 4);
	stage_partition(stage, "std")->billing_weights = "CPU=10";
	assert_int_equal(least(stage, "std", BILLING, size), 30);
	stage_partition(stage, "std")->billing_weights = "CPU=9,Mem=-1";
	assert_int_equal(least(stage, "std", BILLING, size), 0);
}

/* Lays a random job out on random nodes, and words a request that this layout would satisfy. */
static struct job_size lay_out(struct stage *stage, uint64_t *seed, uint64_t given[TRES_COUNT])
{
	const struct node_shapes *shapes = &stage_partition(stage, "any")->nodes;
	const uint32_t nodes = 1 + random_below(seed, 3), per_task = 1 + random_below(seed, 4);
	struct job_size size = {.cpus_per_task = per_task, .exclusive = !random_below(seed, 4)};

	size.memory_per_cpu = UINT64_C(10) * random_below(seed, 3);
	size.all_memory = !size.memory_per_cpu;
	for (uint32_t i = 0; i < nodes; i++) {
		const struct node_shape *node =
			&shapes->items[random_below(seed, (uint32_t)shapes->count)];
		const uint32_t tasks = 1 + random_below(seed, node->cpus / per_task);
		const uint32_t cpus = size.exclusive
		                              ? node->cpus
		                              : roundup(tasks * per_task, node->cpus / node->cores);

		size.tasks += tasks;
		size.tasks_per_node = MAX(size.tasks_per_node, tasks);
		given[CPU] += cpus;
		given[MEM] += size.all_memory ? node->memory : cpus * size.memory_per_cpu;
	}
	given[NODE] = nodes;
	given[BILLING] = given[CPU];
	size.nodes = random_below(seed, nodes + 1);
	size.tasks_per_node *= random_below(seed, 2);
	return size;
}

static void no_layout_gives_less_than_the_least(void **state)
{
	size_t exact = 0;

	for (uint64_t round = 1; round <= 5000; round++) {
		uint64_t seed = round, given[TRES_COUNT] = {0};

		stage_enter(state);
		for (uint32_t kinds = 1 + random_below(&seed, 3); kinds; kinds--) {
			const uint32_t threads = 1 + random_below(&seed, 4),
				       cores = 4 + random_below(&seed, 8);

			stage_nodes(*state, "any", cores * threads, threads,
			            1000 + random_below(&seed, 9000), 0);
		}

		const struct job_size size = lay_out(*state, &seed, given);
		const struct demand demand = demand_on(*state, "any", &size);

		for (uint32_t tres = 0; tres < TRES_COUNT; tres++)
			if (demand_least(&demand, tres).amount > given[tres])
				fail_msg("too much of TRES %u with seed %u", tres, (unsigned)round);
		exact += demand_least(&demand, CPU).amount == given[CPU];
		stage_leave(state);
	}
	assert_true(exact > 2500);
}

static void the_largest_numbers_do_not_wrap(void **state)
{
	const char *const many = "gres/gpu:18446744073709551615";
	const struct job_size size = {
		.nodes = UINT32_MAX,
		.tasks_per_node = UINT16_MAX,
		.cpus_per_task = UINT16_MAX,
		.memory_per_cpu = UINT64_MAX >> 1,
		.tres_per_node = many,
		.cpus_per_tres = many,
	};

	stage_partition(*state, "std")->billing_weights = "CPU=1e30";
	for (uint32_t tres = CPU; tres <= GPU; tres++)
		assert_true(least(*state, "std", tres, size) >= UINT32_MAX);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lists_are_read_in_every_spelling),
		STAGE_TEST(cpus_follow_from_tasks_and_nodes),
		STAGE_TEST(whole_cores_and_nodes_are_those_that_could_take_the_job),
		STAGE_TEST(gpus_count_and_bring_cpus_and_memory),
		STAGE_TEST(memory_follows_the_request_or_the_partition),
		STAGE_TEST(billing_follows_the_weights),
		cmocka_unit_test(no_layout_gives_less_than_the_least),
		STAGE_TEST(the_largest_numbers_do_not_wrap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
