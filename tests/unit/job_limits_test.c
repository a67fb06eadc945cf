#include "common/base/text.h"
#include "common/site/viewer.h"
#include "common/waiting/limit_wording.h"
#include "common/waiting/plan_effects.h"
#include "common/waiting/queue.h"
#include "tests/unit/plan_kit.h"

/* ada's job of 4 CPUs and an hour, in lab, which is below science. */
struct scene {
	struct world *world;
	struct site *site;
	struct job job;
	struct queued_job queued;
};

static const struct tres_set *cpus(struct site *site, uint64_t count)
{
	const struct tres_amount amounts[] = {{TRES_ID_CPU, count}, {TRES_ID_NODE, 1}};

	return site_intern_tres(site, amounts, COUNT_OF(amounts));
}

static void set_scene(struct scene *scene, struct world *world)
{
	struct site *site = world->database;

	world_add_account(world, "science", "root");
	world_add_account(world, "lab", "science");
	world_add_user(world, "ada", "lab");
	site->config.enforces_limits = true;
	ARRAY_ADD(site->partitions, site->partition_count)->name = "regular";
	ARRAY_ADD(site->partitions, site->partition_count)->name = "amd";
	*ARRAY_ADD(site->partitions[0].nodes.items, site->partitions[0].nodes.count) =
		(struct node_shape){.count = 1, .cpus = 32, .usable_cpus = 32, .cores = 16};
	*scene = (struct scene){world, site,
	                        .job = {.id = 7,
	                                .uid = 1001,
	                                .account = "lab",
	                                .partitions = "regular",
	                                .qos = "normal",
	                                .time_limit = 60,
	                                .requested = cpus(site, 4)}};
	scene->queued = (struct queued_job){site, &scene->job, world_assoc(world, "ada", "lab")};
}

static void fill(struct scene *scene, const char *user, const char *account, uint64_t cap,
                 uint64_t in_use)
{
	const struct holder holder = {.assoc = world_assoc(scene->world, user, account)};

	world_set_cap(scene->world, user, account, TRES_ID_CPU, cap);
	usage_add(scene->site, (struct usage_key){.holder = holder})->tres =
		cpus(scene->site, in_use);
}

static struct job_limit applied(struct scene *scene, const char *reason)
{
	struct job_limit limit;

	scene->job.reason = reason;
	assert_true(job_limit_applied(&scene->queued, &limit));
	return limit;
}

static void each_spelling_of_a_reason_has_its_field(void **state)
{
	static const struct {
		const char *reason;
		enum field field;
		const char *tres;
	} samples[] = {
		{"AssocGrpCpuLimit", FIELD_GRP_TRES, "cpu"},
		{"AssocGrpCPUMinutesLimit", FIELD_GRP_TRES_MINS, "cpu"},
		{"AssocGrpMemRunMinutes", FIELD_GRP_TRES_RUN_MINS, "mem"},
		{"AssocGrpJobsLimit", FIELD_GRP_JOBS, NULL},
		{"AssocMaxSubmitJobLimit", FIELD_MAX_SUBMIT_JOBS, NULL},
		{"QOSGrpMemoryMinutes", FIELD_GRP_TRES_MINS, "mem"},
		{"QOSMaxUnknownPerNode", FIELD_MAX_TRES_PER_NODE, "fs/disk"},
		{"QOSMinCpuNotSatisfied", FIELD_MIN_TRES_PER_JOB, "cpu"},
		{"MaxBBRunMinsPerAccount", FIELD_MAX_TRES_RUN_MINS_PER_ACCOUNT, "bb/lua"},
	};
	static const char *const others[] = {NULL,
	                                     "",
	                                     "Priority",
	                                     "MaxMemPerLimit",
	                                     "QOSNotAllowed",
	                                     "AssocGrp",
	                                     "AssocGrpCpuLimited"};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(samples); i++) {
		const struct tres_kind tres = {.name = samples[i].tres};

		assert_true(reason_is_limit(samples[i].reason));
		for (enum field field = 0; field < FIELD_COUNT; field++)
			assert_int_equal(reason_fits(samples[i].reason, field,
			                             samples[i].reason[0] != 'A',
			                             tres.name ? &tres : NULL),
			                 field == samples[i].field);
	}
	for (size_t i = 0; i < COUNT_OF(others); i++)
		assert_false(reason_is_limit(others[i]));
}

static void every_field_that_stops_a_job_has_a_reason(void **state)
{
	(void)state;
	for (enum field field = 0; field < FIELD_COUNT; field++) {
		if (!field_is_ceiling(field))
			continue;
		assert_int_equal(reason_pattern(field, false) != NULL,
		                 fields[field].on_assoc != ASSOC_NO);
		assert_int_equal(reason_pattern(field, true) != NULL,
		                 fields[field].on_qos != QOS_NO);
	}
}

static struct label all_tested(const struct job_holders *job, enum field field, uint32_t tres_id)
{
	struct label all = {""};

	for (struct tested_limit limit = {.field = field, .tres_id = tres_id};
	     limit_next(job, &limit);)
		text_append(all.text, sizeof(all.text), "%s: %u;", holder_label(limit.holder).text,
		            (unsigned)limit.value);
	return all;
}

static void the_example_of_the_rule_holds(void **state)
{
	struct scene scene;

	set_scene(&scene, *state);

	struct site_qos *of_partition = world_qos(*state, "high"),
			*own = world_qos(*state, "normal");
	const struct job_holders job = {scene.site, scene.queued.assoc, of_partition, own};

	of_partition->max_tres_per_user = cpus(scene.site, 16);
	of_partition->grp_jobs = 100;
	own->max_tres_per_user = cpus(scene.site, 4);
	own->limit_factor = "2";
	fill(&scene, "ada", "lab", 8, 0);
	fill(&scene, NULL, "lab", 32, 0);
	world_assoc(*state, "ada", "lab")->grp_jobs = 1;
	assert_string_equal(all_tested(&job, FIELD_MAX_TRES_PER_USER, TRES_ID_CPU).text,
	                    "QOS high: 16;");
	assert_string_equal(all_tested(&job, FIELD_GRP_JOBS, 0).text, "QOS high: 100;");
	assert_string_equal(all_tested(&job, FIELD_GRP_TRES, TRES_ID_CPU).text,
	                    "user ada in lab: 16;account lab: 64;");
	assert_ptr_equal(
		limit_tested(&job, (struct holder){.assoc = job.assoc}, FIELD_GRP_JOBS, 0).by_qos,
		of_partition);
	own->flags = "OverPartQOS";
	assert_string_equal(all_tested(&job, FIELD_MAX_TRES_PER_USER, TRES_ID_CPU).text,
	                    "QOS normal: 4;");
	world_assoc(*state, "ada", "lab")->max_jobs = world_assoc(*state, NULL, "lab")->max_jobs =
		3;
	assert_string_equal(all_tested(&job, FIELD_MAX_JOBS, 0).text, "user ada in lab: 3;");
	own->max_jobs_per_account = 9;
	assert_string_equal(all_tested(&job, FIELD_MAX_JOBS, 0).text, "");
}

static void only_the_first_limit_factor_counts_even_if_it_is_1(void **state)
{
	struct scene scene;

	set_scene(&scene, *state);
	fill(&scene, "ada", "lab", 8, 0);
	scene.site->partitions[0].qos = "high";
	world_qos(*state, "normal")->limit_factor = "2";
	assert_int_equal(applied(&scene, "AssocGrpCpuLimit").value, 16);
	world_qos(*state, "high")->limit_factor = "0.5";
	assert_int_equal(applied(&scene, "AssocGrpCpuLimit").value, 4);
	world_qos(*state, "high")->limit_factor = "1";
	assert_int_equal(applied(&scene, "AssocGrpCpuLimit").value, 8);
}

static void tighter_is_lower_but_for_a_minimum(void **state)
{
	(void)state;
	assert_true(field_is_tighter(FIELD_GRP_TRES, 4, 8));
	assert_false(field_is_tighter(FIELD_GRP_TRES, 8, 8));
	assert_true(field_is_tighter(FIELD_MIN_TRES_PER_JOB, 8, 4));
	assert_true(field_is_tighter(FIELD_MIN_TRES_PER_JOB, 4, AMOUNT_UNSET));
	assert_false(field_is_tighter(FIELD_MIN_TRES_PER_JOB, AMOUNT_UNSET, 4));
}

static void the_lowest_full_assoc_is_named_or_else_the_tightest(void **state)
{
	static const char *const users[] = {"ada", NULL, NULL, NULL};
	static const char *const accounts[] = {"lab", "lab", "science", "root"};
	struct scene scene;
	uint64_t seed = 1;

	set_scene(&scene, *state);
	for (int round = 0; round < 500; round++) {
		uint64_t rooms[COUNT_OF(users)];
		size_t expected = 0;

		for (size_t i = 0; i < COUNT_OF(users); i++) {
			const uint64_t in_use = random_below(&seed, 20);

			rooms[i] = random_below(&seed, 16);
			fill(&scene, users[i], accounts[i], in_use + rooms[i], in_use);
			if (rooms[expected] >= 4 && rooms[i] < rooms[expected])
				expected = i;
		}

		const struct job_limit limit = applied(&scene, "AssocGrpCpuLimit");

		assert_ptr_equal(limit.counter.holder.assoc,
		                 world_assoc(*state, users[expected], accounts[expected]));
		assert_int_equal(job_limit_is_exceeded(&limit), rooms[expected] < 4);
	}
}

static void the_first_qos_replaces_the_other_and_the_associations(void **state)
{
	struct scene scene;
	struct job_limit limit;

	set_scene(&scene, *state);
	fill(&scene, "ada", "lab", 1, 0);
	scene.site->partitions[0].qos = "high";
	world_qos(*state, "high")->grp_tres = cpus(scene.site, 8);
	world_qos(*state, "normal")->grp_tres = cpus(scene.site, 2);
	assert_false(job_limit_everywhere(&scene.queued, job_limit_is_exceeded, &limit));
	world_qos(*state, "normal")->flags = "OverPartQOS";
	limit = applied(&scene, "QOSGrpCpuLimit");
	assert_string_equal(limit_holder(scene.site, &limit).text, "QOS normal");
	assert_true(limit.replaces_assoc);
}

static void a_job_is_stopped_only_if_all_of_its_partitions_stop_it(void **state)
{
	struct scene scene;
	struct job_limit limit;

	set_scene(&scene, *state);
	scene.site->partitions[0].qos = "high";
	world_qos(*state, "high")->max_wall = 30;
	assert_true(job_limit_everywhere(&scene.queued, job_limit_is_never_met, &limit));
	assert_string_equal(limit_sentence(&limit, "x").text,
	                    "The cap on a job's time is 00:30:00 (x), and it needs 01:00:00");
	scene.job.partitions = "amd,regular";
	assert_false(job_limit_everywhere(&scene.queued, job_limit_is_never_met, &limit));
}

static void whole_cores_whole_nodes_and_a_limit_factor_count(void **state)
{
	struct scene scene;

	set_scene(&scene, *state);
	fill(&scene, "ada", "lab", 8, 0);
	scene.job.requested = cpus(scene.site, 3);
	scene.site->config.allocates_cores = true;
	assert_int_equal(applied(&scene, "AssocGrpCpuLimit").need, 4);
	scene.job.exclusive = true;
	assert_int_equal(applied(&scene, "AssocGrpCpuLimit").need, 32);
	world_qos(*state, "normal")->limit_factor = "1.5";
	assert_int_equal(applied(&scene, "AssocGrpCpuLimit").value, 12);
}

static void each_node_gives_a_core_and_the_smallest_nodes_go_first(void **state)
{
	const struct tres_amount spread[] = {{TRES_ID_CPU, 3}, {TRES_ID_NODE, 3}};
	struct scene scene;

	set_scene(&scene, *state);

	struct node_shapes *nodes = &scene.site->partitions[0].nodes;

	*ARRAY_ADD(nodes->items, nodes->count) =
		(struct node_shape){.count = 5, .cpus = 64, .usable_cpus = 64, .cores = 32};
	fill(&scene, "ada", "lab", 5, 0);
	scene.job.requested = site_intern_tres(scene.site, spread, COUNT_OF(spread));
	scene.site->config.allocates_cores = true;
	assert_int_equal(applied(&scene, "AssocGrpCpuLimit").need, 6);
	scene.job.exclusive = true;
	assert_int_equal(applied(&scene, "AssocGrpCpuLimit").need, 32 + 64 + 64);
}

static void a_job_without_an_end_needs_no_time_in_a_free_qos(void **state)
{
	struct scene scene;

	set_scene(&scene, *state);
	world_assoc(*state, "ada", "lab")->grp_tres_run_mins = cpus(scene.site, 100);
	scene.job.time_limit = COUNT_UNSET;
	world_qos(*state, "normal")->usage_factor = "0";
	assert_int_equal(applied(&scene, "AssocGrpCPURunMinutesLimit").need, AMOUNT_UNSET);
	world_qos(*state, "normal")->flags = "UsageFactorSafe";
	assert_int_equal(applied(&scene, "AssocGrpCPURunMinutesLimit").need, 0);
}

static void a_cap_lifts_on_the_first_day_that_has_room(void **state)
{
	struct world *world = *state;
	struct scene scene;

	set_scene(&scene, world);
	world_set_policy(world, "ClusterName=c1 UserCap=cpu=8\n"
	                        "AccountName=lab UserCap=cpu=2 Until=2027-02-28\n"
	                        "UserName=ada UserCap=cpu=0 Until=2027-01-15\n");
	fill(&scene, "ada", "lab", 0, 0);

	struct job_limit limit = applied(&scene, "AssocGrpCpuLimit");
	struct limit_sources *sources = limit_sources_create(world->view, scene.site);

	assert_int_equal(limit_lifts_on(sources, &scene.queued, &limit), 20270301);
	limit.need = 9;
	assert_int_equal(limit_lifts_on(sources, &scene.queued, &limit), 0);
	fill(&scene, "ada", "lab", 1, 0); /* by hand */
	limit = applied(&scene, "AssocGrpCpuLimit");
	assert_int_equal(limit_lifts_on(sources, &scene.queued, &limit), 0);
	limit_sources_destroy(sources);
}

static void a_higher_cap_releases_jobs_in_order_as_far_as_it_goes(void **state)
{
	struct world *world = *state;
	struct scene scene;

	set_scene(&scene, world);
	world_apply(world, "UserName=ada UserCap=cpu=8");
	fill(&scene, "ada", "lab", 8, 8);
	scene.job.assoc_id = world_assoc(world, "ada", "lab")->id;
	scene.job.reason = "AssocGrpCpuLimit";
	scene.job.task_count = 1;

	struct job items[] = {scene.job, scene.job, scene.job};

	items[0].requested = cpus(scene.site, 20);
	items[1].id = 8;
	items[2].id = 9;
	items[2].task_count = 5;
	world_set_policy(world, "UserName=ada UserCap=cpu=23");

	struct affected_jobs released = {0}, stranded = {0};

	plan_find_affected(world_plan(world), world->view, scene.site,
	                   &(struct jobs){items, COUNT_OF(items)}, &released, &stranded);
	assert_int_equal(stranded.count, 0);
	assert_int_equal(released.count, 2);
	assert_int_equal(released.items[0].id, 8);
	assert_int_equal(released.items[1].id, 9);
	assert_int_equal(released.items[1].tasks, 2);
	free(released.items);
}

static void jobs_that_differ_are_not_held_alike(void **state)
{
	struct scene scene;

	set_scene(&scene, *state);
	world_set_policy(*state, "");
	fill(&scene, "ada", "lab", 8, 8);
	scene.job.assoc_id = world_assoc(*state, "ada", "lab")->id;
	scene.job.reason = "AssocGrpCpuLimit";
	scene.job.task_count = 1;

	struct job items[9];

	for (uint32_t i = 0; i < COUNT_OF(items); i++) {
		items[i] = scene.job;
		items[i].id = i + 1;
	}
	items[1].task_count = 3;
	items[2].requested = cpus(scene.site, 20);
	items[4].reason = "Priority";
	items[6].held = true;
	items[8].partitions = "gone";

	const struct queue queue = queue_of(scene.site, &(struct jobs){items, COUNT_OF(items)});
	const struct held held = held_of(&queue, NULL);

	assert_int_equal(held.count, 1);
	assert_int_equal(held.items[0].jobs, 8);
	assert_int_equal(held.items[0].queued, 7 * 4 + 20);
	assert_int_equal(held.items[0].too_large, 1);
	assert_true(job_may_wait_for_limit(&items[0]));
	assert_false(job_may_wait_for_limit(&items[4]));
	assert_false(job_may_wait_for_limit(&items[6]));

	items[3].requested = items[2].requested;

	struct limit_sources *sources = limit_sources_create(scene.world->view, scene.site);
	const struct strandings stranded = queue_find_stranded(&queue, sources);

	assert_int_equal(stranded.count, 2);
	assert_int_equal(stranded.items[1].queued->job->id, 4);
	assert_int_equal(stranded.items[1].limit.need, 20);
	free(stranded.items);
	limit_sources_destroy(sources);
	free(held.items);
	free(queue.items);
}

static void private_usage_is_for_its_user_and_the_coordinators(void **state)
{
	struct viewer viewer = {.uid = 1002, .privacy = {.usage = true}};
	struct scene scene;

	set_scene(&scene, *state);

	const struct site_assoc *lab = world_assoc(*state, NULL, "lab");

	assert_false(viewer_sees_job(&viewer, &scene.job));
	assert_false(viewer_sees_usage(&viewer, lab));
	assert_true(viewer_sees_limits(&viewer, lab));
	viewer.privacy.users = true;
	assert_false(viewer_sees_limits(&viewer, lab));
	names_add(&viewer.accounts, "lab");
	assert_true(viewer_sees_job(&viewer, &scene.job));
	assert_true(viewer_sees_usage(&viewer, lab));
	assert_false(viewer_sees_usage(&viewer, world_assoc(*state, NULL, "science")));
	viewer.privacy.jobs_go_by_label = true;
	assert_false(viewer_sees_job(&viewer, &scene.job));
	viewer_clear(&viewer);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_spelling_of_a_reason_has_its_field),
		cmocka_unit_test(every_field_that_stops_a_job_has_a_reason),
		WORLD_TEST(the_example_of_the_rule_holds),
		WORLD_TEST(only_the_first_limit_factor_counts_even_if_it_is_1),
		cmocka_unit_test(tighter_is_lower_but_for_a_minimum),
		WORLD_TEST(the_lowest_full_assoc_is_named_or_else_the_tightest),
		WORLD_TEST(the_first_qos_replaces_the_other_and_the_associations),
		WORLD_TEST(a_job_is_stopped_only_if_all_of_its_partitions_stop_it),
		WORLD_TEST(whole_cores_whole_nodes_and_a_limit_factor_count),
		WORLD_TEST(each_node_gives_a_core_and_the_smallest_nodes_go_first),
		WORLD_TEST(a_job_without_an_end_needs_no_time_in_a_free_qos),
		WORLD_TEST(a_cap_lifts_on_the_first_day_that_has_room),
		WORLD_TEST(a_higher_cap_releases_jobs_in_order_as_far_as_it_goes),
		WORLD_TEST(jobs_that_differ_are_not_held_alike),
		WORLD_TEST(private_usage_is_for_its_user_and_the_coordinators),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
