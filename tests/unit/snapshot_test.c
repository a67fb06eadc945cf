#include "tests/unit/hook_kit.h"

#include <stdio.h>

static void furnish(struct stage *stage)
{
	stage_member(stage, "ada", ADA, "lab", "std");
	stage_member(stage, "ada", ADA, "art", NULL);
	stage_member(stage, "ada2", ADA, "zoo", NULL);
	stage_nodes(stage, "amd", 32, 2, 64000, 4);
	stage_partition(stage, "amd")->billing_weights = "CPU=1,GRES/gpu=2";
	stage_reservation(stage, (struct site_reservation){"one", "amd", .accounts = "art"});
	stage_policy(stage, "ClusterName=c1 UserCap=cpu=8,mem=1G,billing=9,gres/gpu:a100=1\n"
	                    "PartitionName=amd DefaultAccount=%a-amd,art\n"
	                    "UserName=ada Partition=std DefaultAccount=art\n"
	                    "GroupName=DEFAULT Account=%g");
}

static void every_user_is_found_and_no_other(void **state)
{
	enum { USERS = 400, STEP = 1024 };
	char name[16];

	for (uid_t i = 1; i <= USERS; i++) {
		snprintf(name, sizeof(name), "u%u", i);
		stage_member(*state, name, i * STEP, "lab", NULL);
	}
	stage_member(*state, "nameless", UID_UNKNOWN, "lab", NULL);

	const struct snapshot *snap = stage_snapshot(*state);

	for (uid_t i = 1; i <= USERS; i++) {
		const struct user_row *user = snapshot_find_user(snap, i * STEP);

		snprintf(name, sizeof(name), "u%u", i);
		assert_non_null(user);
		assert_string_equal(snapshot_text(snap, user->name), name);
		assert_int_equal(user->assocs.count, 1);
		assert_null(snapshot_find_user(snap, i * STEP + 1));
	}
	assert_null(snapshot_find_user(snap, UID_UNKNOWN));
	assert_int_equal(snapshot_count(snap, TABLE_ASSOCS), 1);
	assert_int_equal(snapshot_count(snap, TABLE_PROFILES), 1);
}

static void names_match_as_in_slurm(void **state)
{
	stage_account(*state, "lab", "root");
	stage_account(*state, "lab-amd", "root");

	const struct snapshot *snap = stage_snapshot(*state);

	assert_int_equal(snapshot_find(snap, TABLE_ACCOUNTS, span_of("LAB")), 0);
	assert_int_equal(snapshot_find(snap, TABLE_ACCOUNTS, span_of("lab-")), ROW_NONE);
	assert_int_equal(snapshot_find(snap, TABLE_QOS, span_of("Fast")), 1);
	assert_int_equal(snapshot_find(snap, TABLE_PARTITIONS, span_of("AMD")), ROW_NONE);
}

static void the_same_site_gives_the_same_bytes(void **state)
{
	furnish(*state);

	const uint64_t checksum = stage_snapshot(*state)->checksum;

	assert_int_equal(stage_snapshot(*state)->checksum, checksum);
	stage_partition(*state, "amd")->deny_accounts = "art";
	assert_int_not_equal(stage_snapshot(*state)->checksum, checksum);
}

static void a_cut_or_changed_snapshot_is_turned_down(void **state)
{
	struct stage *stage = *state;
	struct error err;

	furnish(stage);

	const size_t size = stage_snapshot(stage)->size;
	unsigned char *bytes = (void *)stage->snap;

	for (size_t at = 0; at < size; at++) {
		assert_null(snapshot_check(bytes, at, &err));
		bytes[at] ^= 1;
		assert_null(snapshot_check(bytes, size, &err));
		bytes[at] ^= 1;
	}
}

static void decide_everything(const struct snapshot *snap)
{
	static const struct job_request requests[] = {
		{.uid = ADA, .size.cpus = 9},
		{.uid = ADA,
	         .partitions = "amd",
	         .size = {.exclusive = true, .tres_per_job = "gres/gpu:a100:2"}},
		{.uid = ADA, .partitions = "std,amd", .qos = "fast", .account = "lab"},
		{.uid = ADA, .reservation = "one", .size.memory_per_node = 2000},
		{.uid = BOB},
	};
	struct tally tally = {0};
	struct verdict verdict;

	for (size_t i = 0; i < COUNT_OF(requests); i++) {
		struct job_request request = requests[i];

		decide_update(snap, FRESHNESS_LIVE, &request, &verdict);
		assert_null(verdict.account);
		request.tally = &tally;
		decide_submit(snap, FRESHNESS_LIVE, &request, &verdict);
		assert_true(!verdict.account || (verdict.account > (const char *)snap &&
		                                 verdict.account + strlen(verdict.account) <
		                                         (const char *)snap + snap->size));
	}
}

/* The sanitizers see any read outside the block. */
static void whatever_passes_the_check_is_safe_to_read(void **state)
{
	static const uint32_t values[] = {0,       1, 2, 7, 1000, UINT32_C(1) << 31, ROW_NONE - 1,
	                                  ROW_NONE};
	struct stage *stage = *state;
	size_t passed = 0, failed = 0;
	struct error err;

	furnish(stage);

	const size_t size = stage_snapshot(stage)->size;
	uint32_t *words = (void *)stage->snap;

	for (size_t at = offsetof(struct snapshot, settings) / 4; at < size / 4; at++) {
		const uint32_t original = words[at];

		for (size_t i = 0; i < COUNT_OF(values); i++) {
			words[at] = values[i];
			stage->snap->checksum = snapshot_checksum(words, size);
			if (snapshot_check(words, size, &err)) {
				decide_everything(stage->snap);
				passed++;
			} else {
				failed++;
			}
		}
		words[at] = original;
	}
	assert_true(passed > 500 && failed > 500);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		STAGE_TEST(every_user_is_found_and_no_other),
		STAGE_TEST(names_match_as_in_slurm),
		STAGE_TEST(the_same_site_gives_the_same_bytes),
		STAGE_TEST(a_cut_or_changed_snapshot_is_turned_down),
		STAGE_TEST(whatever_passes_the_check_is_safe_to_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
