/* The hook puts a job in its association's exception QOS, and changes no other job's. */
#include "tests/unit/hook_kit.h"

#include "common/site/exception_name.h"
#include "common/site/value.h"

#define JOB(...) ((struct job_request){.uid = ADA, __VA_ARGS__})
#define MOVE(list, ...) JOB(.partitions = (list), .sets_partition = true, __VA_ARGS__)
#define COPY "steward-c1.std.user-ada.normal"
#define FAST_COPY "steward-c1.std.user-ada.fast"
#define POOL "PartitionName=std UserCap=cpu=8\n"
#define RAISE POOL "UserName=ada Pool=std UserCap=cpu=12\n"
#define LOWER POOL "UserName=ada Pool=std UserCap=cpu=4\n"

static void add_qos(struct stage *stage, const char *name, uint64_t cpus, const char *flags)
{
	stage_qos(stage, name)->flags = flags;
	value_put_qos(stage->site, stage_qos(stage, name),
	              &(struct setting){FIELD_MAX_TRES_PER_USER, TRES_ID_CPU, .number = cpus});
	exception_recognize(stage->site);
}

static struct site_assoc *assoc_of(const struct stage *stage, const char *user)
{
	const struct site *site = stage->site;

	return &site->assocs[site_find_assoc(site, user, "lab", NULL) - site->assocs];
}

/* std is a pool with 8 CPUs a user, and amd is in none. ada has another value there, bob has not.
 */
static struct stage *site_with(void **state, const char *policy, uint64_t adas)
{
	struct stage *stage = *state;

	stage->site->config.job_submit_plugins = "steward";
	add_qos(stage, "steward-c1-std", 8, NULL);
	add_qos(stage, COPY, adas, "OverPartQOS");
	add_qos(stage, FAST_COPY, adas, "OverPartQOS");
	add_qos(stage, "steward-c2.user-ada.normal", 99, "OverPartQOS");
	stage_partition(stage, "std")->qos = "steward-c1-std";
	stage_member(stage, "ada", ADA, "lab", NULL)->exception_qos = FAST_COPY "," COPY;
	stage_member(stage, "bob", BOB, "lab", NULL);
	stage_member(stage, "bob", BOB, "art", NULL);
	stage_policy(stage, policy);
	return stage;
}

static void every_name_for_a_qos_gives_the_users_own_copy(void **state)
{
	struct stage *stage = site_with(state, RAISE, 12);

	assoc_of(stage, "ada")->qos = "fast,normal";
	assert_string_equal(stage_submit(stage, JOB())->qos, COPY);
	assert_string_equal(stage_submit(stage, JOB(.qos = "Normal"))->qos, COPY);
	assert_string_equal(stage_submit(stage, JOB(.qos = COPY))->qos, "");
	assert_string_equal(stage_submit(stage, JOB(.qos = "steward-c2.user-ada.normal"))->qos,
	                    COPY);
	assert_string_equal(stage_submit(stage, JOB(.qos = "fast,new,normal,fast"))->qos,
	                    FAST_COPY ",new," COPY);
	assert_string_equal(stage_submit(stage, JOB(.partitions = "amd", .qos = COPY))->qos,
	                    "normal");
	stage->freshness = FRESHNESS_STALE;
	assert_string_equal(stage_submit(stage, JOB())->qos, COPY);
}

static void without_an_exception_nothing_changes(void **state)
{
	struct stage *stage = site_with(state, RAISE, 12);
	struct job_request job = {.uid = BOB};

	assert_string_equal(stage_submit(stage, job)->qos, "");
	job.qos = COPY;
	assert_string_equal(stage_submit(stage, job)->qos, "normal");
	job = (struct job_request){BOB, .partitions = "amd", .sets_partition = true};
	assert_string_equal(stage_update(stage, job)->qos, "");
	assert_int_equal(stage->verdict.action, ACTION_PASS);
}

static void a_copy_is_used_only_where_slurm_would_take_it(void **state)
{
	struct stage *stage = site_with(state, RAISE, 12);

	assert_string_equal(stage_submit(stage, JOB(.qos = FAST_COPY))->qos, "fast");
	assoc_of(stage, "ada")->exception_qos = NULL;
	assert_string_equal(stage_submit(stage, JOB(.size.cpus = 12))->qos, "");
	assert_int_equal(stage->verdict.action, ACTION_PASS);
}

static void a_raise_is_for_jobs_that_stay_in_the_pool(void **state)
{
	struct stage *stage = site_with(state, RAISE, 12);

	assert_string_equal(stage_submit(stage, JOB(.partitions = "std,amd", .size.cpus = 16))->qos,
	                    "");
	assert_int_equal(stage->verdict.action, ACTION_PASS);
	stage_partition(stage, "amd")->deny_accounts = "lab";
	assert_string_equal(stage_submit(stage, JOB(.partitions = "std,amd"))->qos, COPY);
}

static void a_list_is_no_way_round_a_lower_line(void **state)
{
	struct stage *stage = site_with(state, LOWER, 4);

	assert_string_equal(stage_submit(stage, JOB(.partitions = "amd,std"))->qos, COPY);
	assert_contains(stage->verdict.message, "counts against them on all of its partitions");
	assert_int_equal(stage_submit(stage, JOB(.partitions = "amd,std", .size.cpus = 6))->action,
	                 ACTION_REFUSE_OVERSIZE);
	add_qos(stage, "own", 6, NULL);
	stage_partition(stage, "amd")->qos = "own";
	assert_int_equal(stage_submit(stage, JOB(.partitions = "amd,std"))->action,
	                 ACTION_REFUSE_QOS);
	assert_contains(stage->verdict.message, "Submit it with -p std, or with -p amd.");
	assert_int_equal(stage_update(stage, MOVE("amd,std"))->action, ACTION_REFUSE_QOS);
}

static void a_partitions_qos_is_no_way_round_where_anyone_may_name_it(void **state)
{
	struct stage *stage = site_with(state, LOWER, 4);

	stage->site->config.enforces_qos = false;
	assert_string_equal(stage_submit(stage, JOB(.qos = "steward-c1-std"))->qos, COPY);
	assert_string_equal(stage_submit(stage, JOB(.qos = "fast"))->qos, FAST_COPY);
}

static void an_update_gets_the_right_qos_or_is_refused(void **state)
{
	struct stage *stage = site_with(state, RAISE, 12);

	assert_string_equal(stage_update(stage, MOVE("std"))->qos, COPY);
	assert_string_equal(stage_update(stage, MOVE("amd"))->qos, "normal");
	assert_int_equal(stage_update(stage, JOB(.sets_qos = true))->action, ACTION_REFUSE_QOS);
	assert_int_equal(stage_update(stage, JOB(.sets_qos = true, .is_by_admin = true))->action,
	                 ACTION_PASS);

	assoc_of(stage, "ada")->qos = "fast,normal";
	assert_int_equal(stage_update(stage, MOVE("std"))->action, ACTION_PASS);
	assert_int_equal(stage_update(stage, JOB(.account = "lab", .sets_account = true))->action,
	                 ACTION_PASS);
	assert_int_equal(stage_update(stage, MOVE("amd"))->action, ACTION_REFUSE_QOS);
	assert_int_equal(stage_update(stage, MOVE("amd", .is_by_admin = true))->action,
	                 ACTION_PASS);
}

static void no_qos_is_added_to_an_update_where_that_resets_the_time_limit(void **state)
{
	struct stage *stage = site_with(state, RAISE, 12);

	stage->site->config.release = "25.05.8";
	assert_string_equal(stage_update(stage, MOVE("amd", .is_by_admin = true))->qos, "");
	assert_contains(stage_update(stage, MOVE("amd"))->message, "TimeLimit=");
	assert_string_equal(stage_update(stage, MOVE("amd", .size.has_time_limit = true))->qos,
	                    "normal");
}

static void a_pause_that_the_partition_would_cancel_is_refused(void **state)
{
	struct stage *stage = site_with(state, POOL, 8);

	stage_qos(stage, "paused")->max_jobs_per_user = 0;
	assoc_of(stage, "ada")->qos = "paused";
	assert_int_equal(stage_submit(stage, JOB())->action, ACTION_PASS);
	stage_qos(stage, "steward-c1-std")->max_jobs_per_user = 3;
	stage->freshness = FRESHNESS_STALE;
	assert_int_equal(stage_submit(stage, JOB())->action, ACTION_REFUSE_CLOSED);
	assert_int_equal(stage_submit(stage, JOB(.partitions = "amd"))->action, ACTION_PASS);
	stage_qos(stage, "paused")->flags = "OverPartQOS";
	assert_int_equal(stage_submit(stage, JOB())->action, ACTION_PASS);
}

static void the_clusters_qos_refuses_what_a_value_set_by_hand_would_let_in(void **state)
{
	struct stage *stage = site_with(state, "ClusterName=c1 UserCap=cpu=8", 8);

	add_qos(stage, "steward-c1", 8, NULL);
	value_put_assoc(stage->site, assoc_of(stage, "ada"),
	                &(struct setting){FIELD_GRP_TRES, TRES_ID_CPU, .number = 100});
	assert_int_equal(stage_submit(stage, JOB(.partitions = "amd", .size.cpus = 9))->action,
	                 ACTION_PASS);
	stage_partition(stage, "amd")->qos = "steward-c1";
	assert_contains(stage_submit(stage, JOB(.partitions = "amd", .size.cpus = 9))->message,
	                "your cap on c1 is 8");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STAGE_TEST(every_name_for_a_qos_gives_the_users_own_copy),
		STAGE_TEST(without_an_exception_nothing_changes),
		STAGE_TEST(a_copy_is_used_only_where_slurm_would_take_it),
		STAGE_TEST(a_raise_is_for_jobs_that_stay_in_the_pool),
		STAGE_TEST(a_list_is_no_way_round_a_lower_line),
		STAGE_TEST(a_partitions_qos_is_no_way_round_where_anyone_may_name_it),
		STAGE_TEST(an_update_gets_the_right_qos_or_is_refused),
		STAGE_TEST(no_qos_is_added_to_an_update_where_that_resets_the_time_limit),
		STAGE_TEST(a_pause_that_the_partition_would_cancel_is_refused),
		STAGE_TEST(the_clusters_qos_refuses_what_a_value_set_by_hand_would_let_in),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
