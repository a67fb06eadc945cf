/* The hook puts a job in its association's cap QOS, whatever the request names. */
#include "tests/unit/hook_kit.h"

#include "common/site/cap_qos_name.h"
#include "common/site/value.h"

#define JOB(...) ((struct job_request){.uid = ADA, __VA_ARGS__})
#define COPY "steward-c1.normal"

/* ada is capped in art and lab, and unlimited in free. */
static struct stage *capped_site(void **state, const char *qos)
{
	static const char *const copies[] = {COPY, "steward-c1.fast", "steward-c1.user-bob.normal",
	                                     "steward-c2.normal"};
	static const char *const accounts[] = {"lab", "art", "free"};
	struct stage *stage = *state;

	stage->site->config.job_submit_plugins = "steward";
	for (size_t i = 0; i < COUNT_OF(copies); i++)
		value_put_qos(stage->site, stage_qos(stage, copies[i]),
		              &(struct setting){FIELD_MAX_TRES_PER_USER, TRES_ID_CPU, 8, NULL});
	cap_qos_recognize(stage->site);
	for (size_t i = 0; i < COUNT_OF(accounts); i++) {
		struct site_assoc *row = stage_member(stage, "ada", ADA, accounts[i], NULL);

		row->qos = qos;
		row->cap_qos = i < 2 ? "steward-c1.fast," COPY : NULL;
	}
	stage_policy(stage, "ClusterName=c1 UserCap=cpu=8\nAccountName=free UserCap=cpu=unlimited");
	return stage;
}

static struct site_assoc *row_of(const struct stage *stage, const char *account)
{
	const struct site *site = stage->site;

	return &site->assocs[site_find_assoc(site, "ada", account, NULL) - site->assocs];
}

static void every_name_for_a_qos_gives_the_users_own_copy(void **state)
{
	struct stage *stage = capped_site(state, "fast,normal");

	assert_string_equal(stage_submit(stage, JOB())->qos, COPY);
	assert_string_equal(stage_submit(stage, JOB(.qos = "Normal"))->qos, COPY);
	assert_string_equal(stage_submit(stage, JOB(.qos = COPY))->qos, "");
	assert_string_equal(stage_submit(stage, JOB(.qos = "steward-c1.user-bob.normal"))->qos,
	                    COPY);
	assert_string_equal(stage_submit(stage, JOB(.qos = "steward-c2.normal"))->qos, COPY);
	assert_string_equal(stage_submit(stage, JOB(.qos = "fast,new,normal,fast"))->qos,
	                    "steward-c1.fast,new," COPY);
	assert_string_equal(stage_submit(stage, JOB(.account = "free"))->qos, "");
	assert_string_equal(stage_submit(stage, JOB(.account = "free", .qos = COPY))->qos,
	                    "normal");
	assert_int_equal(stage->verdict.action, ACTION_PASS);
}

static void what_the_snapshot_lacks_is_no_way_out(void **state)
{
	struct stage *stage = capped_site(state, "normal");

	stage->freshness = FRESHNESS_STALE;
	assert_string_equal(stage_submit(stage, JOB())->qos, COPY);
	assert_string_equal(stage_submit(stage, JOB(.partitions = "new"))->qos, COPY);
	assert_string_equal(stage_submit(stage, JOB(.partitions = "amd,new"))->qos, COPY);
	assert_string_equal(stage_submit(stage, JOB(.reservation = "new"))->qos, COPY);
	assert_string_equal(stage_submit(stage, JOB(.account = "new", .qos = COPY))->qos, "normal");
}

static void a_copy_is_used_only_where_slurm_would_take_it(void **state)
{
	struct stage *stage = capped_site(state, "normal");

	assert_string_equal(stage_submit(stage, JOB(.qos = "steward-c1.fast"))->qos, "fast");
	row_of(stage, "lab")->cap_qos = NULL;
	assert_string_equal(stage_submit(stage, JOB())->qos, "");
}

static void the_old_copy_serves_until_the_new_one_is_listed(void **state)
{
	struct stage *stage = capped_site(state, "normal");

	stage_policy(stage, "UserName=ada UserCap=cpu=4");
	assert_string_equal(stage_submit(stage, JOB())->qos, COPY);
	stage_policy(stage, "UserName=ada UserCap=cpu=4\nCapScope=association");
	assert_string_equal(stage_submit(stage, JOB())->qos, "");
}

static void a_copy_is_not_used_while_it_would_cancel_a_block(void **state)
{
	struct stage *stage = capped_site(state, "normal");

	stage_policy(stage, "ClusterName=c1 UserCap=cpu=8 MaxJobsPerUser=5");
	stage_qos(stage, COPY)->max_jobs_per_user = 5;
	row_of(stage, "lab")->max_jobs = 0;
	assert_string_equal(stage_submit(stage, JOB())->qos, "");
	row_of(stage, "lab")->grp_jobs = 0;
	assert_string_equal(stage_submit(stage, JOB())->qos, COPY);
}

static void an_update_gets_the_right_qos_or_is_refused(void **state)
{
	struct stage *stage = capped_site(state, "normal");

	assert_string_equal(stage_update(stage, JOB(.account = "art", .sets_account = true))->qos,
	                    COPY);
	assert_string_equal(stage_update(stage, JOB(.account = "free", .sets_account = true))->qos,
	                    "normal");
	assert_string_equal(
		stage_update(stage, JOB(.partitions = "amd", .sets_partition = true))->qos, "");
	assert_int_equal(stage->verdict.action, ACTION_PASS);
	assert_int_equal(stage_update(stage, JOB(.sets_account = true))->action, ACTION_REFUSE_QOS);
	assert_int_equal(stage_update(stage, JOB(.sets_qos = true))->action, ACTION_REFUSE_QOS);
	assert_int_equal(stage_update(stage, JOB(.sets_qos = true, .is_by_admin = true))->action,
	                 ACTION_PASS);
	row_of(stage, "art")->qos = "fast,normal";
	assert_int_equal(stage_update(stage, JOB(.account = "art", .sets_account = true))->action,
	                 ACTION_REFUSE_QOS);
}

static void a_total_refuses_a_job_where_the_partition_overrides_the_association(void **state)
{
	struct stage *stage = capped_site(state, "normal");

	value_put_qos(stage->site, stage_qos(stage, "shared"),
	              &(struct setting){FIELD_GRP_TRES, TRES_ID_CPU, 64, NULL});
	stage_partition(stage, "std")->qos = "shared";
	assert_int_equal(stage_submit(stage, JOB(.size.cpus = 9))->action, ACTION_REFUSE_OVERSIZE);
	row_of(stage, "lab")->cap_qos = NULL;
	assert_int_equal(stage_submit(stage, JOB(.size.cpus = 9))->action, ACTION_PASS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STAGE_TEST(every_name_for_a_qos_gives_the_users_own_copy),
		STAGE_TEST(what_the_snapshot_lacks_is_no_way_out),
		STAGE_TEST(a_copy_is_used_only_where_slurm_would_take_it),
		STAGE_TEST(the_old_copy_serves_until_the_new_one_is_listed),
		STAGE_TEST(a_copy_is_not_used_while_it_would_cancel_a_block),
		STAGE_TEST(an_update_gets_the_right_qos_or_is_refused),
		STAGE_TEST(a_total_refuses_a_job_where_the_partition_overrides_the_association),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
