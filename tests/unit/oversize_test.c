#include <string.h>

#include "common/limits/job_limits.h"
#include "tests/unit/hook_kit.h"

#define JOB(...) ((struct job_request){.uid = ADA, __VA_ARGS__})

static int enter_capped(void **state)
{
	stage_enter(state);
	stage_member(*state, "ada", ADA, "lab", NULL)->qos = "fast,normal";
	stage_policy(*state, "\nAccountName=lab UserCap=cpu=40,gres/gpu=0");
	return 0;
}
#define CAPPED_TEST(test) cmocka_unit_test_setup_teardown(test, enter_capped, stage_leave)

static enum action action_on(struct stage *stage, struct job_request request)
{
	return stage_submit(stage, request)->action;
}

static const char *refusal_of(struct stage *stage, struct job_request request)
{
	assert_int_equal(action_on(stage, request), ACTION_REFUSE_OVERSIZE);
	return stage->verdict.message;
}

static const struct tres_set *cpus(struct stage *stage, uint64_t amount)
{
	return site_intern_tres(stage->site, &(struct tres_amount){TRES_ID_CPU, amount}, 1);
}

static void a_refusal_gives_the_request_the_rule_and_the_next_step(void **state)
{
	struct stage *stage = *state;

	assert_int_equal(action_on(stage, JOB(.size.tasks = 40)), ACTION_PASS);
	assert_string_equal(
		refusal_of(stage, JOB(.size.tasks = 41)),
		"41 CPUs requested, but your cap on c1 is 40 (account lab). Ask for 40 or fewer.");
	assert_string_equal(stage->verdict.policy_line, "p.conf:2");
	assert_contains(refusal_of(stage, JOB(.size = {.nodes = 3, .exclusive = true})),
	                "Drop --exclusive and ask for 40 or fewer, or take at most 2 nodes.");
	assert_contains(refusal_of(stage, JOB(.size.tres_per_job = "gres/gpu:1")),
	                "1 GPU requested, but your cap on c1 is 0 (account lab). Ask your "
	                "cluster's admins.");
	stage_nodes(stage, "threads", 48, 3, 48000, 0);
	assert_contains(refusal_of(stage, JOB(.partitions = "threads", .size.tasks = 40)),
	                "Ask for at most 13 cores, which are 39 CPUs.");
	assert_contains(refusal_of(stage, JOB(.partitions = "threads", .size.tasks = 42)),
	                "Ask for 39 or fewer.");
}

static void one_partition_of_a_list_with_room_is_enough(void **state)
{
	stage_nodes(*state, "big", 64, 1, 64000, 0);
	refusal_of(*state, JOB(.partitions = "big", .size.exclusive = true));
	assert_int_equal(action_on(*state, JOB(.partitions = "big,std", .size.exclusive = true)),
	                 ACTION_PASS);
}

static void a_qos_that_overrides_the_cap_stops_the_refusal(void **state)
{
	stage_qos(*state, "fast")->grp_tres = cpus(*state, 1000);
	refusal_of(*state, JOB(.size.tasks = 41));
	assert_int_equal(action_on(*state, JOB(.qos = "normal,fast", .size.tasks = 41)),
	                 ACTION_PASS);
	assert_int_equal(stage_update(*state, JOB(.size.tasks = 41))->action, ACTION_PASS);
	refusal_of(*state, JOB(.qos = "fast", .size.tres_per_job = "gres/gpu:1"));
	stage_partition(*state, "amd")->qos = "fast";
	assert_int_equal(action_on(*state, JOB(.partitions = "amd", .size.tasks = 41)),
	                 ACTION_PASS);
	stage_qos(*state, "normal")->limit_factor = "2";
	assert_int_equal(action_on(*state, JOB(.size.tasks = 41)), ACTION_PASS);
}

static void only_the_limit_in_force_refuses(void **state)
{
	struct stage *stage = *state;
	struct site_assoc *assoc = &stage->site->assocs[stage->site->account_count];

	assoc->grp_tres = cpus(stage, 50);
	assert_int_equal(action_on(stage, JOB(.size.tasks = 50)), ACTION_PASS);
	assert_contains(refusal_of(stage, JOB(.size.tasks = 51)), "is 50 (set by an admin)");
	assoc->grp_tres = cpus(stage, 10);
	stage->progress = POLICY_IN_TRANSIT;
	assert_int_equal(action_on(stage, JOB(.size.tasks = 40)), ACTION_PASS);
	stage->site->config.enforces_limits = false;
	assert_int_equal(action_on(stage, JOB(.size.tasks = 60)), ACTION_PASS);
	stage->site->config.enforces_limits = true;
	assoc->grp_tres = NULL;
	assert_int_equal(action_on(stage, JOB(.size.tasks = 60)), ACTION_PASS);
}

static void a_cap_that_is_being_raised_refuses_only_what_is_above_the_new_one(void **state)
{
	struct stage *stage = *state;

	stage->site->assocs[stage->site->account_count].grp_tres = cpus(stage, 10);
	stage->progress = POLICY_IN_TRANSIT;
	assert_int_equal(action_on(stage, JOB(.size.tasks = 41)), ACTION_REFUSE_OVERSIZE);
	assert_int_equal(action_on(stage, JOB(.size.tasks = 40)), ACTION_PASS);
}

static void the_gpus_of_whole_nodes_draw_a_warning(void **state)
{
	stage_nodes(*state, "gpu", 16, 1, 16000, 4);
	assert_int_equal(action_on(*state, JOB(.partitions = "gpu", .size.exclusive = true)),
	                 ACTION_PEND_OVERSIZE);
	assert_string_equal(
		((struct stage *)*state)->verdict.message,
		"this job will probably never start: 4 GPUs requested with --exclusive, "
		"but your cap on c1 is 0 (account lab). Drop --exclusive. Partition std has room "
		"for it (-p).");
}

static void components_add_up_by_association(void **state)
{
	struct tally tally = {0};

	stage_member(*state, "ada", ADA, "art", NULL);
	stage_policy(*state, "ClusterName=c1 UserCap=cpu=10,node=1");
	assert_int_equal(action_on(*state, JOB(.size.tasks = 6, .tally = &tally)), ACTION_PASS);
	/* The rows of the snapshot move between two components. */
	stage_account(*state, "aaa", "root");
	assert_int_equal(action_on(*state, JOB(.account = "art", .size.tasks = 6, .tally = &tally)),
	                 ACTION_PASS);
	assert_int_equal(action_on(*state, JOB(.size.tasks = 4, .tally = &tally)), ACTION_PASS);
	assert_contains(refusal_of(*state, JOB(.tally = &tally)),
	                "11 CPUs requested (10 by the components before this one)");
}

static void an_update_is_held_against_the_largest_cap(void **state)
{
	stage_member(*state, "ada", ADA, "art", NULL);
	stage_policy(*state,
	             "ClusterName=c1 UserCap=cpu=0,gres/gpu=0\nAccountName=art UserCap=cpu=8");
	assert_int_equal(stage_update(*state, JOB(.size.cpus = 8))->action, ACTION_PASS);
	assert_contains(stage_update(*state, JOB(.size.cpus = 9))->message, "is 8 (account art)");
	assert_int_equal(stage_update(*state, JOB(.size.tres_per_node = "gres/gpu:1"))->action,
	                 ACTION_REFUSE_OVERSIZE);
	stage_policy(*state, "ClusterName=c1 UserCap=cpu=0,node=0,mem=0,billing=0");
	assert_int_equal(stage_update(*state, JOB())->action, ACTION_PASS);
}

static void with_pend_nothing_is_refused(void **state)
{
	stage_policy(*state, "ClusterName=c1 UserCap=cpu=4 Oversize=pend");
	assert_int_equal(action_on(*state, JOB(.size.cpus = 5)), ACTION_PEND_OVERSIZE);
	assert_int_equal(stage_update(*state, JOB(.size.cpus = 5))->action, ACTION_PASS);
}

static void two_names_with_different_caps_refuse_nothing(void **state)
{
	stage_member(*state, "ada2", ADA, "lab", NULL);
	stage_policy(*state, "UserName=ada UserCap=cpu=8\nUserName=ada2 UserCap=cpu=4");
	assert_int_equal(action_on(*state, JOB(.size.cpus = 8)), ACTION_PASS);
}

static struct site_assoc *ada_in(struct stage *stage, const char *account)
{
	return &stage->site->assocs[site_find_assoc(stage->site, "ada", account, NULL) -
	                            stage->site->assocs];
}

static void only_the_first_limit_factor_scales_the_cap(void **state)
{
	stage_qos(*state, "normal")->limit_factor = "2";
	assert_contains(refusal_of(*state, JOB(.size.tasks = 81)),
	                "is 80 (account lab; 40 times the LimitFactor of a QOS)");
	stage_qos(*state, "fast")->limit_factor = "0.5";
	stage_partition(*state, "std")->qos = "fast";
	assert_int_equal(action_on(*state, JOB(.size.tasks = 20)), ACTION_PASS);
	assert_contains(refusal_of(*state, JOB(.size.tasks = 21)), "Ask for 20 or fewer.");
}

static void a_job_without_a_time_gets_one_that_fits(void **state)
{
	enum { TIB = 1024 * 1024 };
	struct stage *stage = *state;
	const struct job_request large = JOB(.size.memory_per_node = 4 * TIB);

	stage_policy(stage, "UserName=ada MaxTRESMinsPerJob=mem=6291456000");
	ada_in(stage, "lab")->grp_tres = NULL;
	ada_in(stage, "lab")->max_tres_mins_per_job = site_intern_tres(
		stage->site, &(struct tres_amount){TRES_ID_MEM, UINT64_C(100) * TIB * 60}, 1);
	stage_partition(stage, "std")->max_time = 7 * 24 * 60;
	assert_int_equal(stage_submit(stage, large)->time_limit, 25 * 60);
	assert_int_equal(stage->verdict.action, ACTION_PASS);
	stage_partition(stage, "std")->max_time = 60;
	assert_int_equal(stage_submit(stage, large)->time_limit, 0);
	stage_partition(stage, "std")->max_time = 0;
	stage_partition(stage, "std")->has_default_time = true;
	stage_partition(stage, "std")->default_time = 26 * 60;
	assert_int_equal(stage_submit(stage, large)->time_limit, 25 * 60);
	stage_partition(stage, "std")->default_time = 0;
	assert_int_equal(stage_submit(stage, large)->time_limit, 0);
}

static void advice_leads_only_where_the_job_would_start(void **state)
{
	struct stage *stage = *state;
	const struct job_request job = JOB(.size.tasks = 41);

	stage_member(stage, "ada", ADA, "art", NULL);
	stage_qos(stage, "fast")->grp_tres = cpus(stage, 1000);
	stage_partition(stage, "amd")->qos = "fast";
	assert_contains(refusal_of(stage, job),
	                "account art has room for it (-A). Partition amd has room");
	stage_qos(stage, "fast")->min_tres_per_job =
		site_intern_tres(stage->site, &(struct tres_amount){STAGE_GPU, 1}, 1);
	assert_null(strstr(refusal_of(stage, job), "amd"));
	ada_in(stage, "art")->grp_tres = cpus(stage, 8);
	assert_null(strstr(refusal_of(stage, job), "room"));
	ada_in(stage, "art")->grp_tres = NULL;
	ada_in(stage, "art")->max_jobs = 0;
	assert_null(strstr(refusal_of(stage, job), "room"));
	ada_in(stage, "art")->max_jobs = COUNT_UNSET;
	ada_in(stage, "art")->grp_tres_mins = cpus(stage, 1000000);
	assert_null(strstr(refusal_of(stage, job), "room"));
}

static uint64_t random_limit(uint64_t *seed)
{
	return random_below(seed, 3) ? AMOUNT_UNSET : 1 + random_below(seed, 16);
}

/* The hook reads a snapshot and explain a site, so each has a reader of its own for the one rule.
 */
static void the_hook_and_explain_agree_on_random_sites(void **state)
{
	static const enum field of_qos[] = {
		FIELD_GRP_TRES,         FIELD_MAX_TRES_PER_USER, FIELD_MAX_TRES_PER_ACCOUNT,
		FIELD_MAX_TRES_PER_JOB, FIELD_MAX_TRES_PER_NODE, FIELD_MAX_TRES_MINS_PER_JOB,
		FIELD_MAX_WALL};
	static const char *const factors[] = {NULL, NULL, "0.5", "1", "2"};
	struct stage *stage = *state;
	struct site *site = stage->site;
	uint64_t seed = 1;
	int refused = 0;

#define FOR_ONE_JOB "MaxTRESPerJob=cpu=1 MaxTRESPerNode=cpu=1 MaxTRESMinsPerJob=cpu=1 MaxWall=1"
#define OF_QOS FOR_ONE_JOB " GrpTRES=cpu=1 MaxTRESPerUser=cpu=1 MaxTRESPerAccount=cpu=1"
	stage_policy(stage,
	             "UserName=ada UserCap=cpu=1 " FOR_ONE_JOB "\nAccountName=lab GrpTRES=cpu=1\n"
	             "QOSName=normal " OF_QOS "\nQOSName=fast " OF_QOS);
	for (int round = 0; round < 2000; round++) {
		for (size_t i = 0; i < COUNT_OF(of_qos); i++) {
			struct setting value =
				value_unset(of_qos[i], field_is_tres(of_qos[i]) ? TRES_ID_CPU : 0);

			for (size_t k = 0; k < site->qos_count; k++) {
				value.number =
					random_below(&seed, 2) ? random_limit(&seed) : AMOUNT_UNSET;
				value_put_qos(site, &site->qos[k], &value);
				site->qos[k].limit_factor =
					factors[random_below(&seed, COUNT_OF(factors))];
				site->qos[k].flags = random_below(&seed, 2) ? "OverPartQOS" : NULL;
			}
			for (size_t k = 0; k < site->assoc_count; k++) {
				value.number = random_limit(&seed);
				if (strcmp(site->assocs[k].account, "lab") == 0)
					value_put_assoc(site, &site->assocs[k], &value);
			}
		}
		stage_partition(stage, "std")->qos = random_below(&seed, 3) ? "fast" : NULL;

		const uint32_t count = 1 + (uint32_t)random_below(&seed, 8),
			       minutes = 1 + (uint32_t)random_below(&seed, 3);
		const struct job job = {.partitions = "std",
		                        .qos = "normal",
		                        .time_limit = minutes,
		                        .requested = cpus(stage, count)};
		struct job_limit limit;
		const bool never_starts =
			job_limit_everywhere(&(struct queued_job){site, &job, ada_in(stage, "lab")},
		                             job_limit_is_never_met, &limit);

		assert_int_equal(action_on(stage, JOB(.size = {.cpus_per_task = count,
		                                               .minutes = minutes,
		                                               .has_time_limit = true})),
		                 never_starts ? ACTION_REFUSE_OVERSIZE : ACTION_PASS);
		refused += never_starts;
	}
	assert_true(refused >= 400 && refused <= 1600);
}

/* The hook starts from the options, and explain from the sums that slurmctld makes of them. */
static void the_hook_and_explain_count_the_same_cpus_on_random_nodes(void **state)
{
	struct stage *stage = *state;
	struct site_partition *partition = stage_partition(stage, "std");
	uint64_t seed = 1;
	int refused = 0;

	for (int round = 0; round < 1000; round++) {
		partition->nodes.count = 0;
		for (uint64_t kinds = 1 + random_below(&seed, 3); kinds; kinds--)
			stage_nodes(stage, "std", 12 * (1 + (uint32_t)random_below(&seed, 3)),
			            1 + (uint32_t)random_below(&seed, 4), 16000, 0)
				->count = 1 + (uint32_t)random_below(&seed, 3);

		const uint32_t nodes = 1 + (uint32_t)random_below(&seed, 4);
		const uint32_t tasks = nodes + (uint32_t)random_below(&seed, 8);
		const bool exclusive = random_below(&seed, 2);
		const struct tres_amount sums[] = {{TRES_ID_CPU, tasks}, {TRES_ID_NODE, nodes}};
		const struct job job = {.partitions = "std",
		                        .qos = "normal",
		                        .exclusive = exclusive,
		                        .requested = site_intern_tres(stage->site, sums, 2)};
		struct job_limit limit;

		stage_policy(stage, label_of("AccountName=lab UserCap=cpu=%d",
		                             1 + (int)random_below(&seed, exclusive ? 64 : 16))
		                            .text);

		const bool never_starts = job_limit_everywhere(
			&(struct queued_job){stage->site, &job, ada_in(stage, "lab")},
			job_limit_is_never_met, &limit);

		assert_int_equal(action_on(stage, JOB(.size = {.nodes = nodes,
		                                               .tasks = tasks,
		                                               .exclusive = exclusive})),
		                 never_starts ? ACTION_REFUSE_OVERSIZE : ACTION_PASS);
		refused += never_starts;
	}
	assert_true(refused >= 200 && refused <= 800);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CAPPED_TEST(a_refusal_gives_the_request_the_rule_and_the_next_step),
		CAPPED_TEST(one_partition_of_a_list_with_room_is_enough),
		CAPPED_TEST(a_qos_that_overrides_the_cap_stops_the_refusal),
		CAPPED_TEST(only_the_limit_in_force_refuses),
		CAPPED_TEST(a_cap_that_is_being_raised_refuses_only_what_is_above_the_new_one),
		CAPPED_TEST(the_gpus_of_whole_nodes_draw_a_warning),
		CAPPED_TEST(components_add_up_by_association),
		CAPPED_TEST(an_update_is_held_against_the_largest_cap),
		CAPPED_TEST(only_the_first_limit_factor_scales_the_cap),
		CAPPED_TEST(a_job_without_a_time_gets_one_that_fits),
		CAPPED_TEST(advice_leads_only_where_the_job_would_start),
		CAPPED_TEST(the_hook_and_explain_agree_on_random_sites),
		CAPPED_TEST(the_hook_and_explain_count_the_same_cpus_on_random_nodes),
		CAPPED_TEST(with_pend_nothing_is_refused),
		CAPPED_TEST(two_names_with_different_caps_refuse_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
